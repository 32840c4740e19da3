package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/chat/foreign"
)

func (c *cli) importChatsCommand() *cobra.Command {
	var from string
	command := c.command("import [FILE]", "Add an exported chat, a list of OpenAI messages, or chats of Claude Code or Codex",
		cobra.MaximumNArgs(1), func(ctx context.Context, a *app.App, args []string) error {
			switch {
			case (from == "") == (len(args) == 0):
				return usagef("give either a FILE, or --from claude or --from codex")
			case from == "":
				return c.importChat(ctx, a, args[0])
			case from == "claude":
				return c.importChatsOf(ctx, a, foreign.Claude)
			case from == "codex":
				return c.importChatsOf(ctx, a, foreign.Codex)
			}
			return usagef("--from is claude or codex, not %q", from)
		})
	command.Flags().StringVar(&from, "from", "", "add what is new in all chats of this `agent`: claude or codex")
	return command
}

func (c *cli) importChat(ctx context.Context, a *app.App, path string) error {
	imported, err := a.ImportChat(ctx, path)
	if err != nil {
		return err
	}
	return c.report(imported, func() { c.Printf("%s", imported.ID) })
}

func (c *cli) importChatsOf(ctx context.Context, a *app.App, agent string) error {
	done, err := a.ImportChatsOf(ctx, agent)
	if err != nil {
		return err
	}
	for _, failure := range done.Failed {
		c.Notef("error: %s", failure)
	}
	err = c.report(done, func() {
		if done.Added+done.Extended+done.Unchanged+done.Deleted+len(done.Failed) == 0 {
			c.Printf("%s has no chats in %s.", agent, done.Folder)
			return
		}
		c.Printf("Chats of %s: %d added, %d extended, %d unchanged.", agent, done.Added, done.Extended, done.Unchanged)
		if done.Deleted > 0 {
			c.Printf("Left out %d that you have deleted. `agent-code chats import FILE` brings one back.", done.Deleted)
		}
	})
	if err == nil && len(done.Failed) > 0 {
		return fmt.Errorf("%d of the files could not be imported", len(done.Failed))
	}
	return err
}
