package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
)

func (c *cli) sandboxCommand() *cobra.Command {
	return group("sandbox", "Show what confines commands, and manage the workspace's sandbox",
		c.command("status", "Say where commands run", cobra.NoArgs, c.sandboxStatus),
		c.containerCommand("start", "Set the container up and start it", (*podman.Runner).Up),
		c.containerCommand("stop", "Stop the container; what was installed in it stays", (*podman.Runner).Down),
		c.command("remove", "Delete the sandbox's temporary files, caches and container; the workspace stays",
			cobra.NoArgs, c.removeSandbox),
	)
}

func (c *cli) containerCommand(use, short string, do func(*podman.Runner, context.Context) error) *cobra.Command {
	return c.command(use, short, cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
		status, err := a.WithContainer(ctx, do)
		if err != nil {
			return err
		}
		if use == "start" && a.Settings.Sandbox.Kind != toolset.Podman {
			c.Notef("Commands run in it only after `agent-code config set sandbox.kind podman`.")
		}
		return c.report(status, func() { c.Printf("The container %s is %s.", status.Container, status.State) })
	})
}

func (c *cli) sandboxStatus(ctx context.Context, a *app.App, _ []string) error {
	c.reclaimSandboxes(ctx, a)
	status, err := a.Sandbox(ctx)
	if err != nil {
		return err
	}
	return c.report(status, func() { c.Printf("%s", status) })
}
