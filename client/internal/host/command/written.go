package command

import (
	"cmp"
	"context"
	"strings"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/definition"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/shared/protocol"
)

// BuiltinNames lists the commands that nothing can replace, with those that front ends keep to themselves.
func BuiltinNames() []string {
	names := []string{"exit", "quit"}
	for _, command := range builtin() {
		names = append(names, command.Name)
	}
	return names
}

// findWritten looks among the commands that are files. A name that is a skill's stays the skill's.
func findWritten(c *running.Chat, name string) (definition.Command, bool) {
	if c.Tools.CommandOwner(BuiltinNames())(name) != "" {
		return definition.Command{}, false
	}
	return definition.FindCommand(c.Tools.Commands(BuiltinNames()), name)
}

func listWritten(c *running.Chat) (all []protocol.Command) {
	for _, command := range c.Tools.Commands(BuiltinNames()) {
		all = append(all, protocol.Command{Name: command.Listed, Args: command.Hint(), Help: command.Description(100), Task: true})
	}
	return all
}

// runWritten starts a task with a command's text. That grants nothing, so anyone who may send a message may send it.
func runWritten(ctx context.Context, c *running.Chat, command definition.Command, request protocol.Request) running.Result {
	text, err := c.Tools.FillCommand(command, strings.TrimSpace(request.Text))
	if err != nil {
		return running.Result{Err: err}
	}
	return c.Send(ctx, running.Input{
		Text: typedLine(request), Images: request.Images,
		Context: "The person's command stands for this request:\n" + text,
		Written: text, Lasting: chat.Lasting{Name: command.Path, ForTask: true},
	})
}

// typedLine is a slash command as the person's message. An editor adds what is attached to its
// arguments, and not to its line.
func typedLine(request protocol.Request) string {
	arguments := strings.TrimSpace(request.Text)
	if strings.Contains(request.Line, arguments) {
		return cmp.Or(request.Line, "/"+request.Name)
	}
	return "/" + request.Name + " " + arguments
}
