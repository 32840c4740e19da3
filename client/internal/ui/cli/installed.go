package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
)

// chosen is the installed skills that a command names, global ones first.
type chosen struct {
	*app.App
	skills []library.Installed
}

// onInstalled makes a command about installed skills. It first switches off the revoked ones.
func (c *cli) onInstalled(use, short string, args cobra.PositionalArgs, do func(context.Context, chosen) error) *cobra.Command {
	var project, global bool
	command := c.command(use, short, args, func(ctx context.Context, a *app.App, names []string) error {
		a.EnforceRevocations(ctx)
		installers := a.Installers()
		switch {
		case project:
			installers = installers[1:]
		case global:
			installers = installers[:1]
		}
		all, err := app.Installed(installers)
		if err == nil {
			all, err = manage.Select(all, names)
		}
		if err != nil {
			return err
		}
		return do(ctx, chosen{a, all})
	})
	command.Flags().BoolVar(&project, "project", false, "only this project's skills")
	command.Flags().BoolVar(&global, "global", false, "only the global skills")
	command.MarkFlagsMutuallyExclusive("project", "global")
	return command
}

func (c *cli) installedCommands() []*cobra.Command {
	var prereleases bool
	outdated := c.onInstalled("outdated [NAME...]", "List the skills that have a newer release, or were withdrawn", cobra.ArbitraryArgs,
		func(ctx context.Context, s chosen) error { return c.outdated(ctx, s, prereleases) })
	update := c.onInstalled("update [NAME...]", "Update skills within their ranges, after showing what changes", cobra.ArbitraryArgs,
		func(ctx context.Context, s chosen) error { return c.update(ctx, s, prereleases) })
	for _, command := range []*cobra.Command{outdated, update} {
		command.Flags().BoolVar(&prereleases, "pre", false, "consider pre-releases too")
	}
	return []*cobra.Command{
		outdated, passedOn(c.acceptingPermissions(update)),
		c.onInstalled("list", "List the installed skills", cobra.NoArgs, c.listInstalled),
		c.onInstalled("verify [NAME...]", "Check installed skills against what was signed; works offline", cobra.ArbitraryArgs, c.verify),
		passedOn(c.onInstalled("remove NAME...", "Uninstall skills", cobra.MinimumNArgs(1), c.remove)),
	}
}

func (c *cli) listInstalled(_ context.Context, s chosen) error {
	return list(c, s.skills, "No skill is installed from a registry. Find one with `agent-code manage search`.", func(i library.Installed) []string {
		if i.Revoked != nil {
			return []string{string(i.Name), i.String(), "switched off, " + i.Revoked.String()}
		}
		if !i.Present() && i.Damaged == "" {
			return []string{string(i.Name), i.String(), "pinned and not installed; run `agent-code manage install --frozen`"}
		}
		found, release := s.Library.Found(i), i.String()
		if found.Manual() {
			release += ", manual"
		}
		if summary := found.Declaration().Summary(); summary != "" {
			return []string{string(i.Name), release, i.Path, summary}
		}
		return []string{string(i.Name), release, i.Path}
	})
}

func (c *cli) verify(ctx context.Context, s chosen) error {
	verdicts, err := manage.Verify(ctx, s.Settings.Paths.Data, s.skills)
	return errors.Join(err, c.report(verdicts, func() {
		if len(s.skills) == 0 {
			c.Notef("No skill is installed from a registry.")
		}
		for _, verdict := range verdicts {
			c.Printf("%-8s %s (%s)", verdict.Status, verdict.Name, verdict.Installed)
			for _, line := range slices.Concat(verdict.Problems, verdict.Notes) {
				c.Printf("         %s", line)
			}
		}
	}))
}

func (c *cli) remove(ctx context.Context, s chosen) (err error) {
	// Of a project's skills with one name, the nearest is the one in use.
	var nearest []library.Installed
	for _, a := range s.skills {
		at := slices.IndexFunc(nearest, func(b library.Installed) bool { return a.Name.Key() == b.Name.Key() })
		switch {
		case at < 0:
			nearest = append(nearest, a)
		case nearest[at].Scope != a.Scope:
			return usagef("%s is installed both globally and in this project; add --global or --project", a.Name)
		}
	}
	removed := []library.Outcome{}
	for _, installed := range nearest {
		var outcome library.Outcome
		if outcome, err = s.InstallerIn(installed.Project).Remove(ctx, installed); err != nil {
			break
		}
		removed = append(removed, outcome)
	}
	return errors.Join(err, c.report(removed, func() {
		for _, outcome := range removed {
			c.Printf("Removed %s.", outcome.Installed)
			c.noteEdits(outcome)
		}
	}))
}

// eachOutdated calls do with the outdated skills of each installer.
func (s chosen) eachOutdated(ctx context.Context, prereleases bool, do func(*manage.Installer, []manage.Outdated) error) (err error) {
	for _, installer := range s.Installers() {
		skills := slices.DeleteFunc(slices.Clone(s.skills), func(i library.Installed) bool {
			return i.Project != installer.Library.Project()
		})
		outdated, failure := installer.Outdated(ctx, skills, prereleases)
		err = errors.Join(err, failure, do(installer, outdated))
	}
	return err
}

func heldBack(o manage.Outdated) string {
	switch {
	case o.Withdrawn != nil:
		return o.Withdrawn.String()
	case o.Latest != o.Wanted:
		unbound := o.Installed
		unbound.Range = ""
		return "held to " + o.Range + "; `" + unbound.InstallCommand() + "` moves on"
	}
	return ""
}

func (c *cli) outdated(ctx context.Context, s chosen, prereleases bool) error {
	var all []manage.Outdated
	err := s.eachOutdated(ctx, prereleases, func(_ *manage.Installer, more []manage.Outdated) error {
		all = append(all, more...)
		return nil
	})
	return errors.Join(err, list(c, all, map[bool]string{true: "Every skill is up to date."}[err == nil], func(o manage.Outdated) []string {
		return []string{string(o.Name), o.String(), "wanted " + string(o.Wanted), "latest " + string(o.Latest), heldBack(o)}
	}))
}

func (c *cli) update(ctx context.Context, s chosen, prereleases bool) error {
	var done []library.Outcome
	err := s.eachOutdated(ctx, prereleases, func(installer *manage.Installer, outdated []manage.Outdated) error {
		for _, o := range outdated {
			if o.Wanted == o.Version {
				c.Notef("%s stays: %s", o.Installed, heldBack(o))
			}
		}
		more, err := installer.Update(ctx, outdated)
		done = append(done, more...)
		return err
	})
	if len(done) == 0 && err == nil {
		c.Notef("There is nothing to update.")
	}
	return errors.Join(err, c.reportInstalled(done))
}
