package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/words"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// runLine runs a shell line that was asked for.
func runLine(ctx context.Context, c *running.Chat, from sender, request protocol.Request) running.Result {
	if err := from.checkShell(ctx, c, request.Text); err != nil {
		return running.Result{Err: err}
	}
	if request.Guessed {
		return runGuessed(ctx, c, request.Text)
	}
	return runShell(ctx, c, request.Text)
}

// runShell runs the person's own command where the agent's run, and lets the model see what it may.
func runShell(ctx context.Context, c *running.Chat, script string) running.Result {
	if strings.TrimSpace(script) == "" {
		return running.Result{Err: errors.New("give the command after the !, as in !ls")}
	}
	if line := words.Split(script); len(line) > 0 && len(line) <= 2 && line[0] == "cd" && !strings.ContainsAny(script, ";&|$`\n") {
		text, err := changeDir(c, strings.Join(line[1:], ""))
		return running.Result{Text: text, Err: err}
	}
	if _, err := os.Stat(c.Dir); err != nil {
		c.Dir = c.Root
		return running.Result{Err: errors.New("the folder that you were in is gone, so the command was not run; you are back in the workspace's root")}
	}
	if err := c.Tools.ClearBytecode(script); err != nil {
		return running.Result{Err: err}
	}
	show := func(tail string) { c.Emit(protocol.Event{Type: protocol.ToolOutput, Text: tail}) }
	result, err := c.Tools.Shell().Run(tool.WithWatcher(ctx, show), script, c.Dir)
	if err != nil {
		return running.Result{Err: err}
	}
	where := ""
	if c.Dir != c.Root {
		where = " in " + relativeDir(c)
	}
	told := c.Tools.MaskByFiles(ctx, result.Text)
	if c.Gate.Policy().Reveals(fromRoot(c, script)) {
		told = "[The output is withheld: the command reads a file that you may not.]"
		c.Notify("The model is not shown this output, because the command reads a denied or guarded file.")
	}
	c.Mention(fmt.Sprintf("The person ran `%s`%s:\n%s", script, where, told))
	if result.IsError {
		err = errors.New("the command failed")
	}
	return running.Result{Text: result.Text, Err: err}
}

// fromRoot spells a line of the person's as the gate takes lines: starting in the workspace's root.
func fromRoot(c *running.Chat, script string) string {
	line := strings.TrimSpace(script)
	below, _ := workspace.Within(c.Root, c.Dir)
	if below == "." || line == "" {
		return line
	}
	return "cd './" + strings.ReplaceAll(filepath.ToSlash(below), "'", `'\''`) + "' && " + line
}

// runGuessed runs a line that was typed without its "!". One that may change something is confirmed
// first and can be undone. In plan mode it goes to the agent, which changes nothing.
func runGuessed(ctx context.Context, c *running.Chat, line string) running.Result {
	input := running.Input{Text: line}
	if shellline.OnlyReads(line) {
		return runShell(ctx, c, line)
	}
	if c.Gate.Policy().Mode == permission.Plan {
		c.Notify("Plan mode is on, so that goes to the agent. To run it as a command, start it with !.")
		return c.Send(ctx, input)
	}
	answer, err := c.Asker.Ask(ctx, ask.Question{
		Text: "Run this as a shell command? Start it with ! not to be asked.", Detail: line, Choices: []ask.Answer{ask.Yes, ask.Send, ask.No},
	})
	switch {
	case err != nil:
		return running.Result{Err: err}
	case answer == ask.Send:
		return c.Send(ctx, input)
	case answer != ask.Yes:
		return running.Result{Err: ask.ErrDeclined}
	}
	var output string
	result := c.Watched(ctx, line, c.EffectsOf(line, c.Dir), func() error {
		ran := runShell(ctx, c, line)
		output = ran.Text
		return ran.Err
	})
	summary := "It changed no file, so there is nothing of it for /undo to take back."
	switch {
	case slices.ContainsFunc(result.Changes, func(change chat.Change) bool { return change.Unrestorable }):
		summary = "/undo cannot take all of it back. " + chat.DescribeChanges(result.Changes)
	case result.CheckpointGap != "":
		summary = ""
	case len(result.Changes) > 0:
		summary = "/undo takes it back. " + chat.DescribeChanges(result.Changes)
	}
	result.Text = strings.TrimRight(strings.TrimRight(output, "\n")+"\n\n"+summary, "\n")
	return result
}

func changeDir(c *running.Chat, name string) (string, error) {
	dir := workspace.Resolve(c.Dir, name)
	if name == "" || name == "~" {
		dir = c.Root
	}
	if _, inside := workspace.Within(c.Root, dir); !inside {
		return "", fmt.Errorf("%s is outside the workspace, which cd does not leave", name)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder %s here", name)
	}
	c.Dir = dir
	return "Your commands now run in " + relativeDir(c) + ".", nil
}

func relativeDir(c *running.Chat) string {
	below, _ := workspace.Within(c.Root, c.Dir)
	return filepath.Join(filepath.Base(c.Root), below)
}
