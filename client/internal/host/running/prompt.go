package running

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/shared/scan"
)

//go:embed system.md
var basePrompt string

const (
	planNote    = "Plan mode is on: you can read and search, and change nothing. Find out what is needed and answer with a plan."
	planOffNote = "Plan mode is off."
	stoppedNote = "The person stopped your last answer at the point where it ends."

	importedNote = "The chat so far ran in %s, with its tools. Call only those that you are offered now."
)

// systemPrompt holds what rarely changes, with the least stable last.
func (c *Chat) systemPrompt(tools *toolset.Toolbox) string {
	parts := []string{strings.TrimSpace(basePrompt), tools.Prompt()}
	for _, file := range instructions(c.Root, c.Settings.Paths.Config, c.Gate.Policy().Readable, c.Notify) {
		parts = append(parts, fmt.Sprintf("Instructions from %s:\n%s", file.path, file.text))
	}
	parts = append(parts, c.Tools.Where()+" Today is "+time.Now().Format(time.DateOnly)+".")
	return strings.Join(parts, "\n\n")
}

// contextFor returns what has changed since the model was last told. It goes with the new
// message and not in the system prompt, so that the requests before stay a prefix of the next.
func (c *Chat) contextFor(ctx context.Context, extra string) string {
	var notes []string
	if c.planning() {
		notes = append(notes, planNote)
	} else if c.toldOfPlanning() {
		notes = append(notes, planOffNote)
	}
	if last := lastMessage(c.branch.History()); last.Stopped {
		notes = append(notes, stoppedNote)
	}
	if asked := c.Messages(); len(asked) > 0 && asked[len(asked)-1].From != "" {
		notes = append(notes, fmt.Sprintf(importedNote, asked[len(asked)-1].From))
	}
	notes, c.mentions = slices.Concat(notes, c.stepsTaken(ctx), c.mentions), nil
	if extra != "" {
		notes = append(notes, extra)
	}
	if status := c.Tools.Git().Status(ctx); status != "" {
		told := c.lastGitStatus()
		if !strings.HasSuffix(told, chat.GitHeading+status) {
			notes = append(notes, chat.GitHeading+status)
		}
	}
	return strings.Join(notes, "\n\n")
}

// Mention tells the model, with the next message, of something that happened between tasks.
func (c *Chat) Mention(text string) {
	const maxMentions = 10
	c.mentions = append(c.mentions[max(len(c.mentions)-maxMentions+1, 0):], scan.Mask(text))
}

// lastGitStatus returns the context of the newest message that had one, since the last compaction.
func (c *Chat) lastGitStatus() string {
	for _, e := range slices.Backward(c.branch.History()) {
		if e.Kind == chat.Compaction {
			break
		}
		if e.Kind == chat.User && strings.Contains(e.Context, chat.GitHeading) {
			return e.Context
		}
	}
	return ""
}

func (c *Chat) planning() bool { return c.Gate.Policy().Mode == permission.Plan }

// toldOfPlanning reports whether the model takes plan mode to be on.
func (c *Chat) toldOfPlanning() bool {
	for _, e := range slices.Backward(c.branch.History()) {
		if e.Kind == chat.User || e.Kind == chat.ToolResult && e.Context != "" {
			return strings.HasPrefix(e.Context, planNote)
		}
	}
	return false
}

// newsOfPlanning tells the model that plan mode was switched in the middle of its task, if it was.
func (c *Chat) newsOfPlanning() string {
	switch planning := c.planning(); {
	case planning == c.toldOfPlanning():
		return ""
	case planning:
		return planNote
	}
	return planOffNote
}

// Project is the name by which this workspace's chats are found on any machine.
func (c *Chat) Project(ctx context.Context) string {
	if c.project == "" {
		c.project = c.Tools.Git().Identity(ctx)
	}
	return c.project
}
