package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

func (c *cli) manageCommand() *cobra.Command {
	command := group("manage", "Publish, find and install signed skills; alone, open the store", append(c.installedCommands(),
		c.searchCommand(), c.publishCommand(), enforcing(passedOn(c.installCommand())), c.auditCommand(), c.teamCommand(),
		c.withStore("info REF", "Show a release's signer, permissions, versions, files and findings",
			cobra.ExactArgs(1), c.info),
		c.withdrawCommand("yank", trust.Yanked, "Keep a release from being chosen for new installs"),
		c.withdrawCommand("delete", trust.Deleted, "Remove a release's files from the registry"),
		c.withdrawCommand("revoke", trust.Revoked, "Switch a release off wherever it is installed"),
	)...)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !c.attended() {
			return command.Help()
		}
		return c.interact(command.Context(), "", chatFlags{}, page.Store)
	}
	return command
}

func (c *cli) withStore(use, short string, args cobra.PositionalArgs, do func(context.Context, *manage.Store, []string) error) *cobra.Command {
	return enforcing(c.command(use, short, args, func(ctx context.Context, a *app.App, args []string) error {
		store, err := a.Store(ctx, false)
		if err != nil {
			return err
		}
		return do(ctx, store, args)
	}))
}

func parseRefs(args []string) ([]skill.Ref, error) {
	refs := make([]skill.Ref, len(args))
	for i, arg := range args {
		var err error
		if refs[i], err = skill.ParseRef(arg); err != nil {
			return nil, usagef("%w\nA skill is named as publisher/name, with an optional @version.", err)
		}
	}
	return refs, nil
}

func (c *cli) searchCommand() *cobra.Command {
	var limit int
	command := c.withStore("search [QUERY]", "Find skills by name or by what they do", cobra.ArbitraryArgs,
		func(ctx context.Context, store *manage.Store, args []string) error {
			if limit < 1 || limit > 100 {
				return usagef("--limit is from 1 to 100")
			}
			found, err := store.Search(ctx, strings.Join(args, " "), limit)
			if err != nil {
				return err
			}
			return list(c, found, "No skill matches.", func(s api.Skill) []string {
				return []string{s.Ref, s.Version, skill.Shorten(s.Description, 90)}
			})
		})
	command.Flags().IntVar(&limit, "limit", 20, "the most skills to list")
	return command
}

func (c *cli) info(ctx context.Context, store *manage.Store, args []string) error {
	refs, err := parseRefs(args)
	if err != nil {
		return err
	}
	d, err := store.Info(ctx, refs[0])
	if err != nil {
		return err
	}
	return c.report(d, func() {
		c.Printf("%s@%s\n%s\n\n", d.Ref, d.Version, terminal.OneLine(d.Description))
		rows := [][]string{
			{"Digest", d.Digest.String()},
			{"Signed", d.Signed.Local().Format(minutes) + " by " + string(d.SignedBy) + ", with key " + d.Signer},
			{"Visibility", map[bool]string{false: "public", true: "private"}[d.Private]},
			{"Versions", strings.Trim(fmt.Sprint(d.Versions), "[]")},
			{"Downloads", fmt.Sprint(d.Downloads)},
		}
		for _, version := range d.Versions {
			if withdrawal, withdrawn := d.Withdrawn[version]; withdrawn {
				rows = append(rows, []string{"Withdrawn", fmt.Sprintf("%s is %s", version, withdrawal)})
			}
		}
		if d.Permissions != nil {
			for _, term := range d.Permissions.Terms() {
				rows = append(rows, []string{term.Label, term.Text})
			}
		}
		for _, finding := range d.Findings {
			rows = append(rows, []string{"Finding", finding.String()})
		}
		for i, file := range d.Files {
			text := fmt.Sprintf("%s (%s%s)", file.Path, terminal.Size(file.Size), map[bool]string{true: ", executable"}[file.Executable])
			rows = append(rows, []string{map[int]string{0: "Files"}[i], text})
		}
		c.Table(rows)
		if d.Permissions != nil {
			c.Printf("\n%s", skill.PermissionLimits)
		}
	})
}
