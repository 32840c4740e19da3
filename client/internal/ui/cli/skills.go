package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/skill"
)

func (c *cli) skillsCommand() *cobra.Command {
	command := c.command("skills", "List and install the bundled skills; switch any skill on or off", cobra.NoArgs, c.listBundled)
	command.AddCommand(
		c.command("list", "List the bundled skills, and say why any other is not offered here", cobra.NoArgs, c.listBundled),
		c.command("install [NAME...]", "Copy bundled skills to the skills folder, never over an existing one", cobra.ArbitraryArgs, c.installBundled),
		passedOn(c.command("enable NAME", "Let the agent see a skill again", cobra.ExactArgs(1), c.enableSkill(true))),
		passedOn(c.command("disable NAME", "Hide a skill from the agent", cobra.ExactArgs(1), c.enableSkill(false))),
	)
	command.AddCommand(append(c.authorCommands(), c.skillSettingCommands()...)...)
	return command
}

func (c *cli) listBundled(_ context.Context, a *app.App, _ []string) error {
	all, err := a.BundledSkills()
	if err != nil {
		return err
	}
	err = list(c, all, "", func(b app.Bundled) []string {
		return []string{b.Name, string(b.Version), string(b.State), skill.Shorten(b.Description, 90)}
	})
	for _, found := range a.FindSkills() {
		if lack := a.Lacks(found); lack != "" {
			c.Notef("%s, in %s, is not offered to the agent: it %s.", found.Name, filepath.Dir(found.Dir), lack)
		}
	}
	return err
}

func (c *cli) installBundled(ctx context.Context, a *app.App, names []string) error {
	done, err := a.InstallBundled(ctx, names)
	if err != nil {
		return err
	}
	return list(c, done, "", func(b app.Bundled) []string {
		switch {
		case b.Copied:
			return []string{b.Name, "installed in " + a.Library.Dir(), b.Permissions.Summary()}
		case b.State == library.Different:
			return []string{b.Name, "left as it is: the copy in " + a.Library.Dir() + " differs from the bundled one"}
		}
		return []string{b.Name, "installed already"}
	})
}

func (c *cli) enableSkill(enabled bool) action {
	return func(ctx context.Context, a *app.App, args []string) error {
		if err := a.EnableSkill(ctx, args[0], enabled); err != nil {
			return err
		}
		return c.report(object{"name": args[0], "enabled": enabled}, func() {
			c.Printf("%s is %s.", args[0], onOff(enabled))
		})
	}
}
