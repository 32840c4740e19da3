package adopt

import (
	"context"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
	"github.com/agent-code/agent-code/client/internal/app/setup"
)

// hooks adds those of one of the person's own files.
func (f *finder) hooks(path string) {
	file, have := setup.ReadHookFile(hook.Source{File: path, Dir: f.root}), f.settings.OwnHooks(f.root).Hooks
	for _, h := range file.Hooks {
		if slices.ContainsFunc(have, h.Same) {
			continue
		}
		h.Outside = len(h.Args) == 0 && onlyLogsOrNotifies(h.Command)
		item := Item{Kind: Hook, Text: h.String(), File: path, take: func(ctx context.Context) error { return f.settings.AddHook(ctx, h) }}
		if !h.Outside {
			item.Note = "it runs in the sandbox, without your home folder"
		}
		f.add(item)
	}
	for _, skipped := range file.Skipped {
		what, why, _ := strings.Cut(skipped, ": ")
		f.add(Item{Kind: Hook, Text: what, File: path, Left: why})
	}
}

// onlyLogsOrNotifies reports whether a line is of no use in the sandbox, and safe outside it: it writes a
// log or calls the person, and runs nothing else that could take orders from the workspace.
func onlyLogsOrNotifies(line string) bool {
	commands, err := shellline.Parse(line)
	isOutside := func(path string) bool { return strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "/") }
	reachesOut := false
	for _, command := range commands {
		program, _, _ := strings.Cut(command.Text, " ")
		notifies := slices.Contains([]string{"notify-send", "terminal-notifier", "osascript", "afplay", "paplay", "aplay", "say"}, program)
		// A script for osascript that is put together at run time could be anyone's.
		notifies = notifies && (program != "osascript" || !strings.ContainsAny(command.Text, "$`"))
		inWorkspace := slices.ContainsFunc(slices.Concat(command.Reads, command.Redirects), func(path string) bool { return !isOutside(path) })
		if command.Dynamic || inWorkspace || program == "git" || !command.ReadOnly && !notifies {
			return false
		}
		reachesOut = reachesOut || notifies || len(command.Redirects) > 0
	}
	return err == nil && reachesOut
}
