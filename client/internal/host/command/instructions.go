package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/host/running"
)

//go:embed init.md
var initPrompt string

func instructionCommands() []Command {
	return []Command{
		{"init", "[FOCUS]", "draft an AGENTS.md for this project", draftInstructions},
		{"remember", "[--me] TEXT", "add a line to the project's instructions, or to your own", remember},
		simple("context", "", "show what fills the model's context", showContext),
	}
}

func draftInstructions(ctx context.Context, c *running.Chat, focus string) running.Result {
	name := "AGENTS.md"
	if existing := filepath.Base(c.InstructionsFile(false)); strings.EqualFold(existing, name) {
		name = existing
	}
	text := strings.TrimSpace("Draft an " + name + " for this project. " + focus)
	return c.Send(ctx, running.Input{Text: text, Context: fmt.Sprintf(strings.TrimSpace(initPrompt), name)})
}

// whatToRemember takes the flag for the person's own instructions off the text.
func whatToRemember(args string) (text string, own bool) {
	if first, rest, _ := strings.Cut(args, " "); first == "--me" || first == "--user" || first == "--global" {
		return strings.TrimSpace(rest), true
	}
	return args, false
}

func remember(ctx context.Context, c *running.Chat, args string) running.Result {
	text, own := whatToRemember(args)
	if text == "" {
		return running.Result{Err: errors.New("say what, as in /remember Run the tests with make test; with --me it holds in every project")}
	}
	return c.Remember(ctx, text, own)
}

func showContext(ctx context.Context, c *running.Chat, _ string) (string, error) {
	shares, err := c.Shares(ctx)
	if err != nil {
		return "", err
	}
	var lines []string
	total, status := 0, c.Status()
	for _, share := range shares {
		if share.Tokens > 0 {
			lines = append(lines, fmt.Sprintf("%8d  %s", share.Tokens, share.Name))
		}
		total += share.Tokens
	}
	head := fmt.Sprintf("The context has about %d tokens", total)
	if status.Window > 0 {
		head += fmt.Sprintf(" of %d (%d%%)", status.Window, 100*total/status.Window)
	}
	if status.Used > 0 {
		lines = append(lines, fmt.Sprintf("These are estimates. By the last request's count, it has %d.", status.Used))
	}
	return head + ":\n" + strings.Join(lines, "\n"), nil
}
