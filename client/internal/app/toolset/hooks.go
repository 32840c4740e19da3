package toolset

import (
	"context"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// ReadHooks takes up the hooks as they are now, and guards their scripts. In Core Mode none run.
func (ts *Set) ReadHooks(ctx context.Context) *hook.Set {
	found := ts.Settings.Hooks(ctx, ts.Root, func() bool { return !ts.Core && ts.Trusted() })
	if ts.Core {
		found = setup.Hooks{Scripts: found.Scripts}
	}
	ts.Gate.Change(func(p *permission.Policy) { p.HookFiles = found.Scripts })
	for _, remark := range found.Remarks {
		if _, told := ts.skippedHooks.LoadOrStore(remark, true); !told {
			ts.Notify(remark)
		}
	}
	ts.hooks = hook.New(hook.Options{
		Hooks: found.Run, Runner: hookRunner{ts.runner, ts.confinement}, Outside: ts.runner.Host, Root: ts.Root, Home: ts.Settings.Paths.Home,
		Chat: ts.Chat, Mode: func() permission.Mode { return ts.Gate.Policy().Mode }, Notify: ts.Notify,
	})
	return ts.hooks
}

// Hooks are those of the last Toolbox.
func (ts *Set) Hooks() *hook.Set { return ts.hooks }

// hookRunner confines a hook as a command is, since a formatter or a test runs code that the model has written.
type hookRunner struct {
	*Runner
	confinement *confinement.Chat
}

func (r hookRunner) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	confined, err := r.confinement.ForHook(ctx, spec.Script)
	if err != nil {
		return nil, err
	}
	confined.Apply(&spec)
	return r.Runner.Start(ctx, spec)
}
