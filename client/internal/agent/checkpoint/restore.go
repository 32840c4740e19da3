package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// restoreDraft is the temporary file of a restore. Its name is fixed so that finishing an
// undo that was killed also clears away what that left.
const restoreDraft = ".agent-code-undo"

var errChangedMeanwhile = errors.New("it was changed at that very moment")

// restorer carries a plan out. A step that fails holds up no other.
type restorer struct {
	*plan
	root    *os.Root
	objects *objects
	// state is what each path holds at this point.
	state    tree
	failures map[string]error
	// rewritten has the content of the files that were written in place, by inode.
	rewritten map[uint64]digest
}

// restore changes the workspace, and returns why it could not for some paths. It cannot be
// cancelled, since half an undo is of no use to anyone.
func (a *access) restore(p *plan) (failures map[string]error, err error) {
	root, err := os.OpenRoot(a.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r := &restorer{p, root, a.objects, maps.Clone(p.rest), map[string]error{}, map[uint64]digest{}}
	// A repository is changed where the plan found it, before it moves, or else once the files are there.
	a.restoreGit(p, false, r.failures)
	for name, e := range p.now {
		if e.readOnlyFolder() {
			// If this is not allowed, the step that needs it fails and says so.
			_ = root.Chmod(name, e.mode|0o700)
		}
	}
	for to, from := range p.from {
		if err := r.moveOut(from, to); err != nil {
			r.failures[from], r.failures[to] = err, err
		}
	}
	names := slices.DeleteFunc(p.steps.paths(), func(name string) bool { return p.steps[name].isGitValue() })
	for _, name := range slices.Backward(names) {
		r.try(name, r.clear)
	}
	for _, name := range names {
		r.try(name, r.fill)
	}
	for to, from := range p.from {
		if r.failures[to] != nil && r.failures[from] == nil {
			r.failures[from] = r.moveBack(from, to)
		}
	}
	a.restoreGit(p, true, r.failures)
	r.setFolderModes()
	return r.failures, nil
}

func (r *restorer) try(name string, step func(name string) error) {
	if r.failures[name] != nil {
		return
	}
	if err := step(name); err != nil {
		r.failures[name] = err
	}
}

// check makes sure that a path still holds what was saved of it, so that an edit which came
// after the plan is not lost.
func (r *restorer) check(name string) error {
	saved := r.state[name]
	info, err := r.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	is := describe(info, maxDisplaced, time.Now())
	// Another name of the same file may have been written in place.
	_, rewritten := r.rewritten[is.inode]
	if is.kind != saved.kind || is.identity() != saved.identity() && !(rewritten && is.inode == saved.inode) {
		return errChangedMeanwhile
	}
	return nil
}

func (r *restorer) moveOut(from, to string) error {
	if waiting := waitingPlace(from, to); from != waiting {
		return r.root.Rename(from, waiting)
	}
	return nil
}

// moveBack returns what could not take its new place to its old one, and says why the path has failed.
func (r *restorer) moveBack(from, to string) error {
	waiting := waitingPlace(from, to)
	if _, err := r.root.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		if r.root.MkdirAll(path.Dir(from), 0o755) == nil && r.root.Rename(waiting, from) == nil {
			return r.failures[to]
		}
	}
	return fmt.Errorf("it now lies at %s: %w", quote(waiting), r.failures[to])
}

// clear removes what is in the way of a step. A file or link takes another's place by rename.
func (r *restorer) clear(name string) error {
	is, want := r.state[name], r.steps[name]
	if is.kind == absent || is.kind == folder && want.kind == folder || !is.isFolder() && !want.isFolder() && want.kind != absent {
		return nil
	}
	if err := r.check(name); err != nil {
		return err
	}
	if is.kind == folder {
		_ = r.root.Remove(path.Join(name, restoreDraft))
	}
	if err := r.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(r.state, name)
	return nil
}

func (r *restorer) fill(name string) error {
	want := r.steps[name]
	from, moves := r.from[name]
	switch {
	case moves:
		return r.moveIn(from, name)
	case want.hasObject():
		return r.write(name, want)
	case want.kind == folder && r.state[name].kind != folder:
		return r.root.Mkdir(name, 0o700)
	}
	return nil
}

func (r *restorer) moveIn(from, to string) error {
	if err := r.check(to); err != nil {
		return err
	}
	waiting := waitingPlace(from, to)
	if mode := r.steps[to].mode; mode != r.now[from].mode {
		if err := r.root.Chmod(waiting, mode); err != nil {
			return err
		}
	}
	return r.root.Rename(waiting, to)
}

func (e entry) readOnlyFolder() bool { return e.kind == folder && e.mode&0o700 != 0o700 }

// setFolderModes comes last and works upwards, because a read-only folder cannot be filled.
func (r *restorer) setFolderModes() {
	modes := tree{}
	for name, e := range r.rest {
		if e.readOnlyFolder() {
			modes[name] = e
		}
	}
	for name, e := range r.steps {
		if e.isFolder() {
			modes[name] = e
		}
	}
	for _, name := range slices.Backward(modes.paths()) {
		info, err := r.root.Lstat(name)
		if err == nil && info.IsDir() && info.Mode()&modeBits != modes[name].mode {
			r.try(name, func(name string) error { return r.root.Chmod(name, modes[name].mode) })
		}
	}
}
