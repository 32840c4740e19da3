package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/adopt"
	"github.com/agent-code/agent-code/client/internal/extension/instructions"
)

// otherAgents lists the rules, hooks, servers and settings that were found and are not in effect. A
// command may hold a secret, so it gives only a rule's start, a hook's event and a server's name.
func otherAgents(_ context.Context, a *app.App) Check {
	var lines, fixes []string
	items := adopt.Find(a.Settings, a.Root)
	for _, item := range items {
		name := item.Text
		switch item.Kind {
		case adopt.Hook:
			name, _, _ = strings.Cut(name, ": ")
		case adopt.Allow, adopt.Deny:
			name = startOfRule(name)
		case adopt.Server:
			name, _, _ = strings.Cut(name, " = ")
		}
		lines = append(lines, fmt.Sprintf("%s: %s %s: %s", item.File, item.Kind, name, cmp.Or(item.Left, "not taken over")))
	}
	if len(adopt.Left(items)) < len(items) {
		fixes = append(fixes, "`agent-code config adopt` shows what it can take over, and asks.")
	}

	untrusted := a.Project().Awaits()
	for _, file := range append(a.Settings.ProjectHooks(a.Root), a.Settings.OwnHooks(a.Root)) {
		for _, skipped := range file.Skipped {
			lines = append(lines, file.Path+": "+skipped)
		}
		if len(file.Hooks) > 0 && !file.Hooks[0].Own && untrusted {
			lines = append(lines, file.Path+": its hooks wait for your trust")
			fixes = append(fixes, "`agent-code config trust` shows the project's hooks, and asks.")
		}
	}
	if len(lines) == 0 {
		return ok("no rule, hook or server of Claude Code's or Codex's is left out")
	}
	fix := cmp.Or(strings.Join(slices.Compact(fixes), " "), "Each line says why; none of it stops the agent.")
	return Check{Status: Warn, Detail: "found, and not in effect:\n" + strings.Join(lines, "\n"), Fix: fix}
}

// startOfRule ends before the first flag, assignment, quote or address, and after three words.
func startOfRule(rule string) string {
	words := strings.Fields(rule)
	for i, word := range words {
		if i == 3 || strings.HasPrefix(word, "-") || strings.ContainsAny(word, `="'@`) {
			kind, _, _ := strings.Cut(rule, "(")
			return cmp.Or(strings.Join(words[:i], " "), kind+"(") + " …)"
		}
	}
	return rule
}

// instructionFiles reads them as a task would with no one to ask.
func instructionFiles(ctx context.Context, a *app.App) Check {
	rules, _ := a.Settings.Rules(a.Root, nil, nil) // The check of the settings reports a mistaken one.
	policy := permission.Policy{Mode: permission.Ask, Root: a.Root, Allow: rules.Allow, Deny: rules.Deny, Private: a.Settings.PrivatePaths(a.Root)}
	var names, warnings []string
	set := instructions.Load(ctx, instructions.Options{
		Root: a.Root, Paths: a.Settings.Paths, Guard: func() instructions.Guard { return policy },
		Warn: func(text string) { warnings = append(warnings, text) },
	})
	for _, file := range set.Always {
		names = append(names, file.Name)
	}
	if len(warnings) > 0 {
		return Check{Status: Warn, Detail: strings.Join(warnings, "\n"), Fix: "Correct the file, or allow its import with a rule read(PATH)."}
	}
	return ok(cmp.Or(strings.Join(names, ", "), "there are none; /init drafts an AGENTS.md"))
}
