package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Kind says what a row shows.
type Kind string

// The kinds of row. Only an Answer is Markdown.
const (
	Said     Kind = "said"
	Answer   Kind = "answer"
	Thinking Kind = "thinking"
	Call     Kind = "call"
	Changes  Kind = "changes"
	Output   Kind = "output"
	Notice   Kind = "notice"
	Failure  Kind = "failure"
	// Void is a row that turned out to hold nothing. It stays, so that no other row moves.
	Void Kind = "void"
)

// Progress is how far a call has come.
type Progress string

// A call is Waiting for its turn or its approval, and Cut if it never got a result.
const (
	Waiting Progress = "waiting"
	Running Progress = "running"
	Done    Progress = "done"
	Failed  Progress = "failed"
	Cut     Progress = "stopped"
)

// Row is one thing to show.
type Row struct {
	Kind Kind
	// Text is a call's result.
	Text   string
	Images []model.Image
	// Event is set on a stored message of the person's, which can be edited.
	Event string
	// Changes are a task's, and Checkpoint names that for a review. Chats of version 0.1 have none.
	Changes    []chat.Change
	Checkpoint string

	Tool, Arguments string
	Progress        Progress
	Subagent        bool
	// Tail is the end of what a running call has printed, and Diffs what a finished one has changed.
	Tail    string
	Diffs   []protocol.FileDiff
	title   string
	started time.Time
	elapsed time.Duration

	// Revision is the transcript's when the row last changed.
	Revision int
}

// Title says what a call acts on. A stored call has only its diffs and its arguments to tell that from.
func (r Row) Title() string {
	var paths []string
	for _, file := range r.Diffs {
		paths = append(paths, file.Path)
	}
	title := cmp.Or(r.title, strings.Join(paths, ", "))
	if title == "" {
		// The calls of an imported chat have cmd and file_path.
		keys := []string{"command", "cmd", "pattern", "path", "file_path", "url", "name", "query", "action", "prompt"}
		for _, value := range gjson.GetMany(r.Arguments, keys...) {
			if title == "" && value.Type == gjson.String {
				title = value.Str
			}
		}
	}
	return chat.OneLine(title, 200)
}

// Outcome sums a call's result up.
func (r Row) Outcome() string {
	text := strings.TrimSpace(r.Text)
	switch lines := strings.Count(text, "\n") + 1; {
	case r.Progress == Failed && strings.HasPrefix(text, "Error: "):
		first, _, _ := strings.Cut(text[len("Error: "):], "\n")
		return chat.OneLine(first, 120)
	case r.Progress == Failed:
		// A command's output ends in why it failed.
		return strings.Trim(chat.OneLine(text[strings.LastIndex(text, "\n")+1:], 120), "[]")
	case r.Progress == Running && r.elapsed > 0:
		return fmt.Sprint(Running, " ", r.elapsed)
	case r.Progress != Done:
		return string(r.Progress)
	case len(r.Images) > 0:
		return Count(len(r.Images), "image")
	case lines > 1:
		return Count(lines, "line")
	}
	return chat.OneLine(text, 60)
}

// Input lays a call's arguments out for reading.
func (r Row) Input() string {
	arguments := gjson.Parse(r.Arguments)
	if !gjson.Valid(r.Arguments) || !arguments.IsObject() {
		return r.Arguments
	}
	var lines []string
	for name, value := range arguments.ForEach {
		text := strings.TrimRight(value.String(), "\n")
		if strings.Contains(text, "\n") {
			text = strings.ReplaceAll("\n"+text, "\n", "\n  ")
		}
		lines = append(lines, name.Str+": "+text)
	}
	return strings.Join(lines, "\n")
}

// Count words a number of things.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Step is one item of the task's plan.
type Step struct {
	Text         string
	Done, Active bool
}

func parsePlan(text string) (steps []Step) {
	for line := range strings.Lines(text) {
		if mark, text, found := strings.Cut(strings.TrimRight(line, "\n"), "] "); found && len(mark) == 2 {
			steps = append(steps, Step{text, mark == "[x", mark == "[>"})
		}
	}
	return steps
}
