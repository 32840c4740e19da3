package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/syncing"
)

type syncerAction func(ctx context.Context, syncer *syncing.Syncer, args []string) error

func (c *cli) syncerCommand(use, short string, args cobra.PositionalArgs, do syncerAction) *cobra.Command {
	return c.command(use, short, args, func(ctx context.Context, a *app.App, args []string) error {
		syncer, err := a.Syncer(ctx, true)
		if err != nil {
			return err
		}
		return do(ctx, syncer, args)
	})
}

func (c *cli) syncPersonalCommands() []*cobra.Command {
	personal := c.command("personal on|off", "Say whether your AGENTS.md, hand-made skills and links to other agents sync here",
		cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs), c.setPersonal)
	personal.ValidArgs = []string{"on", "off"}
	one := cobra.ExactArgs(1)
	accept := c.syncerCommand("accept NAME", "Take another machine's copy, with its code; yours is set aside", one,
		c.choosing(func(ctx context.Context, syncer *syncing.Syncer, name string) (syncing.Outcome, error) {
			return syncer.Accept(ctx, c, name)
		}))
	return []*cobra.Command{
		personal,
		c.syncerCommand("diff NAME", "Show how another machine's copy of a skill or of AGENTS.md differs", one, c.showOtherCopy),
		c.acceptingPermissions(accept),
		c.syncerCommand("keep NAME", "Give this machine's copy to the others; theirs is set aside", one,
			c.choosing(func(ctx context.Context, syncer *syncing.Syncer, name string) (syncing.Outcome, error) {
				return syncer.Keep(ctx, name)
			})),
	}
}

func (c *cli) setPersonal(ctx context.Context, a *app.App, args []string) error {
	on := args[0] == "on"
	syncer, err := a.Syncer(ctx, true)
	if err != nil {
		return err
	}
	if err := syncer.SetPersonal(ctx, on); err != nil {
		return err
	}
	if on {
		c.Notef("Your AGENTS.md, hand-made skills and links to other agents sync on this machine.")
		return c.syncNow(ctx, a, syncer)
	}
	return c.report(object{"personal": "off"}, func() {
		c.Printf("Your AGENTS.md, hand-made skills and links stay as they are here. Nothing is deleted, here or there.")
	})
}

func (c *cli) showOtherCopy(ctx context.Context, syncer *syncing.Syncer, args []string) error {
	offer, err := syncer.Show(ctx, args[0])
	if err != nil {
		return err
	}
	return c.report(offer, func() { c.Printf("%s", offer.Diff) })
}

// choosing makes a command of a choice between copies, which it then passes on.
func (c *cli) choosing(choose func(context.Context, *syncing.Syncer, string) (syncing.Outcome, error)) syncerAction {
	return func(ctx context.Context, syncer *syncing.Syncer, args []string) error {
		chosen, err := choose(ctx, syncer, args[0])
		if err != nil {
			for _, warning := range chosen.Warnings() {
				c.Warn(warning)
			}
			return err
		}
		outcome, err := syncer.SyncAfter(ctx, chosen)
		if err != nil {
			err = errors.Join(errors.New("your choice is saved, and the next sync passes it on"), err)
		}
		return c.reportSync(outcome, err)
	}
}
