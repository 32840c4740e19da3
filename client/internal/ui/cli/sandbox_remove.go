package cli

import (
	"context"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
)

func (c *cli) removeSandbox(ctx context.Context, a *app.App, _ []string) error {
	if c.Attended() {
		const question = "Delete this workspace's temporary files and caches, and any container with all that is in it?"
		if err := ask.Confirm(ctx, c, question, ""); err != nil {
			return err
		}
	}
	removed, err := a.RemoveSandbox(ctx)
	if err != nil {
		return err
	}
	c.reclaimSandboxes(ctx, a)
	return c.report(removed, func() {
		if removed.HadContainer {
			c.Printf("The container %s is %s.", removed.Container, removed.State)
		}
		c.Printf("Freed %s of temporary files, saved outputs and caches.", terminal.Size(removed.FreedBytes))
		if removed.CacheKept {
			c.Printf("The caches stay, since the sandbox of another checkout of this repository is using them.")
		}
	})
}

func (c *cli) reclaimSandboxes(ctx context.Context, a *app.App) {
	if freed := a.ReclaimSandboxes(ctx); freed > 0 && !c.json {
		c.Notef("Freed %s that was kept for workspaces that are gone or long unused.", terminal.Size(freed))
	}
}
