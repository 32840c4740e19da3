// Package training writes chats as data for fine-tuning, in OpenAI's two formats of one example a line.
//
// A task ended well if its last message is a whole answer in words, and the person has not undone it,
// nor edited or rewound its request or one before it. Only such tasks are taught, and each only once.
package training

import (
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/chat"
)

// Format is a kind of training data.
type Format string

// The formats.
const (
	// SFT is conversations to imitate.
	SFT Format = "sft"
	// DPO is pairs of a better and a worse reply to one conversation.
	DPO Format = "dpo"
)

// Writer writes the examples of one chat after another.
type Writer struct {
	// Examples counts the lines written.
	Examples int

	format  Format
	emit    func(example any) error
	written map[fingerprint]bool
}

// NewWriter returns a Writer that hands each example to emit, which writes it as a line of JSON.
func NewWriter(format Format, emit func(example any) error) *Writer {
	return &Writer{format: format, emit: emit, written: map[fingerprint]bool{}}
}

// Add writes a chat's examples, or with a branch only those that teach its tasks.
// history says how the tasks of the chat's workspace stand, by their keys.
func (w *Writer) Add(tree chat.Tree, branch []chat.Event, history map[string]checkpoint.State) error {
	onBranch := map[chat.ID]bool{}
	for _, e := range branch {
		onBranch[e.ID] = true
	}
	// Branches share their first tasks, and each is wanted only on the first that has it.
	seen := map[chat.ID]bool{}
	wanted := func(t task) bool {
		if !t.teaches() {
			return false
		}
		end := t.work[len(t.work)-1].ID
		first := !seen[end]
		seen[end] = true
		return first && (branch == nil || onBranch[end])
	}
	branches := branchesOf(tree, history)
	replaced := replacedTasks(branches)
	for _, tasks := range branches {
		var err error
		if w.format == DPO {
			err = w.pairs(tasks, replaced, wanted)
		} else {
			err = w.conversations(tasks, wanted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isNew reports whether this is the first call with that fingerprint.
func (w *Writer) isNew(f fingerprint) bool {
	seen := w.written[f]
	w.written[f] = true
	return !seen
}

func (w *Writer) write(example any) error {
	w.Examples++
	return w.emit(example)
}

// retold returns the events that stand for a branch's task in an example. The work of an undone task is
// gone, as it is from the files. Its request stays unless it was repeated, since the next may say only "try again".
func retold(tasks []task, i int) []chat.Event {
	t := tasks[i]
	switch {
	case t.request.Message == nil:
		return t.work
	case t.state != checkpoint.Undone:
		return slices.Concat([]chat.Event{t.request}, t.work)
	case i+1 < len(tasks) && tasks[i+1].request.Message.Text == t.request.Message.Text:
		return nil
	}
	return []chat.Event{t.request}
}
