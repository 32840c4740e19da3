package agent

import (
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// EventType says which of an Event's fields are set.
type EventType = protocol.EventType

// What the loop emits. Only Stored events outlive the process.
const (
	Stored         = protocol.Stored
	TextDelta      = protocol.TextDelta
	ReasoningDelta = protocol.ReasoningDelta
	Retrying       = protocol.Retrying
	WaitChanged    = protocol.WaitChanged
	ToolStarted    = protocol.ToolStarted
	ToolOutput     = protocol.ToolOutput
	ToolEnded      = protocol.ToolEnded
	Notice         = protocol.Noticed
)

// Event is news from a running task.
type Event struct {
	Type   EventType
	Stored *chat.Event
	// Text is a delta, a notice, the title of a started call, or the end of its output.
	Text  string
	Code  protocol.Code
	Call  *model.Call
	Retry *model.Retry
	Wait  *protocol.Wait
	Diffs []protocol.FileDiff
	// Parent marks the events of a subagent, which are in no chat. It is the id of the call that started it.
	Parent string
}

func deltaEvent(delta model.Delta) Event {
	switch {
	case delta.Retry != nil:
		return Event{Type: Retrying, Retry: delta.Retry}
	case delta.Reasoning != "":
		return Event{Type: ReasoningDelta, Text: delta.Reasoning}
	}
	return Event{Type: TextDelta, Text: delta.Text}
}
