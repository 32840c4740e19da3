package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/skill"
)

type installFlags struct {
	manage.InstallOptions
	as              string
	project, frozen bool
}

func (c *cli) installCommand() *cobra.Command {
	var f installFlags
	command := c.command("install [REF... | ./FOLDER]", "Install skills, verified against their publishers' signatures; with none named, those of the lock file",
		cobra.ArbitraryArgs, func(ctx context.Context, a *app.App, args []string) error {
			if err := f.check(args); err != nil {
				return usageError{err}
			}
			a.Tell = func(text string) { c.Notef("%s", text) }
			done, err := install(ctx, a, f, args)
			if _, usage := errors.AsType[usageError](err); usage {
				return err
			}
			return errors.Join(err, c.reportInstalled(done))
		})
	flags := command.Flags()
	flags.StringVar(&f.as, "as", "", "install under this `name`")
	flags.StringSliceVar(&f.Agents, "agent", nil, "also link into this `agent`'s folder: claude, codex, cursor, gemini, opencode, copilot or pi")
	flags.BoolVar(&f.project, "project", false, "install into this project, and pin in agent-code.lock")
	flags.BoolVar(&f.frozen, "frozen", false, "install exactly what agent-code.lock pins, or fail")
	return c.acceptingPermissions(command)
}

// acceptingPermissions gives a command the flag that says yes to a skill's wider permissions.
func (c *cli) acceptingPermissions(command *cobra.Command) *cobra.Command {
	const usage = "accept wider permissions than the installed version has; --yes does not"
	command.Flags().BoolFunc(strings.TrimPrefix(manage.PermissionsFlag, "--"), usage, func(value string) error {
		accepted, err := strconv.ParseBool(value)
		if accepted {
			c.Given = append(c.Given, manage.PermissionsFlag)
		}
		return err
	})
	return command
}

func (f *installFlags) check(args []string) (err error) {
	switch {
	case f.frozen && len(args) > 0:
		return errors.New("--frozen installs what the lock file pins, and takes no skill")
	case len(args) == 0 && (f.as != "" || f.Agents != nil):
		return errors.New("--as and --agent need a skill to be named")
	case f.as != "" && len(args) > 1:
		return errors.New("--as names one skill, and there are several")
	case f.as != "":
		f.As, err = skill.ParseName(f.as)
	}
	return errors.Join(err, library.CheckAgents(f.Agents))
}

// isPath never looks at the disk, so that a folder called alice cannot stand in for alice's skills.
func isPath(arg string) bool {
	extension := strings.ToLower(filepath.Ext(arg))
	return strings.HasPrefix(arg, ".") || filepath.IsAbs(arg) || extension == ".zip" || extension == ".skill"
}

func install(ctx context.Context, a *app.App, f installFlags, args []string) (done []library.Outcome, err error) {
	if len(args) == 0 {
		return a.InstallFrozen(ctx)
	}
	refs, err := parseRefs(slices.DeleteFunc(slices.Clone(args), isPath))
	if err != nil {
		return nil, usagef("%w A folder is named as ./FOLDER.", err)
	}
	for _, path := range args {
		if isPath(path) {
			more, failure := a.Installer(f.project).InstallFolder(ctx, path, f.InstallOptions)
			done, err = append(done, more...), errors.Join(err, failure)
		}
	}
	if len(refs) == 0 {
		return done, err
	}
	store, failure := a.Store(ctx, f.project)
	if failure != nil {
		return done, errors.Join(err, failure)
	}
	more, failure := store.Install(ctx, refs, f.InstallOptions)
	return append(done, more...), errors.Join(err, failure)
}

func (c *cli) reportInstalled(done []library.Outcome) error {
	for _, outcome := range done {
		for _, why := range outcome.Unlinked {
			c.Warn(string(outcome.Name) + " is not linked to the other agent: " + why)
		}
	}
	return c.report(append([]library.Outcome{}, done...), func() {
		for _, outcome := range done {
			switch {
			case outcome.Unchanged:
				c.Printf("%s is installed already, in %s", outcome.Installed, outcome.Path)
			case outcome.Ref == "":
				c.Printf("Installed %s in %s", outcome.Installed, outcome.Path)
			default:
				c.Printf("Installed %s, verified, in %s", outcome.Installed, outcome.Path)
			}
			c.noteEdits(outcome)
		}
	})
}

func (c *cli) noteEdits(outcome library.Outcome) {
	if outcome.EditsKeptAt != "" {
		c.Notef("The copy with your edits is now in %s.", outcome.EditsKeptAt)
	}
}
