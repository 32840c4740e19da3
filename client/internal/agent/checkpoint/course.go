package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// course is the state that a request expects some paths to be in, and the one that it wants.
type course struct {
	expected, target tree
	// dropped says why a path is no longer part of it.
	dropped map[string]string
	// git has the git folders of its values, and the files that were kept for them.
	git *record
}

func newCourse() course {
	return course{expected: tree{}, target: tree{}, dropped: map[string]string{}}
}

func (c course) set(name string, expected, target entry) {
	c.expected[name], c.target[name] = expected, target
}

// courseOf works out what a request means. steps are the undos and redos of its subject.
func courseOf(request Request, subject *record, steps history) (course, error) {
	var c course
	switch {
	case request.Kind == KindRestore:
		c = restoreCourse(subject)
	case request.Kind.Back():
		c = backCourse(subject, revertedPaths(subject, steps))
	default:
		c = forwardCourse(subject, revertedPaths(subject, steps), request.Kind)
	}
	c = c.withGit(append(slices.Clone(steps), subject)...)
	if request.Paths != nil {
		c.keepOnly(request.Paths)
	}
	switch {
	case len(c.target) > 0:
	case request.Kind == KindRestore && request.Paths != nil:
		return c, fmt.Errorf("step %d did not remove or overwrite %s", request.ID, quote(strings.Join(request.Paths, ", ")))
	case request.Kind == KindRestore:
		return c, fmt.Errorf("step %d removed or overwrote no file of which there is a copy", request.ID)
	case request.Paths != nil:
		return c, errors.New("that has been done already")
	}
	return c, nil
}

// restoreCourse puts back the contents that a step displaced, and removes nothing.
func restoreCourse(step *record) course {
	c, wanted := newCourse(), pathSet{}
	for name := range step.before {
		if step.displaces(name) {
			wanted.addWithFolders(name)
		}
	}
	for name, was := range step.before {
		if step.displaces(name) || wanted[name] && was.kind == folder {
			is := step.after[name]
			is.marks = 0
			c.set(name, is, was)
		}
	}
	return c
}

// backCourse leads from what a task left to what it found, for the paths that are not reverted yet.
func backCourse(task *record, reverted map[string]*record) course {
	c := newCourse()
	for name, was := range task.before {
		is := task.after[name]
		// A new folder that was in use at one revert may be empty at the next.
		newFolder := is.kind == folder && was.kind == absent
		if reverted[name] == nil || newFolder {
			c.set(name, is, was)
		}
	}
	return c
}

// forwardCourse reverses the reverts, so what they displaced comes back with any edit made after the task.
func forwardCourse(task *record, reverted map[string]*record, kind Kind) course {
	c := newCourse()
	for name, revert := range reverted {
		if revert.changes(name) {
			c.set(name, revert.after[name], revert.before[name])
		} else if kind == KindKeep {
			// It had been put back by hand, and the person now asks for the task's version.
			c.set(name, task.before[name], task.after[name])
		}
	}
	return c
}

// keepOnly cuts the course down to some files and folders, and the folders above them.
func (c course) keepOnly(paths []string) {
	chosen, parents := pathSet{}, pathSet{}
	for _, name := range paths {
		chosen[path.Clean(name)] = true
	}
	if chosen["."] {
		return
	}
	for name := range withPartners(chosen, c.expected, c.target) {
		parents.addWithFolders(path.Dir(name))
	}
	for name := range c.target {
		if !chosen.covers(name) && !parents[name] {
			delete(c.expected, name)
			delete(c.target, name)
		}
	}
}

// drop takes some paths, and what lies below them, out of the course. It reports whether it had any.
func (c course) drop(names pathSet, why string) bool {
	names = withPartners(maps.Clone(names), c.expected, c.target)
	for name := range names {
		c.dropped[name] = why
	}
	count := len(c.target)
	for name := range c.target {
		if names.covers(name) {
			delete(c.expected, name)
			delete(c.target, name)
		}
	}
	return len(c.target) < count
}

// revertedPaths returns, for each path of a task that is taken back, the step that did so.
// A step has the paths that it changed, and with equal states those that it found as it wanted them.
func revertedPaths(task *record, steps history) map[string]*record {
	reverted := map[string]*record{}
	for _, step := range slices.Backward(steps) {
		if step.Kind == KindRedo {
			// What the undo did not have to change, the redo does not either.
			maps.DeleteFunc(reverted, func(name string, undo *record) bool { return !undo.changes(name) })
		}
		for name, e := range step.after {
			switch {
			case e.has(failed):
			case !step.Kind.Back():
				delete(reverted, name)
			case reverted[name] == nil, task.after[name].kind == folder && step.changes(name):
				reverted[name] = step
			}
		}
	}
	return reverted
}

// stayingPaths lists, sorted, the changed paths of a task that the steps have not taken back.
func stayingPaths(task *record, steps history) []string {
	reverted := revertedPaths(task, steps)
	return slices.DeleteFunc(task.changedPaths(), func(name string) bool { return reverted[name] != nil })
}

// stateAfter says how a step leaves its task. earlier are the task's steps before it.
// An undo or a redo of the whole task settles it, also where it has to leave some paths.
func stateAfter(step, task *record, earlier history) State {
	complete := !slices.ContainsFunc(step.after.paths(), func(name string) bool { return step.after[name].has(failed) })
	switch {
	case step.Kind == KindUndo && complete, step.Kind == KindRevert && earlier.stateOf(task) == Undone:
		return Undone
	case step.Kind == KindRedo && complete:
		return Standing
	}
	switch len(stayingPaths(task, append(history{step}, earlier...))) {
	case len(task.changedPaths()):
		return Standing
	case 0:
		return Undone
	}
	return PartlyUndone
}
