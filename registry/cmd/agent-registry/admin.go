package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/registry/internal/account"
	"github.com/agent-code/agent-code/registry/internal/blob"
	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/registry/internal/vault"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// operator is a registry as its admin commands see it. They work whether or not it is being served.
type operator struct {
	*storage
	log *ledger.Ledger
}

func adminCommand() *cobra.Command {
	var data string
	command := &cobra.Command{Use: "admin", Short: "Act as the operator, with the same settings as serve"}
	dataFlag(command.PersistentFlags(), &data)
	add := func(use, short string, args int, do func(context.Context, operator, []string) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: action(func(ctx context.Context, args []string) error {
			storage, err := openStorage(ctx, data, opening{join: true, migrate: true})
			if err != nil {
				return err
			}
			defer storage.close()
			log, err := ledger.Open(ctx, storage.db, os.Getenv("REGISTRY_LOG_KEY"))
			if err != nil {
				return err
			}
			return do(ctx, operator{storage, log}, args)
		})}
		command.AddCommand(sub)
		return sub
	}

	var days int
	add("invite", "Print a code that creates one account", 0, func(ctx context.Context, o operator, _ []string) error {
		return o.invite(ctx, days)
	}).Flags().IntVar(&days, "days", 14, "how long the code is good for")

	var reason, level string
	takedown := add("takedown REF", "Withdraw a release, or all of a skill's, with the log key", 1, func(ctx context.Context, o operator, args []string) error {
		return o.takeDown(ctx, args[0], trust.Withdrawal{Level: trust.Level(level), Reason: reason})
	})
	takedown.Flags().StringVar(&reason, "reason", "", "why, for everyone who has it installed")
	takedown.Flags().StringVar(&level, "level", string(trust.Revoked), "yanked, deleted or revoked")

	var lift bool
	add("suspend NICKNAME", "Stop an account from signing in, publishing and syncing", 1, func(ctx context.Context, o operator, args []string) error {
		return o.suspend(ctx, args[0], !lift)
	}).Flags().BoolVar(&lift, "lift", false, "end the suspension")

	add("quota NICKNAME SIZE", "Set how much an account may sync, such as 5GiB", 2, func(ctx context.Context, o operator, args []string) error {
		return o.setQuota(ctx, args[0], args[1])
	})

	add("sweep", "Remove every stored archive that no release of this database needs", 0, func(ctx context.Context, o operator, _ []string) error {
		return o.sweep(ctx)
	})
	return command
}

func (o operator) invite(ctx context.Context, days int) error {
	if days < 1 || days > 3650 {
		return errors.New("--days is from 1 to 3650")
	}
	code, err := account.New(o.db, o.log).Invite(ctx, time.Duration(days)*24*time.Hour)
	if err == nil {
		fmt.Println(code)
	}
	return err
}

func (o operator) takeDown(ctx context.Context, text string, withdrawal trust.Withdrawal) error {
	ref, err := skill.ParseRef(text)
	// "@latest" reads as no range, which here is every version.
	if err != nil || ref.Publisher == "" || ref.Range == "" && strings.Contains(text, "@") {
		return fmt.Errorf("%q is not publisher/name, with an optional version such as @1.2.0", text)
	}
	if !withdrawal.Level.AtLeast(trust.Yanked) {
		return errors.New("--level is yanked, deleted or revoked")
	}
	entries, reasons, err := o.log.Takedown(ctx, ref, withdrawal)
	if err == nil {
		err = catalog.New(o.db, o.log, o.blobs).Withdraw(ctx, entries, reasons)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		fmt.Printf("%s@%s is %s\n", ref.Path(), entry.Version, withdrawal.Level)
	}
	return nil
}

func (o operator) suspend(ctx context.Context, text string, suspended bool) error {
	nickname, err := skill.ParsePublisher(text)
	if err == nil {
		err = account.New(o.db, o.log).Suspend(ctx, nickname, suspended)
	}
	if err == nil {
		fmt.Printf("%s is %s\n", nickname, map[bool]string{true: "suspended", false: "no longer suspended"}[suspended])
	}
	return err
}

func (o operator) setQuota(ctx context.Context, text, size string) error {
	nickname, badName := skill.ParsePublisher(text)
	quota, badSize := parseSize(size)
	if err := errors.Join(badName, badSize); err != nil {
		return err
	}
	exists, err := vault.New(o.db, vault.DefaultQuota).SetQuota(ctx, nickname, quota)
	if err == nil && !exists {
		err = fmt.Errorf("there is no account called %s", nickname)
	}
	if err == nil {
		fmt.Printf("%s may sync %d bytes\n", nickname, quota)
	}
	return err
}

func (o operator) sweep(ctx context.Context) error {
	// An empty log is far more often the wrong database than a store of nothing but orphans.
	if size, err := o.log.Size(ctx); err != nil || size == 0 {
		return cmp.Or(err, errors.New("this database's log is empty, so every archive would go; nothing was removed"))
	}
	releases := catalog.New(o.db, o.log, o.blobs)
	if err := catalog.Strays(ctx, o.db, o.blobs, func(name blob.Name) error { return releases.Abandon(ctx, name) }); err != nil {
		return err
	}
	removed, err := releases.Sweep(ctx)
	fmt.Printf("removed %s\n", english.Plural(removed, "archive", ""))
	return err
}
