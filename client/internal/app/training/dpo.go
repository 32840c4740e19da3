package training

import (
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/chat"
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
func (w *Writer) writePair(history []chat.Event, better, worse task) error {
	preferred, whole := better.firstTry()
	rejected, _ := worse.firstTry()
	var p pair
	p.Preferred, p.NonPreferred = messagesOf(preferred), untilLastAnswer(messagesOf(rejected))
	if !whole || len(p.NonPreferred) == 0 || fingerprintOf(preferred...) == fingerprintOf(rejected...) {
		return nil
	}
	if !w.isNew(fingerprintOf(slices.Concat([]chat.Event{better.request}, preferred, rejected)...)) {
		return nil
	}
	p.Input.Messages = messagesOf(slices.Concat(history, []chat.Event{better.request}))
	return w.write(p)
}
