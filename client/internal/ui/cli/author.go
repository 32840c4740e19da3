package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/extension/author"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/shared/skill"
)

func (c *cli) authorCommands() []*cobra.Command {
	var python bool
	create := c.command("new NAME", "Start a skill of your own in the folder ./NAME", cobra.ExactArgs(1),
		func(_ context.Context, _ *app.App, args []string) error {
			if python {
				return c.newSkill(args[0], author.Python)
			}
			return c.newSkill(args[0], author.Instructions)
		})
	create.Flags().BoolVar(&python, "python", false, "add a skill.py with a tool and a command")
	return []*cobra.Command{
		create,
		c.command("check DIR...", "Check a skill, a zip of one, or every skill below a folder, without a registry", cobra.MinimumNArgs(1), c.checkSkills),
	}
}

func (c *cli) newSkill(written string, template author.Template) error {
	name, err := skill.ParseName(written)
	if err != nil {
		return usageError{err}
	}
	files, err := author.New(".", name, template)
	if err != nil {
		return err
	}
	return c.report(object{"name": name, "files": files}, func() {
		c.Printf("Wrote %s.", strings.Join(files, " and "))
		c.Notef("Make it your own, then run `agent-code skills check %s`.", name)
	})
}

func (c *cli) checkSkills(ctx context.Context, a *app.App, paths []string) error {
	all, err := author.Check(ctx, a.Settings.Env, a.Settings.Python, paths)
	if err != nil {
		return err
	}
	failed := 0
	for _, r := range all {
		failed += min(1, len(r.Errors))
	}
	err = c.report(all, func() {
		for _, r := range all {
			c.printCheck(r)
		}
		if len(all) > 1 {
			c.Notef("%d ready to publish, %d failed.", len(all)-failed, failed)
		}
	})
	if err == nil && failed > 0 {
		return reportedError{errors.New("a skill cannot be published")}
	}
	return err
}

func (c *cli) printCheck(r author.Report) {
	if path := terminal.OneLine(r.Path); len(r.Errors) > 0 {
		c.Printf("failed  %s", path)
	} else {
		release := strings.TrimSuffix(fmt.Sprintf("%s@%s", r.Name, r.Version), "@")
		c.Printf("ready   %s  (%s, %d %s, %s)", path, release, r.Files, plural(r.Files, "file"), terminal.Size(r.Size))
	}
	lines := func(label string, texts ...string) {
		for _, text := range texts {
			c.Printf("  %s: %s", label, terminal.OneLine(text))
		}
	}
	lines("error", r.Errors...)
	for _, f := range r.Findings {
		lines("finding", f.String())
	}
	lines("warning", r.Warnings...)
	lines("linked but missing", r.Missing...)
	lines("not for other agents", r.Unportable...)
	lines("left out", r.LeftOut...)
	if r.Permissions != nil && r.Permissions.Problem == "" && (r.Permissions.HasCode || r.Permissions.IsDeclared()) {
		for _, term := range r.Permissions.Terms() {
			lines(strings.ToLower(term.Label), term.Text)
		}
	}
	if r.Suggestion != "" {
		c.Printf("  judging by its code, the frontmatter of %s could declare:", skill.DocumentFile)
		c.Printf("    %s", strings.ReplaceAll(r.Suggestion, "\n", "\n    "))
	}
}
