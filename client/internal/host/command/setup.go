package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/shared/protocol"
)

func setupCommands() []Command {
	return []Command{
		simple("model", "[ID]", "list the models, or change to one for this chat", chooseModel),
		simple("skills", "", "list the skills and their commands", listSkills),
		simple("reload", "", "read the skills, instructions and settings again", reload),
		simple("help", "[NAME]", "list the commands, or show a skill's page or a command's text", help),
	}
}

func chooseModel(ctx context.Context, c *running.Chat, id string) (string, error) {
	if id != "" {
		return "The model is " + id + ".", c.SetModel(id)
	}
	provider, target, err := c.Endpoint(ctx)
	if err != nil {
		return "", err
	}
	models, err := provider.Models(ctx)
	if err != nil {
		text := "The endpoint's models cannot be listed: " + err.Error()
		c.Emit(protocol.Event{Type: protocol.Noticed, Code: protocol.CodeOf(err), Text: text})
	}
	return strings.Join(append([]string{fmt.Sprintf("The model is %q, at %s.", target.Model, target.BaseURL)}, models...), "\n  "), nil
}

func reload(ctx context.Context, c *running.Chat, _ string) (string, error) {
	if err := c.Reload(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("Reloaded. There are %d skills.", len(c.Tools.Skills().Folders())), nil
}

func help(_ context.Context, c *running.Chat, name string) (string, error) {
	if command, found := findWritten(c, strings.ToLower(strings.TrimPrefix(name, "/"))); found {
		return c.Tools.CommandPage(command)
	}
	if name != "" {
		_, info, err := c.Tools.Skills().Lookup(strings.TrimPrefix(name, "/"))
		if err != nil {
			return "", fmt.Errorf("no skill is called %q; /skills lists them", name)
		}
		return strings.TrimSpace(info.Description + "\n\n" + strings.TrimSpace(info.Body)), nil
	}
	var lines []string
	commands := append(Named(c), listWritten(c)...)
	for _, command := range append(commands, protocol.Command{Name: "SKILL", Args: "[TASK]", Help: "start a task with that skill loaded"}) {
		lines = append(lines, fmt.Sprintf("%-24s %s", "/"+command.Name+" "+command.Args, command.Help))
	}
	return strings.Join(append(lines, fmt.Sprintf("%-24s %s", "!COMMAND", "run a command in the workspace")), "\n"), nil
}
