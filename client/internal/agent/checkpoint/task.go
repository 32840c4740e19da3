package checkpoint

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Task records one task. Every change goes through Edit or Watch, so a task that only
// reads costs nothing, and one that only uses the file tools saves just the files that it changes.
type Task struct {
	store *Store
	about About
	began time.Time

	mu sync.Mutex
	// access is nil until the first change. It is locked only while a method needs it.
	access *access
	record *record
	// alive is held until End, and tells other processes that the task has not crashed.
	alive *flock.Flock
	// watch is nil until a command has run with a snapshot before it.
	watch *watch
}

// Summary is what a task changed.
type Summary struct {
	// Key names the task for Review. It is empty if the task left no record.
	Key     string
	Changes []Change
	// Gap says what of the task undo cannot know, if anything.
	Gap string
}

// NewTask touches no file. If the chat's last task has the same message, this one goes on with it.
func (s *Store) NewTask(about About) *Task { return &Task{store: s, about: about, began: time.Now()} }

func newKey() string {
	var key [4]byte
	rand.Read(key[:])
	return hex.EncodeToString(key[:])
}

// locked runs do with the store's lock, and begins the record if need be.
func (t *Task) locked(ctx context.Context, do func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var err error
	if t.access == nil {
		err = t.begin(ctx)
	} else {
		err = t.access.lock(ctx)
	}
	if err != nil {
		return err
	}
	defer t.access.unlock()
	return do()
}

// begin leaves the store locked, unless it fails.
func (t *Task) begin(ctx context.Context) (err error) {
	a, h, err := t.store.acquire(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			a.unlock()
		}
	}()
	// The task should not start on half an undo. If that cannot be finished, the next undo says why.
	_, _ = a.finishInterrupted(ctx, h)
	r := a.continued(h, t.about)
	if r == nil {
		r = &record{Kind: KindTask, Time: time.Now(), About: t.about, Key: newKey(), before: tree{}, after: tree{}}
	}
	r.Phase = begun
	alive := flock.New(a.alivePath(r))
	if _, err := alive.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	t.access, t.record, t.alive = a, r, alive
	return nil
}

// continued returns the record of a task that was stopped and now goes on, as the newest, or nil.
func (a *access) continued(h history, about About) *record {
	at := slices.IndexFunc(h, func(r *record) bool { return r.Chat == about.Chat })
	if at < 0 || about.Message == "" {
		return nil
	}
	r := h[at]
	if r.Kind != KindTask || r.Message != about.Message || r.Phase != ended || a.loadTrees(r) != nil {
		return nil
	}
	if newest := h[0].number + 1; at > 0 && os.Rename(a.recordPath(r.number), a.recordPath(newest)) == nil {
		r.number = newest
	}
	return r
}

// Edit saves the files at some absolute paths, runs change, and records what that did to them.
// If they cannot be saved, change is not run. Paths outside the workspace are not recorded.
func (t *Task) Edit(ctx context.Context, paths []string, change func() error) error {
	var changeErr error
	err := t.locked(ctx, func() error {
		var names []string
		for _, abs := range paths {
			if rel, inside := workspace.Within(t.access.root, abs); inside {
				names = append(names, t.access.spelled(filepath.ToSlash(rel)))
			}
		}
		names = t.access.withHardLinks(ctx, names)
		// Undo puts such a ref back as a value, and asks about the edit.
		names = slices.DeleteFunc(names, func(name string) bool { return t.record.before[name].isGitValue() })
		was, err := t.saveBeforeEdit(ctx, names)
		if err != nil {
			return err
		}
		changeErr = change()
		t.noteEdit(context.WithoutCancel(ctx), names, was, changeErr != nil)
		return nil
	})
	if err != nil {
		return fmt.Errorf("nothing was changed, because it could not be saved for undo: %w", err)
	}
	return changeErr
}

// saveBeforeEdit puts the paths into the record on the disk, so that a crash cannot lose them.
func (t *Task) saveBeforeEdit(ctx context.Context, names []string) (tree, error) {
	r := t.record
	was, err := t.access.lookAndSave(ctx, names, nil)
	if err != nil {
		return nil, err
	}
	if t.watch != nil {
		t.catchUp(was)
	}
	for name, e := range was {
		if _, known := r.before[name]; !known {
			r.before[name], r.after[name] = e, e
		}
	}
	return was, t.access.save(r)
}

// noteEdit records what became of the paths. An edit that failed may have done so because someone
// else got there first, so what has changed all the same is in doubt.
func (t *Task) noteEdit(ctx context.Context, names []string, was tree, failed bool) {
	is, _ := t.access.lookAndSave(ctx, names, was) // What it could not look at, it lacks.
	for _, name := range differences(was, is) {
		if _, looked := is[name]; looked {
			t.record.note(name, was[name], is[name], failed)
		}
	}
	if t.watch != nil {
		t.watch.update(is)
	}
}

// note adds a change to a task's record.
func (r *record) note(name string, was, is entry, inDoubt bool) {
	before, known := r.before[name]
	last := r.after[name]
	if !known || !differs(before, last) {
		r.before[name] = was
	} else if last.has(doubtful) || !last.same(was) {
		// Someone else changed it between two changes of the task, and undo would take that back too.
		inDoubt = true
	}
	if inDoubt {
		is.marks |= doubtful
	}
	r.after[name] = is
}

// End records and returns what the task changed, with the part before a stop if it was continued.
// A task that changed nothing leaves no record. Call it once, with a ctx that is still live.
// If it fails, the next use of the store ends the task as if it had crashed.
func (t *Task) End(ctx context.Context) (summary Summary, err error) {
	if t.access == nil {
		return Summary{}, nil
	}
	defer t.alive.Close()
	err = t.locked(ctx, func() error {
		a, r := t.access, t.record
		if err := t.lastScan(ctx); errors.Is(err, errTooLarge) {
			r.Unrecorded = err.Error()
		} else if err != nil {
			return err
		}
		if err := t.lastGitScan(ctx); err != nil {
			return err
		}
		summary.Gap = r.gap()
		if err := a.end(r, t.watch != nil); err != nil {
			return err
		}
		t.alive.Close()
		a.removeWorkFiles(r)
		if !r.empty() {
			summary.Key = r.Key
		}
		summary.Changes, err = a.summarize(ctx, r)
		// What is not pruned now is pruned after the next task.
		_ = a.prune(ctx)
		return err
	})
	if err != nil {
		return summary, fmt.Errorf("record the task's changes: %w", err)
	}
	return summary, nil
}
