package training

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/secret"
)

// task is a message of the person's, and all that came of it on one branch.
type task struct {
	// request is the zero Event for what a chat has before its first one.
	request chat.Event
	work    []chat.Event
	// state is how its changes to files stand. It is empty if it made none, or nobody knows.
	state checkpoint.State
	// withdrawn says that the person has edited or rewound its request, or one before it.
	withdrawn bool
}

// branchesOf divides each branch of a chat into tasks, the default branch first. Their events are masked.
func branchesOf(tree chat.Tree, history map[string]checkpoint.State) (branches [][]task) {
	states := map[string]checkpoint.State{}
	// restarts has, for each event, the highest clock of a request or a rewind that follows it.
	restarts := map[chat.ID]int64{}
	tree.Events = slices.Clone(tree.Events)
	for i, e := range tree.Events {
		tree.Events[i] = e.MaskedBy(mask)
		for key, state := range e.Undos {
			states[key] = checkpoint.State(state)
		}
		if e.Kind == chat.Rewind || isRequest(e) {
			restarts[e.Parent] = e.Clock
		}
	}
	maps.Copy(states, history)
	for _, leaf := range tree.Leaves() {
		path, _ := tree.Path(string(leaf.ID)) // A leaf's whole id names one.
		branches = append(branches, divide(path, states, restarts))
	}
	return branches
}

func isRequest(e chat.Event) bool { return e.Kind == chat.User && !e.Steers }

// divide goes as far as the branch has arrived by sync.
func divide(path []chat.Event, states map[string]checkpoint.State, restarts map[chat.ID]int64) []task {
	tasks := []task{{}}
	for i, e := range path {
		if chat.MissingBefore(path, i) {
			break
		}
		last := &tasks[len(tasks)-1]
		if isRequest(e) {
			// A branch that went on beside another, or after it, was not given up for it.
			replaced := restarts[e.Parent] > path[len(path)-1].Clock
			tasks = append(tasks, task{request: e, withdrawn: last.withdrawn || replaced})
			continue
		}
		last.work = append(last.work, e)
		if state := states[e.Checkpoint]; e.Checkpoint != "" && wasTakenBack(state) {
			last.state = state
		}
	}
	return tasks
}

// wasTakenBack reports whether the person wanted a task undone, however much of it could be.
func wasTakenBack(state checkpoint.State) bool {
	return state == checkpoint.Undone || state == checkpoint.PartlyUndone || state == checkpoint.PassedOver
}

// endedWell reports whether the model gave a whole answer, and the person let it stand.
func (t task) endedWell() bool {
	if t.request.Message == nil || t.withdrawn || wasTakenBack(t.state) {
		return false
	}
	for _, e := range slices.Backward(t.work) {
		if e.Message != nil {
			isAnswer := e.Kind == chat.Assistant && len(e.Message.Calls) == 0
			return isAnswer && !e.Stopped && strings.TrimSpace(e.Message.Text) != ""
		}
	}
	return false
}

// teaches is false for a task with an image: none is exported, and a model
// must not learn to describe what it cannot see.
func (t task) teaches() bool {
	hasImage := func(e chat.Event) bool { return e.Message != nil && len(e.Message.Images) > 0 }
	return t.endedWell() && !hasImage(t.request) && !slices.ContainsFunc(t.work, hasImage)
}

// firstTry is the work up to the person's next word, or a compaction. whole says that there is no
// more, and that it was never stopped.
func (t task) firstTry() (work []chat.Event, whole bool) {
	end := slices.IndexFunc(t.work, func(e chat.Event) bool { return e.Kind == chat.User || e.Kind == chat.Compaction })
	if end < 0 {
		end = len(t.work)
	}
	stopped := slices.ContainsFunc(t.work, func(e chat.Event) bool { return e.Stopped })
	goesOn := slices.ContainsFunc(t.work[end:], func(e chat.Event) bool { return e.Message != nil })
	return t.work[:end], !stopped && !goesOn
}

type fingerprint [sha256.Size]byte

// fingerprintOf is the same for the same words and calls, as in a chat and its fork.
func fingerprintOf(events ...chat.Event) fingerprint {
	sum := sha256.New()
	for _, e := range events {
		if e.Message == nil {
			continue
		}
		fmt.Fprintln(sum, e.Kind, len(e.Message.Text), e.Message.Text)
		for _, call := range e.Message.Calls {
			fmt.Fprintln(sum, call.Name, len(call.Arguments), call.Arguments)
		}
	}
	return fingerprint(sum.Sum(nil))
}

func (t task) fingerprint() fingerprint {
	return fingerprintOf(slices.Concat([]chat.Event{t.request}, t.work)...)
}

// mask hides more than a model is kept from seeing, because training data is made to be passed on.
func mask(text string) string { return secret.MaskPasswords(text, "[masked password]") }
