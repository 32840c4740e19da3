package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/config"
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

// Sandbox is what confines commands in the workspace.
type Sandbox struct {
	// Kind is bubblewrap, landlock, podman or none.
	Kind    string `json:"kind"`
	Network bool   `json:"network"`
	// Why is set when there is none, and says how to get one.
	Why string `json:"why,omitempty"`
	*podman.Status
}

func (s Sandbox) String() string {
	network := map[bool]string{true: "with", false: "without"}[s.Network] + " network"
	switch s.Kind {
	case toolset.None:
		return "none: nothing confines commands and skill code\n" + s.Why
	case toolset.Podman:
		return fmt.Sprintf("podman, %s: the container %s (%s) is %s", network, s.Container, strings.TrimSuffix(s.Image+", "+s.Runtime, ", "), s.State)
	}
	return s.Kind + ", " + network
}

// Sandbox finds out. It fails if the one that was chosen by name cannot be used.
func (a *App) Sandbox(ctx context.Context) (Sandbox, error) {
	runner := a.Runner()
	defer runner.Close()
	s := Sandbox{Kind: runner.Kind(), Network: a.Settings.Sandbox.Network != config.NetworkOff}
	switch {
	case s.Kind == toolset.Podman:
		container := runner.Container()
		defer container.Close()
		status, err := container.Status(ctx)
		s.Status = &status
		return s, err
	case s.Kind != toolset.None:
		return s, runner.Unavailable()
	case a.Settings.Sandbox.Kind == toolset.None:
		s.Why = "sandbox.kind is none; `agent-code config unset sandbox.kind` brings the default back."
	case runner.Unavailable() != nil:
		s.Why = runner.Unavailable().Error()
	default:
		s.Why = "The permission mode is bypass, which uses a sandbox only if sandbox.kind names one."
	}
	s.Network = true
	return s, nil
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
