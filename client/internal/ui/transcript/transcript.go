// Package transcript folds a chat's events into rows, for the terminal and the window alike.
//
// Within an epoch a row keeps its index, and rows are only added or changed. So a front end
// can hold its place by index, and redraw just the rows whose revision has moved.
package transcript

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Transcript is not safe for concurrent use. The zero value is empty.
type Transcript struct {
	Rows []Row
	Plan []Step
	// Epoch moves when the rows are replaced, and Revision at every change.
	Epoch, Revision int

	// open has the rows that a later event completes: by kind, and the calls by their ids.
	open  map[Kind]int
	calls map[callKey]int
	// answered says that the running work has stored an answer, which its result repeats.
	answered bool
}

// Add appends a row, and returns its index.
func (t *Transcript) Add(row Row) int {
	t.Revision++
	row.Revision = t.Revision
	t.Rows = append(t.Rows, row)
	return len(t.Rows) - 1
}

func (t *Transcript) change(index int) *Row {
	t.Revision++
	t.Rows[index].Revision = t.Revision
	return &t.Rows[index]
}

// opened returns the open row of that kind, to be changed, and adds one if there is none.
func (t *Transcript) opened(kind Kind) *Row {
	if t.open == nil {
		t.open = map[Kind]int{}
	}
	if _, is := t.open[kind]; !is {
		t.open[kind] = t.Add(Row{Kind: kind})
	}
	return t.change(t.open[kind])
}

// complete gives the open row of that kind its final text.
func (t *Transcript) complete(kind Kind, text string) {
	if _, is := t.open[kind]; strings.TrimSpace(text) != "" {
		t.opened(kind).Text = text
	} else if is {
		row := t.opened(kind)
		row.Kind, row.Text = Void, ""
	}
	delete(t.open, kind)
}

// echo shows what the person typed, which a command never stores and a task does only later.
func (t *Transcript) echo(text string, images []protocol.Image) {
	row := t.opened(Said)
	row.Text, row.Images = text, images
}

// Apply folds one event in.
func (t *Transcript) Apply(e protocol.Event) {
	switch e.Type {
	case protocol.Snapshotted:
		t.Show(e.Snapshot)
	case protocol.Started:
		if request := e.Request; request.Typed() != "" || len(request.Images) > 0 {
			t.echo(request.Typed(), request.Images)
		}
	case protocol.TextDelta:
		t.opened(Answer).Text += e.Text
	case protocol.ReasoningDelta:
		t.opened(Thinking).Text += e.Text
	case protocol.Retrying:
		t.complete(Thinking, "")
		t.complete(Answer, "")
		t.Add(Row{Kind: Notice, Text: fmt.Sprintf("%s; trying again in %s", e.Retry.Reason, e.Retry.Wait.Round(100*time.Millisecond))})
	case protocol.ToolStarted:
		t.started(e)
	case protocol.ToolOutput:
		t.printed(e)
	case protocol.ToolEnded:
		t.ended(e)
	case protocol.Stored:
		t.stored(*e.Entry)
	case protocol.Noticed:
		t.Add(Row{Kind: Notice, Text: remedy.Interactive.Add(e.Code, e.Text)})
	case protocol.Printed:
		t.print(e.Text)
	case protocol.Finished:
		if !e.Result.Unstarted {
			t.finished(*e.Result)
		}
	}
}

// Show replaces the rows with those of a chat as it stands.
func (t *Transcript) Show(snapshot *protocol.Snapshot) {
	*t = Transcript{Epoch: t.Epoch + 1, Revision: t.Revision + 1, Rows: make([]Row, 0, len(snapshot.History))}
	for _, entry := range snapshot.History {
		t.stored(entry)
	}
	taskGoesOn := snapshot.Running != nil && (len(snapshot.Live) == 0 || snapshot.Live[0].Type != protocol.Started)
	if !taskGoesOn {
		t.closeAll()
	}
	for _, e := range snapshot.Live {
		t.Apply(e)
	}
	if snapshot.Last != nil {
		t.showFailure(snapshot.Last.Error)
	}
}

// Clear removes the rows, and keeps the plan.
func (t *Transcript) Clear() {
	*t = Transcript{Epoch: t.Epoch + 1, Revision: t.Revision + 1, Plan: t.Plan, answered: t.answered}
}

func (t *Transcript) closeAll() {
	t.cutCalls()
	t.open, t.answered = nil, false
}

func (t *Transcript) stored(e protocol.Entry) {
	switch e.Kind {
	case protocol.UserEntry:
		t.cutCalls()
		t.echo(e.Text, e.Images)
		t.opened(Said).Event = e.ID
		delete(t.open, Said)
		t.answered = false
		if !slices.ContainsFunc(t.Plan, func(step Step) bool { return !step.Done }) {
			t.Plan = nil
		}
	case protocol.AssistantEntry:
		t.cutCalls()
		t.complete(Thinking, e.Reasoning)
		t.complete(Answer, e.Text)
		t.answered = t.answered || e.Text != ""
		for _, call := range e.Calls {
			t.addCall(callKey{id: call.ID}, Row{Kind: Call, Tool: call.Name, Arguments: call.Arguments, Progress: Waiting})
		}
	case protocol.ToolEntry:
		t.result(e)
	case protocol.TaskEntry:
		if len(e.Changes) > 0 {
			t.Add(Row{Kind: Changes, Changes: e.Changes, Checkpoint: e.Checkpoint})
		}
	case protocol.CompactionEntry:
		t.Add(Row{Kind: Notice, Text: "From here on, the model sees a summary of what came before."})
	case protocol.HandoffEntry, protocol.RewindEntry:
		t.Add(Row{Kind: Notice, Text: e.Text})
	}
}

func (t *Transcript) print(line string) {
	if last := len(t.Rows) - 1; last >= 0 && t.Rows[last].Kind == Output && len(t.Rows[last].Text) < 4<<10 {
		t.change(last).Text += "\n" + line
		return
	}
	t.Add(Row{Kind: Output, Text: line})
}

func (t *Transcript) finished(result protocol.Result) {
	if result.Text != "" && (result.Turns == 0 || !t.answered) {
		t.complete(Output, strings.TrimRight(result.Text, "\n"))
	}
	t.closeAll()
	t.showFailure(result.Error)
}

func (t *Transcript) showFailure(failure *protocol.Error) {
	switch {
	case failure == nil:
	case failure.Code == protocol.CodeStopped:
		t.Add(Row{Kind: Notice, Text: "Stopped" + strings.TrimPrefix(failure.Message, "stopped") + "."})
	case failure.Code == protocol.CodeDeclined:
		t.Add(Row{Kind: Notice, Text: "Cancelled; nothing was changed."})
	default:
		t.Add(Row{Kind: Failure, Text: remedy.Interactive.Explain(failure)})
	}
}

// LastAnswer is the model's, as Markdown.
func (t *Transcript) LastAnswer() string {
	for _, row := range slices.Backward(t.Rows) {
		if row.Kind == Answer {
			return row.Text
		}
	}
	return ""
}
