package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Apply carries a request out, or changes nothing and returns *Concerns. If the same request was
// cut short, it finishes that instead. An error about some files comes with the outcome for the rest.
func (s *Store) Apply(ctx context.Context, request Request) (outcome Outcome, err error) {
	err = s.withHistory(ctx, func(a *access, h history) error {
		outcome, err = a.finishInterrupted(ctx, h)
		if err == nil && !request.repeats(outcome.Step) {
			outcome, err = a.apply(ctx, h, request)
		}
		return err
	})
	return outcome, err
}

// repeats reports whether a request asks for what a step has just done.
func (r Request) repeats(step Step) bool {
	return r.Kind == step.Kind && (r.ID == 0 || r.ID == step.Task)
}

func (a *access) apply(ctx context.Context, h history, request Request) (Outcome, error) {
	subject, err := h.subject(request)
	if err != nil {
		return Outcome{}, err
	}
	steps := h.about(subject)
	if err := a.loadTrees(append(steps, subject)...); err != nil {
		return Outcome{}, err
	}
	if err := a.refusal(h, request, subject); err != nil {
		return Outcome{}, err
	}
	p, err := a.planFor(ctx, request, subject, steps)
	if err != nil {
		return Outcome{}, err
	}
	move := a.branchMove(request, subject)
	a.fitBranch(p, request, subject, move)
	if err := a.checkPlan(h, request, subject, p, move); err != nil {
		return Outcome{}, err
	}
	if move != nil {
		if err := a.repairMain(p); err != nil {
			return Outcome{}, err
		}
		if err := request.Switch(ctx, *move); err != nil {
			return Outcome{}, err
		}
		p.switched = true
	}
	r := p.record(request, subject)
	// The record comes first, so that whatever is displaced can be had back after a crash.
	if err := a.save(r); err != nil {
		return Outcome{}, fmt.Errorf("record the %s: %w; no file was changed", r.Kind, err)
	}
	outcome, err := a.carryOut(ctx, p, r, h)
	outcome.Switched = move
	if request.Kind == KindUndo {
		outcome.Gap = subject.gap()
	}
	if request.Kind.Back() && move == nil {
		outcome.Commits = a.lastingMove(subject)
	}
	return outcome, err
}

// refusal says why a request cannot be about this record, if it cannot. It needs the record's trees.
func (a *access) refusal(h history, request Request, subject *record) error {
	state := h.stateOf(subject)
	nothingRecorded := state == Undone || len(subject.before) == 0
	switch {
	case a.unended[subject.number] != nil:
		return fmt.Errorf("the record of task %d cannot be completed: %w", subject.number, a.unended[subject.number])
	case subject.Phase == begun:
		return fmt.Errorf("task %d has not ended; stop it or wait for it, and try again", subject.number)
	case request.Kind == KindUndo && subject.Unrecorded != "" && nothingRecorded:
		return &UnrecordedError{h.step(subject)}
	case request.Kind == KindRedo && state == Standing:
		return fmt.Errorf("task %d is not undone, so there is nothing to redo", subject.number)
	}
	return nil
}

// planFor plans a request without the paths that the person has declined, and those that are blocked.
func (a *access) planFor(ctx context.Context, request Request, subject *record, steps history) (*plan, error) {
	c, err := courseOf(request, subject, steps)
	if err != nil {
		return nil, err
	}
	declined := pathSet{}
	for name, goAhead := range request.Answers {
		if !goAhead {
			declined[name] = true
		}
	}
	c.drop(declined, chosenToLeave)
	for {
		p, err := a.plan(ctx, c)
		if err != nil || len(p.blocked) == 0 {
			return p, err
		}
		if !c.drop(p.blocked, inTheWay) {
			return nil, errors.New("the files cannot be put back as they were, because folders are in their way")
		}
	}
}

// checkPlan returns *Concerns if the plan needs an answer, and another error if it is pointless.
func (a *access) checkPlan(h history, request Request, subject *record, p *plan, move *BranchMove) error {
	c := p.concerns(request, a.losses(h, request, subject, p))
	c.Task = h.step(subject)
	if request.Switch == nil {
		c.Branch = move
	}
	if len(c.Paths()) > 0 || c.Branch != nil {
		return c
	}
	left, touched := p.listLeft(), p.touched()
	// Empty folders are no result if the files that belong in them stay away.
	changesFiles := slices.ContainsFunc(touched, func(name string) bool { return statusOf(p.present(name), p.steps[name]) != "" })
	if move != nil || changesFiles || len(touched) > 0 && len(left) == 0 {
		return nil
	}
	switch {
	case request.Kind != KindUndo && len(left) > 0:
		return fmt.Errorf("nothing was changed: %s stays, because %s", quote(left[0].Path), left[0].Why)
	case request.Kind != KindUndo, request.PassOver, len(request.Answers) > 0:
		return nil
	case h.stateOf(subject) == Undone:
		return checkRepeatedUndo(subject, h.about(subject), left)
	case len(left) > 0 || subject.gap() != "":
		c.Futile, c.Left, c.Gap = true, left, subject.gap()
		return c
	}
	return nil
}

// checkRepeatedUndo is for an undo of a settled task that would change no file. That has a point only
// if what had to stay has been put back by hand, which the step then records.
func checkRepeatedUndo(task *record, steps history, left []Left) error {
	switch {
	case len(left) > 0:
		return fmt.Errorf("task %d is undone as far as it can be: %s stays, because %s", task.number, quote(left[0].Path), left[0].Why)
	case len(stayingPaths(task, steps)) == 0:
		return fmt.Errorf("task %d is undone already", task.number)
	}
	return nil
}

// record describes what the plan is about to do.
func (p *plan) record(request Request, subject *record) *record {
	r := &record{Kind: request.Kind, Phase: restoring, Time: time.Now(), About: subject.About, before: tree{}, after: tree{}}
	if request.Kind == KindRestore {
		r.Key, r.Title = newKey(), fmt.Sprintf("Restore what step %d displaced", subject.number)
	} else {
		// The state is a guess until the step is finished.
		r.Key, r.Task, r.Leaves = subject.Key, subject.number, PartlyUndone
		for _, name := range p.doneAlready() {
			e := p.target[name]
			e.marks = 0
			r.before[name], r.after[name] = e, e
		}
	}
	for _, name := range p.touched() {
		was := p.present(name)
		was.marks = 0
		r.before[name], r.after[name] = was, p.steps[name]
	}
	p.recordGit(r)
	return r
}
