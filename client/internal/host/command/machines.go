package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/shared/protocol"
)

// machineCommands involve other machines.
func machineCommands() []Command {
	return []Command{
		simple("save", "", "sync now", save),
		plain("handoff", "add unpushed work to the chat, for another machine", (*running.Chat).Handoff),
		plain("apply", "apply the work that was handed over in this chat", (*running.Chat).Apply),
		simple("ssh", "[TARGET|off]", "link to another machine, for the remote_shell tool", link),
	}
}

func save(ctx context.Context, c *running.Chat, _ string) (string, error) {
	syncer := c.Syncer()
	if syncer == nil {
		return "Chats are saved on this machine as they happen. Sync is off; `agent-code sync on` turns it on.", nil
	}
	outcome, err := syncer.SyncAsking(ctx, c.Asker)
	if err != nil {
		return "The chat is saved on this machine.", err
	}
	for _, warning := range slices.Concat(outcome.Warnings(), outcome.Kept, outcome.Reminders()) {
		c.Notify(warning)
	}
	if problems := outcome.Problems; problems != nil {
		c.Emit(protocol.Event{Type: protocol.Noticed, Code: protocol.CodeOf(problems), Text: problems.Error()})
	}
	return strings.Join(slices.Concat(outcome.Skills, outcome.Sent, []string{"Sync: " + outcome.State.String() + "."}), "\n"), nil
}

func link(ctx context.Context, c *running.Chat, target string) (string, error) {
	// A machine that was named on the command line is not linked until it is needed.
	switch target = cmp.Or(target, c.SSH); {
	case strings.EqualFold(target, "off"):
		c.Unlink()
	case target != "":
		if err := c.Link(ctx, target); err != nil {
			return "", err
		}
	}
	if c.Tools.Linked() == "" {
		return "No machine is linked. Link one with /ssh user@host.", nil
	}
	return "Linked to " + c.Tools.Linked() + ". /ssh off ends the link.", nil
}
