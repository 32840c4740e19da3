package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/agent-code/agent-code/client/internal/system/filemeta"
)

const (
	aliveSuffix = ".lock"
	baseSuffix  = ".base"
)

// alivePath is the file that a running task keeps locked.
func (a *access) alivePath(r *record) string { return filepath.Join(a.dir, r.Key+aliveSuffix) }

// basePath is the file with the snapshot from before a running task's first command.
func (a *access) basePath(r *record) string { return filepath.Join(a.dir, r.Key+baseSuffix) }

func (a *access) removeWorkFiles(r *record) {
	os.Remove(a.basePath(r))
	os.Remove(a.alivePath(r))
}

// isHeld reports whether a process holds the lock at path.
func isHeld(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// othersAreRunning reports whether a task other than the one with this key has begun and not ended.
func (a *access) othersAreRunning(key string) bool {
	files, _ := os.ReadDir(a.dir) // Whatever comes next fails too, and says why.
	for _, f := range files {
		if other, isLock := strings.CutSuffix(f.Name(), aliveSuffix); isLock && other != key && isHeld(filepath.Join(a.dir, f.Name())) {
			return true
		}
	}
	return false
}

// empty reports whether a task has nothing for the history to know.
func (r *record) empty() bool { return len(r.before) == 0 && r.gap() == "" && !r.switchedBranch() }

// gap words what a task's record lacks.
func (r *record) gap() string {
	switch {
	case r.Unrecorded != "":
		return "What this task's commands changed has no checkpoint, so undo cannot take it back: " + r.Unrecorded
	case len(r.Oversize) > 0:
		return "What this task's commands changed inside " + strings.Join(r.Oversize, "/, ") + "/ has no checkpoint, so undo cannot take " +
			"that back: there are too many files. If they are data or generated, list the folder in .gitignore."
	}
	return ""
}

// end cuts a task's record down to what matters, and saves it as ended.
func (a *access) end(r *record, ranCommands bool) error {
	moved := pathSet{}
	for to, from := range renames(r.after, r.before) {
		moved[to], moved[from] = true, true
	}
	for name, was := range r.before {
		if is := r.after[name]; !differs(was, is) || !moved[name] && isRoutine(name, was, is) {
			r.forget(name)
		}
	}
	r.dropUnusedGit()
	if ranCommands {
		a.markMovedIn(r)
	}
	r.Phase = ended
	if !r.empty() {
		return a.save(r)
	}
	if err := os.Remove(a.recordPath(r.number)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// isRoutine reports whether a change is what tools do in their own folders, which nobody wants listed.
func isRoutine(name string, was, is entry) bool {
	if was.kind == generated && isCache(path.Base(name)) {
		return true
	}
	if is.kind == generated {
		return was.kind == absent || was.kind == generated
	}
	return was.closed() && is.closed() && isGit(name)
}

// markMovedIn finds the files that a task fetched from a closed folder or from outside the
// workspace. Undo cannot put them back, and removing them would remove the only copy.
func (a *access) markMovedIn(r *record) {
	knownInodes, knownFiles := map[uint64]bool{}, map[identity]bool{}
	for _, e := range r.before {
		knownFiles[e.identity()] = true
		if e.kind == file {
			knownInodes[e.inode] = true
		}
	}
	for name, e := range r.after {
		if !e.isFile() || knownInodes[e.inode] || knownFiles[e.identity()] || e.inode == r.before[name].inode {
			continue
		}
		abs := filepath.Join(a.root, name)
		info, err := os.Lstat(abs)
		if err != nil || filemeta.Links(info) > 1 {
			continue
		}
		if born := birth(abs, info); born != 0 && born < r.Time.Add(-tickOf(born)).UnixNano() {
			e.marks |= movedIn
			r.after[name] = e
		}
	}
}

// endCrashed ends the tasks whose process is gone. It comes before any new task, whose changes
// could not be told from theirs. It returns the history as it is then.
func (a *access) endCrashed(ctx context.Context) (history, error) {
	a.unended = map[int]error{}
	h, err := a.history()
	for _, r := range h {
		if r.Phase != begun || isHeld(a.alivePath(r)) || a.loadTrees(r) != nil {
			continue
		}
		// On a disk that is still full, this is left for the next time.
		a.unended[r.number] = a.endAfterCrash(ctx, r)
		if a.unended[r.number] == nil {
			a.removeWorkFiles(r)
		}
	}
	if err == nil && len(a.unended) > 0 {
		// Ending a task may remove its record, and failing to leaves it otherwise than on the disk.
		h, err = a.history()
	}
	return h, errors.Join(err, ctx.Err())
}

// endAfterCrash takes all that has changed since the record was last saved for the task's work, in doubt.
func (a *access) endAfterCrash(ctx context.Context, r *record) error {
	files := slices.DeleteFunc(r.before.paths(), func(name string) bool { return r.before[name].isGitValue() })
	now, err := a.lookAndSave(ctx, files, nil)
	if err != nil && !errors.Is(err, errNotSaved) {
		return err
	}
	for name, was := range r.after {
		if is, known := now[name]; known && !was.isGitValue() && !was.same(is) {
			r.note(name, was, is, true)
		}
	}
	data, err := os.ReadFile(a.basePath(r))
	if errors.Is(err, fs.ErrNotExist) || r.Unrecorded != "" {
		return a.end(r, false)
	}
	base, data, err := parseTree(data)
	if err != nil {
		r.Unrecorded = "its checkpoint could not be written"
		return a.end(r, false)
	}
	latest, err := a.snapshot(ctx, base)
	if errors.Is(err, errTooLarge) {
		r.Unrecorded = err.Error()
		return a.end(r, false)
	}
	if err != nil && !errors.Is(err, errNotSaved) {
		return err
	}
	for _, name := range differences(base, latest.tree) {
		if _, known := r.before[name]; !known {
			r.note(name, base[name], latest.tree.at(name), true)
		}
	}
	r.noteHead(r.HeadAfter, a.head())
	gitBase, _, _ := parseTree(data) // The stores of earlier versions have none.
	if err := a.endGitAfterCrash(ctx, r, gitBase); err != nil {
		return err
	}
	return a.end(r, true)
}
