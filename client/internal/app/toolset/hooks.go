package toolset

import (
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
)

// ReadHooks takes up the hooks as they are now, and guards their scripts. In Core Mode none run.
func (ts *Set) ReadHooks() *hook.Set {
	files, scripts := ts.Settings.Hooks(ts.Root, func() bool { return !ts.Core && ts.Trusted() })
	ts.Gate.Change(func(p *permission.Policy) { p.HookFiles = scripts })
	if ts.Core {
		files = nil
	}
	var hooks []hook.Hook
	for _, file := range files {
		for _, h := range file.Hooks {
			if !slices.ContainsFunc(hooks, h.Same) {
				hooks = append(hooks, h)
			}
		}
		for _, skipped := range file.Skipped {
			note := fmt.Sprintf("Left out of %s: %s.", file.Path, skipped)
			if _, told := ts.skippedHooks.LoadOrStore(note, true); !told {
				ts.Notify(note)
			}
		}
	}
	ts.hooks = hook.New(hook.Options{
		Hooks: hooks, Runner: ts.runner, Outside: ts.runner.Host, Root: ts.Root, Home: ts.Settings.Paths.Home,
		Chat: ts.Chat, Mode: func() permission.Mode { return ts.Gate.Policy().Mode }, Notify: ts.Notify,
	})
	return ts.hooks
}

// Hooks are those of the last Toolbox.
func (ts *Set) Hooks() *hook.Set { return ts.hooks }
