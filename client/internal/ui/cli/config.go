package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
)

func (c *cli) configCommand() *cobra.Command {
	command := group("config", "Show and change the settings",
		c.command("get [KEY]", "Print a setting, or all of them", cobra.MaximumNArgs(1), c.getSetting),
		c.setCommand(),
		c.command("unset KEY", "Remove a setting", cobra.ExactArgs(1), func(ctx context.Context, a *app.App, args []string) error {
			field, err := setup.Field(args[0])
			if err != nil {
				return usageError{err}
			}
			return a.Settings.Set(ctx, field.Key, nil)
		}),
		// It must work while the file is broken, since that is when people look for it.
		&cobra.Command{Use: "path", Short: "Print where your settings file is", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
			c.acted = true
			paths, err := config.DefaultPaths(c.options.Env)
			if err != nil {
				return err
			}
			path := filepath.Join(paths.Config, config.FileName)
			return c.report(object{"path": path, "data": paths.Data}, func() { c.Printf("%s", path) })
		}},
		c.command("models", "List the models of the chosen endpoint", cobra.NoArgs, c.listModels),
		c.command("adopt", "Show Claude Code's and Codex's allow rules, hooks and MCP servers, and copy them", cobra.NoArgs, c.adoptSetup),
		c.command("trust", "Let this folder's own settings, hooks and Python skills take effect", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
			if err := a.Project().Trust(ctx, a.Asker); err != nil {
				return err
			}
			c.Printf("%s is trusted until those files change.", a.Project().Dir)
			return nil
		}),
		c.command("untrust", "Withdraw this folder's trust, and the approvals given for good in it", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
			return a.Project().Untrust(ctx)
		}),
	)
	for _, each := range command.Commands() {
		if slices.Contains([]string{"get", "set", "models"}, each.Name()) {
			each.Flags().StringVar(&c.options.Profile, "profile", "", profileHelp)
		}
	}
	return command
}

func (c *cli) getSetting(_ context.Context, a *app.App, args []string) error {
	if len(args) == 1 {
		field, err := setup.Field(args[0])
		if err != nil {
			return usageError{err}
		}
		value := a.Settings.Show(field)
		if field.Key == "permission_mode" && value == "" && !c.json {
			c.Notef("permission_mode is not set, so it is confined, but ask for -p and the SDK.")
		}
		return c.report(value, func() { c.Printf("%s", settingText(value)) })
	}
	values := object{}
	var rows [][]string
	for _, field := range config.Fields() {
		values[field.Key] = a.Settings.Show(field)
		rows = append(rows, []string{field.Key, settingText(values[field.Key]), field.Help})
	}
	return c.report(values, func() { c.Table(rows) })
}

func settingText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (c *cli) setCommand() *cobra.Command {
	var fromStdin bool
	command := c.command("set KEY [VALUE]", "Change a setting; a list is JSON, or items with commas between", cobra.RangeArgs(1, 2),
		func(ctx context.Context, a *app.App, args []string) error {
			field, err := setup.Field(args[0])
			switch {
			case err != nil:
				return usageError{err}
			case a.Profile != "" && field.Key != "openai_api_keys":
				return usagef("--profile goes with openai_api_keys only; " +
					"change a profile with `agent-code config set profiles`")
			case field.Secret && !fromStdin:
				return usagef("%s is a secret, and arguments are visible to other users; use `agent-code config set %[1]s --stdin`", field.Key)
			case fromStdin == (len(args) == 2):
				return usagef("give the value either after the key or with --stdin")
			case !fromStdin:
				return a.Settings.SetText(ctx, field, args[1])
			}
			text, err := c.readValue(ctx, field.Key)
			if err != nil {
				return err
			}
			return a.Settings.SetText(ctx, field, text)
		})
	command.Flags().BoolVar(&fromStdin, "stdin", false, "read the value from standard input; several keys go one a line")
	return command
}

func (c *cli) readValue(ctx context.Context, key string) (string, error) {
	const limit = 64 << 10
	if terminal.IsTerminal(c.In) {
		return c.Secret(ctx, key)
	}
	return terminal.Await(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(c.Text(), limit+1))
		if len(data) > limit {
			return "", fmt.Errorf("the value is longer than %d KiB", limit>>10)
		}
		return string(data), err
	})
}

func (c *cli) listModels(ctx context.Context, a *app.App, _ []string) error {
	target, err := a.Settings.Target()
	if err != nil {
		return err
	}
	endpoint, err := a.Settings.Endpoint(ctx, target)
	if err != nil {
		return err
	}
	defer endpoint.Close()
	models, err := endpoint.Models(ctx)
	if err != nil {
		return err
	}
	return list(c, models, "The endpoint lists no model.", func(id string) []string { return []string{id} })
}
