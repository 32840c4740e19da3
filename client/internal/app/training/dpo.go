package training

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
)

type pair struct {
	Input struct {
		Messages []message `json:"messages"`
	} `json:"input"`
	Preferred    []message `json:"preferred_output"`
	NonPreferred []message `json:"non_preferred_output"`
}

// replacedTasks lists the tasks whose own request was edited or rewound, by the event before that request.
func replacedTasks(branches [][]task) map[chat.ID][]task {
	replaced := map[chat.ID][]task{}
	for _, tasks := range branches {
		if at := slices.IndexFunc(tasks, func(t task) bool { return t.withdrawn }); at >= 0 {
			parent := tasks[at].request.Parent
			replaced[parent] = append(replaced[parent], tasks[at])
		}
	}
	return replaced
}

// rivals returns the tasks that the person gave up for a branch's task.
func rivals(tasks []task, i int, replaced map[chat.ID][]task) (given []task) {
	for ; i > 0; i-- {
		given = append(given, replaced[tasks[i].request.Parent]...)
		for _, e := range slices.Backward(tasks[i-1].work) {
			if e.Kind != chat.Rewind {
				break
			}
			given = append(given, replaced[e.Parent]...)
		}
		if tasks[i-1].state != checkpoint.Undone {
			break
		}
		given = append(given, tasks[i-1])
	}
	return given
}

// pairs writes one for each task of a branch and each that was given up for it.
func (w *Writer) pairs(tasks []task, replaced map[chat.ID][]task, wanted func(task) bool) error {
	var history []chat.Event
	for i, t := range tasks {
		if wanted(t) {
			for _, rival := range rivals(tasks, i, replaced) {
				if err := w.writePair(history, t, rival); err != nil {
					return err
				}
			}
		}
		history = append(history, retold(tasks, i)...)
	}
	return nil
}

// writePair puts both replies after the better one's request. That is what the person meant,
// while the better reply may be wrong for the request that they took back.
//
// Trainers take one message a side. So the pair is the first step at which the two tasks part,
// and the better one's steps before that join the input.
func (w *Writer) writePair(history []chat.Event, better, worse task) error {
	preferred, whole := better.firstTry()
	rejected, _ := worse.firstTry()
	good, bad := messagesOf(preferred), messagesOf(rejected)
	at := parting(good, bad)
	if !whole || at < 0 || good[at].Role != model.Assistant || bad[at].Role != model.Assistant {
		return nil
	}
	wrongStep := chat.Said(model.Message{Text: bad[at].step()})
	if !w.isNew(fingerprintOf(slices.Concat([]chat.Event{better.request, wrongStep}, preferred)...)) {
		return nil
	}
	p := pair{Preferred: good[at : at+1], NonPreferred: bad[at : at+1]}
	p.Input.Messages = append(messagesOf(slices.Concat(history, []chat.Event{better.request})), good[:at]...)
	return w.write(p)
}

// parting returns the index of the first two messages that are different steps, or -1.
func parting(a, b []message) int {
	for i := range min(len(a), len(b)) {
		if a[i].step() != b[i].step() {
			return i
		}
	}
	return -1
}

// step is the same for messages that do the same: results, the same calls whatever the words beside them,
// or the same answer.
func (m message) step() string {
	switch {
	case m.Role == model.Tool:
		return ""
	case len(m.ToolCalls) == 0:
		return m.Content
	}
	var calls strings.Builder
	for _, call := range m.ToolCalls {
		fmt.Fprintln(&calls, call.Function.Name, call.Function.Arguments)
	}
	return calls.String()
}
