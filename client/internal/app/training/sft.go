package training

import (
	"slices"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
)

// conversation is an example in the making: what the model saw between two compactions.
type conversation struct {
	messages []message
	// taught is how many of the messages lead up to the last answer that is to be learned.
	taught int
}

// add appends events, none of which is a compaction.
func (c *conversation) add(events []chat.Event, teach bool) {
	// A task that was stopped and continued has the start of an answer in it.
	cutShort := map[string]bool{}
	for _, e := range events {
		if e.Stopped && e.Message != nil {
			cutShort[e.Message.Text] = true
		}
	}
	messages := messagesOf(events)
	for i, m := range messages {
		objectedTo := i+1 < len(messages) && messages[i+1].Role == system
		switch {
		case m.Role != model.Assistant:
		case teach && !cutShort[m.Content] && !objectedTo:
			c.taught = len(c.messages) + 1
		default:
			m.Weight = new(0)
		}
		c.messages = append(c.messages, m)
	}
}

// conversations writes a branch as one example, and starts another at each compaction.
// An example for each task would repeat all the tasks before it.
func (w *Writer) conversations(tasks []task, wanted func(task) bool) error {
	taught := make([]bool, len(tasks))
	for i, t := range tasks {
		taught[i] = wanted(t) && w.isNew(t.fingerprint())
	}
	if !slices.Contains(taught, true) {
		return nil
	}
	var c conversation
	var history []chat.Event
	for i, teach := range taught {
		events := retold(tasks, i)
		for {
			end := slices.IndexFunc(events, func(e chat.Event) bool { return e.Kind == chat.Compaction })
			if end < 0 {
				break
			}
			c.add(events[:end], teach)
			if err := w.writeConversation(c); err != nil {
				return err
			}
			history, events = compacted(append(history, events[:end+1]...)), events[end+1:]
			c = conversation{}
			c.add(history, false)
		}
		c.add(events, teach)
		history = append(history, events...)
	}
	return w.writeConversation(c)
}

func (w *Writer) writeConversation(c conversation) error {
	if c.taught == 0 {
		return nil
	}
	return w.write(struct {
		Messages []message `json:"messages"`
	}{c.messages[:c.taught]})
}
