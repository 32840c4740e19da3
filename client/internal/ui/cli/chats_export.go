package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/training"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/savefile"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
)

func (c *cli) exportCommand() *cobra.Command {
	var format, output string
	command := c.command("export [CHAT[@BRANCH]]", "Print a chat as JSON or Markdown, or one or all as training data",
		cobra.MaximumNArgs(1), func(ctx context.Context, a *app.App, args []string) error {
			if format == "" && strings.EqualFold(filepath.Ext(output), ".md") {
				format = "markdown"
			}
			ref := strings.Join(args, "")
			if len(args) > 0 && ref == "" {
				return usagef("CHAT is empty")
			}
			switch format {
			case "sft", "dpo":
				return c.exportTraining(ctx, a, ref, training.Format(format), output)
			case "", "json", "markdown", "md":
				return c.exportChat(ctx, a, ref, format, output)
			}
			return usagef("--format is json, markdown, sft or dpo, not %q", format)
		})
	command.Flags().StringVar(&format, "format", "", "json, the default, with every branch; markdown; or sft or dpo, for training")
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `file`")
	return command
}

func (c *cli) exportChat(ctx context.Context, a *app.App, ref, format, output string) error {
	if ref == "" {
		return usagef("name a CHAT; only --format sft and dpo export them all")
	}
	tree, path, err := loadChat(ctx, a, ref)
	if err != nil {
		return err
	}
	var data []byte
	if format == "" || format == "json" {
		data, err = terminal.Encode(tree.Export(), true)
	} else {
		data = []byte(terminal.Safe(chat.Markdown(tree.Title, path)))
	}
	if err != nil {
		return err
	}
	if output != "" {
		return savefile.Write(output, data)
	}
	_, err = c.Out.Write(data)
	return err
}

func (c *cli) exportTraining(ctx context.Context, a *app.App, ref string, format training.Format, output string) (err error) {
	var examples int
	export := func(out io.Writer) (err error) {
		examples, err = a.ExportTraining(ctx, ref, training.NewWriter(format, func(example any) error {
			line, err := terminal.Encode(example, false)
			if err == nil {
				_, err = out.Write(line)
			}
			return err
		}))
		return err
	}
	if output == "" {
		err = export(c.Out)
	} else {
		err = saveLarge(output, a.Settings.Paths.Data, export)
	}
	switch {
	case err != nil:
	case examples > 0:
		c.Notef("Examples written: %d.", examples)
	case format == training.DPO:
		c.Notef("There is no pair: no task that was edited, rewound or undone is followed by one that ended well.")
	default:
		c.Notef("There is no example: no task without images ended well.")
	}
	return err
}

// saveLarge collects what write gives in a file in dir, so that a failure leaves the file at path as it was.
func saveLarge(path, dir string, write func(io.Writer) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	spool, err := os.CreateTemp(dir, "export-*")
	if err != nil {
		return err
	}
	// Where an open file can be removed, not even a kill leaves this one behind.
	if os.Remove(spool.Name()) != nil {
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	if err := write(spool); err != nil {
		return err
	}
	size, err := spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return savefile.Copy(path, io.NewSectionReader(spool, 0, size))
}
