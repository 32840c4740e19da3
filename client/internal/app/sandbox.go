package app

import (
	"context"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
)

// Runner is where commands run, outside any chat. The caller closes it.
func (a *App) Runner() *toolset.Runner { return a.runnerIn(a.Root) }

func (a *App) runnerIn(root string) *toolset.Runner {
	bypassed := func() bool { return a.Settings.PermissionMode == string(permission.Bypass) }
	return toolset.NewRunner(a.Settings, a.Sandboxes, root, bypassed, func(string) {})
}

// WithGit runs do with the workspace's repository.
func (a *App) WithGit(do func(git.Repo) error) error {
	runner := a.Runner()
	defer runner.Close()
	return do(runner.Git())
}

// WithContainer does something to the workspace's Podman container, and returns its state after that.
func (a *App) WithContainer(ctx context.Context, do func(*podman.Runner, context.Context) error) (podman.Status, error) {
	runner := a.Runner()
	defer runner.Close()
	container := runner.Container()
	defer container.Close()
	if err := do(container, ctx); err != nil {
		return podman.Status{}, err
	}
	return container.Status(ctx)
}
