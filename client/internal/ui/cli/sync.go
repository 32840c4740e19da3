package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
)

const adoptFlag = "include-earlier"

func (c *cli) syncCommand() *cobra.Command {
	var adopt bool
	on := c.command("on", "Turn sync on, and upload the chats that are here", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
		return c.turnSyncOn(ctx, a, adopt)
	})
	on.Flags().BoolVar(&adopt, adoptFlag, false, "also upload the chats of the account that synced here before")
	command := c.command("sync", "Push, pull and install now", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
		syncer, err := a.Syncer(ctx, true)
		if err != nil {
			return err
		}
		return c.syncNow(ctx, a, syncer)
	})
	command.AddCommand(on,
		c.command("status", "Say how sync stands", cobra.NoArgs, c.syncStatus),
		c.command("off", "Turn sync off; nothing is deleted, here or there", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
			if err := a.SetSync(ctx, false); err != nil {
				return err
			}
			return c.report(syncing.State{Phase: syncing.Off}, func() { c.Printf("Sync is off.") })
		}))
	command.AddCommand(c.syncPersonalCommands()...)
	return command
}

func (c *cli) turnSyncOn(ctx context.Context, a *app.App, adopt bool) error {
	if err := a.SetSync(ctx, true); err != nil {
		return err
	}
	syncer, err := a.Syncer(ctx, true)
	if err != nil {
		return err
	}
	if !adopt && c.Attended() {
		if status := syncer.Status(ctx); status.HeldBack > 0 {
			text := fmt.Sprintf("%d %s here synced with another account. Upload to %s too?", status.HeldBack, plural(status.HeldBack, "chat"), status.Account)
			adopt = ask.Require(ctx, c, ask.Question{Text: text}) == nil
		}
	}
	if adopt {
		if err := syncer.Adopt(ctx); err != nil {
			return err
		}
	}
	c.Notef("Sync is on.")
	return c.syncNow(ctx, a, syncer)
}

// offerSync asks only a person: --yes at a sign-in is no wish to upload every chat.
func (c *cli) offerSync(ctx context.Context, a *app.App) error {
	switch {
	case a.SyncOn():
	case !c.Attended() || c.json:
		c.Notef("To have your chats and skills on every machine, run `agent-code sync on`.")
	case ask.Require(ctx, c, ask.Question{Text: "Sync your chats and skills through this registry? It cannot read them."}) == nil:
		return c.turnSyncOn(ctx, a, false)
	}
	return nil
}

func (c *cli) syncNow(ctx context.Context, a *app.App, syncer *syncing.Syncer) error {
	var asker ask.Asker = c
	if c.json && !c.Yes {
		asker = ask.NoOne{}
	}
	return c.reportSync(a.SyncNow(ctx, syncer, asker))
}

func (c *cli) reportSync(outcome syncing.Outcome, err error) error {
	outcome.Error = remedy.CommandLine.Add(outcome.Code, outcome.Error)
	for _, warning := range slices.Concat(outcome.Warnings(), outcome.Kept, outcome.Reminders()) {
		c.Warn(warning)
	}
	return errors.Join(err, outcome.LeftOut(), outcome.Problems, c.report(outcome, func() {
		for _, done := range slices.Concat(outcome.Skills, outcome.Sent) {
			c.Printf("%s.", done)
		}
		if err == nil {
			c.Printf("Sync with %s: %s. Pulled %d and pushed %d events.", outcome.Account, outcome.State, outcome.Pulled, outcome.Pushed)
			c.noteHeldBack(outcome.State)
		}
	}))
}

func (c *cli) noteHeldBack(state syncing.State) {
	if state.HeldBack > 0 {
		c.Notef("Not uploaded: %d %s of another account. `agent-code sync on --%s` uploads those too.", state.HeldBack, plural(state.HeldBack, "chat"), adoptFlag)
	}
}

func (c *cli) syncStatus(ctx context.Context, a *app.App, _ []string) error {
	syncer, err := a.Syncer(ctx, true)
	if err != nil {
		return err
	}
	status := syncer.Status(ctx)
	status.Error = remedy.CommandLine.Add(status.Code, status.Error)
	return c.report(status, func() {
		rows := [][]string{{"Sync", status.State.String()}}
		add := func(applies bool, name, value string) {
			if applies {
				rows = append(rows, []string{name, value})
			}
		}
		add(status.Account != "", "Account", status.Account)
		add(!status.LastSynced.IsZero(), "Last synced", status.LastSynced.Local().Format(minutes))
		add(status.Behind > 0, "To pull", fmt.Sprintf("%d records; run `agent-code sync`", status.Behind))
		add(status.Quota > 0, "Storage", terminal.Size(status.Used)+" of "+terminal.Size(status.Quota))
		add(status.SetAside > 0, "Set aside", fmt.Sprintf("%d damaged or replayed records; run `agent-code sync`, and tell the registry's operator if they stay", status.SetAside))
		add(status.Personal == personal.Unasked, "Personal files", "not decided; run `agent-code sync personal on` or `off`")
		add(status.Personal == personal.Agreed || status.Personal == personal.Refused, "Personal files", string(status.Personal))
		c.Table(rows)
		for _, matter := range status.Matters {
			c.Printf("Waiting: %s", matter)
		}
		if status.Error != "" {
			c.Printf("%s", status.Error)
		}
		c.noteHeldBack(status.State)
	})
}
