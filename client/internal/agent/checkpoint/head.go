package checkpoint

import (
	"context"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// BranchMove is a change of what git has checked out.
type BranchMove struct {
	From, To git.Head
	// Restores says that the branch To does not have its commit yet, and gets it after the switch.
	Restores bool
}

func (a *access) head() git.Head { return git.ReadHead(a.root) }

// EditCheckout is Edit for a change that may also move git's HEAD.
func (t *Task) EditCheckout(ctx context.Context, paths []string, change func() error) error {
	return t.Edit(ctx, paths, func() error {
		was := t.access.head()
		err := change()
		t.record.noteHead(was, t.access.head())
		return err
	})
}

// noteHead adds a move of HEAD to a task's record.
func (r *record) noteHead(was, is git.Head) {
	if r.HeadBefore == r.HeadAfter {
		r.HeadBefore = was
	}
	r.HeadAfter = is
}

func (r *record) switchedBranch() bool {
	return r.HeadBefore.Commit != "" && r.HeadAfter.Commit != "" && r.HeadBefore.Name() != r.HeadAfter.Name()
}

// branchMove returns the switch that goes with an undo or a redo of a whole task, or nil.
func (a *access) branchMove(request Request, task *record) *BranchMove {
	whole := request.Kind == KindUndo || request.Kind == KindRedo
	if !whole || request.Stay || !task.switchedBranch() {
		return nil
	}
	move := &BranchMove{From: a.head(), To: task.HeadAfter}
	if request.Kind == KindUndo {
		move.To = task.HeadBefore
	}
	if move.From.Commit == "" || move.From.Name() == move.To.Name() {
		return nil
	}
	return move
}

// lastingMove returns how a task moved HEAD, unless it did not or HEAD is back.
func (a *access) lastingMove(task *record) *BranchMove {
	if task.HeadAfter.Commit == "" || task.HeadBefore == task.HeadAfter || a.head() == task.HeadBefore {
		return nil
	}
	return &BranchMove{From: task.HeadBefore, To: task.HeadAfter}
}
