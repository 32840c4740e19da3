package app

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool/subagent"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/extension/definition"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// NotInEffect lists what the skills, commands and agents that are found here have or ask for, and
// the agent leaves out. builtin has the names of its own slash commands. It runs nothing.
func (a *App) NotInEffect(builtin []string) []definition.Problem {
	rules, _ := a.Settings.Rules(a.Root, nil, nil) // The check of the settings reports a bad rule.
	policy := permission.Policy{
		Mode: cmp.Or(permission.Mode(a.Settings.PermissionMode), permission.Confined), Root: a.Root,
		Allow: rules.Allow, Deny: rules.Deny, Private: a.Settings.PrivatePaths(a.Root),
	}
	finder := definition.Finder{Root: a.Root, Paths: a.Settings.Paths, Listable: policy.Showable}
	// This set is its own, since the doctor's checks run side by side.
	tools := toolset.New(toolset.Options{
		Settings: a.Settings, Root: a.Root, Gate: &permission.Gate{}, Notify: func(string) {},
		Trusted: func() bool { return !a.project.Awaits() },
	})
	defer tools.Close()

	files, unread := finder.Commands()
	commands, renamed := definition.NameCommands(files, tools.CommandOwner(builtin))
	agents, hidden := finder.Agents()
	problems := slices.Concat(a.skillsNotInEffect(builtin), unread, renamed, hidden)
	for _, command := range commands {
		problems = append(problems, about(command.Path, definition.Ignored(command.Document)...)...)
	}
	for _, agent := range agents {
		_, remarks := subagent.LimitsOf(agent.Document)
		problems = append(problems, about(agent.Path, append(definition.Ignored(agent.Document), remarks...)...)...)
	}
	slices.SortStableFunc(problems, func(a, b definition.Problem) int { return strings.Compare(a.File, b.File) })
	return problems
}

func about(file string, reasons ...string) (problems []definition.Problem) {
	for _, reason := range reasons {
		problems = append(problems, definition.Problem{File: file, Reason: reason})
	}
	return problems
}

func (a *App) skillsNotInEffect(builtin []string) (problems []definition.Problem) {
	inUse := a.FindSkills()
	for _, place := range library.Places(a.Root, a.Settings.Paths) {
		for _, found := range library.Find([]library.Place{place}) {
			at := slices.IndexFunc(inUse, func(other library.Found) bool { return other.Is(found.Name) })
			switch {
			case at < 0 || found.Is(a.Settings.DisabledSkills...):
			case inUse[at] == found:
				problems = append(problems, about(found.Dir, a.whyNotWhole(found, builtin)...)...)
			// A link for another agent is the same skill.
			case found.IsSkill() && workspace.Resolve(a.Root, found.Dir) != workspace.Resolve(a.Root, inUse[at].Dir):
				problems = append(problems, about(found.Dir, "it is hidden by "+inUse[at].Dir)...)
			}
		}
	}
	return problems
}

// whyNotWhole says what is left out of a skill that nothing hides.
func (a *App) whyNotWhole(found library.Found, builtin []string) (reasons []string) {
	info, err := found.Read()
	switch {
	case errors.Is(err, skill.ErrNotASkill):
		return nil
	case err != nil:
		return []string{"it cannot be read: " + err.Error()}
	}
	if lack := a.Lacks(found); lack != "" {
		reasons = append(reasons, "it is not offered to the model, because it "+lack)
	}
	if len(info.Needs.Settings) > 0 {
		reasons = append(reasons, "its requires.config is about OpenClaw's settings, and is not checked")
	}
	if slices.Contains(builtin, strings.ToLower(found.Name)) && !info.ModelOnly {
		reasons = append(reasons, "/"+found.Name+" is a built-in command, so you cannot start it by name")
	}
	return append(reasons, definition.Ignored(skill.ReadDocument(os.DirFS(found.Dir)))...)
}
