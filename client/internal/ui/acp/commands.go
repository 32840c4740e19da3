package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-code/agent-code/shared/protocol"
)

// leftOut reports whether a command leads to another chat or clears the screen. An editor does both its own way.
func leftOut(name string) bool {
	return slices.Contains([]string{"clear", "reset", "new", "fork", "resume"}, name)
}

func commandsUpdate(commands []protocol.Command) sdk.SessionUpdate {
	available := []sdk.AvailableCommand{}
	for _, command := range commands {
		if leftOut(command.Name) {
			continue
		}
		offered := sdk.AvailableCommand{Name: command.Name, Description: command.Help}
		if command.Args != "" {
			offered.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: command.Args}}
		}
		available = append(available, offered)
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: available}}
}

// startsTask reports whether a command hands its arguments to the model: /plan TASK, a skill or a command file.
func startsTask(request protocol.Request, commands []protocol.Command) bool {
	if request.Name == "plan" || request.Name == "init" {
		return request.Text != ""
	}
	at := slices.IndexFunc(commands, func(command protocol.Command) bool { return command.Name == request.Name })
	return at >= 0 && commands[at].Task
}

func (s *session) setCommands(commands []protocol.Command) {
	same := func(a, b protocol.Command) bool { return a.Name == b.Name && a.Args == b.Args && a.Help == b.Help }
	if !slices.EqualFunc(commands, s.commands, same) {
		s.thread.add(commandsUpdate(commands))
	}
	s.commands = commands
}
