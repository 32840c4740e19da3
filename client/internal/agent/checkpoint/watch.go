package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

const (
	// brief is how long commands may run for all that changes meanwhile to count as their work.
	// During a longer run, the person may well be saving files too.
	brief = time.Second

	// Scans between commands may take a tenth of a task's time, and freeScans besides.
	freeScans    = 20 * time.Millisecond
	costPerEntry = 10 * time.Microsecond
)

// Effects is what a command is known to do, as patterns for slash paths.
type Effects struct {
	// Writes are changed by it, so what happens to them is not in doubt.
	Writes []string
	// Removes may be destroyed by it with all below them, so even large files there are saved first.
	Removes []string
}

// Command is something that may change any file.
type Command struct {
	Effects
	// Run runs it, and reports whether it left something running.
	Run func(Cover) (lasting bool)
}

// watch follows the workspace while a task runs commands. It is scanned before and after each, so
// that what changes between two commands is known to be someone else's. Where scans would slow the
// task down, some are left out, and more changes are in doubt.
type watch struct {
	// last is the latest scan, brought up to date with the task's edits since.
	last     tree
	head     git.Head
	coverage coverage
	git      *gitWatch
	// spent is what the scans after the first are reckoned to have cost.
	spent time.Duration

	// These tell of the time since the latest scan.
	since  time.Time
	ran    bool
	writes []string
	// lasting says that one of the task's commands may still be running.
	lasting bool
	// running counts the commands that have not returned. Subagents run theirs side by side.
	running int
}

// Watch runs a command and records what changes meanwhile. If the workspace cannot be saved, the
// command runs all the same and the history says so. Only if not even that can be noted is it refused.
func (t *Task) Watch(ctx context.Context, command Command) error {
	counted := false
	var cover Cover
	err := t.locked(ctx, func() error {
		if err := t.beforeCommand(ctx); err != nil {
			return err
		}
		if t.watch == nil {
			cover = t.cover()
			return nil
		}
		t.watchNamed(ctx, command.Writes)
		t.saveLarge(ctx, command.Removes)
		cover = t.cover()
		t.watch.ran, counted = true, true
		t.watch.running++
		t.watch.writes = append(t.watch.writes, command.Writes...)
		return nil
	})
	if err != nil {
		return fmt.Errorf("it was not run, because that could not be noted for undo: %w", err)
	}
	lasting := command.Run(cover)
	// What a scan that fails would have found, the next one finds.
	_ = t.locked(context.WithoutCancel(ctx), func() error {
		if !counted {
			return nil
		}
		t.watch.running--
		t.watch.lasting = t.watch.lasting || lasting
		return errors.Join(t.checkGit(context.WithoutCancel(ctx), true, false), t.scanIfAffordable(ctx))
	})
	return nil
}

func (t *Task) beforeCommand(ctx context.Context) error {
	a, r := t.access, t.record
	if t.watch != nil {
		_ = t.scanIfAffordable(ctx) // As in Watch.
		_ = t.findMovedGaps(ctx)
		_ = t.checkGit(ctx, false, false)
		return ctx.Err()
	}
	if r.Unrecorded != "" {
		return nil
	}
	first, err := a.snapshot(ctx, nil)
	var repositories *gitWatch
	if err == nil {
		var files tree
		repositories, files = a.watchGit(ctx, first)
		r.addGitFolders(repositories.folders())
		err = writeFile(a.basePath(r), files.appendTo(first.tree.appendTo(nil)))
	}
	head := a.head()
	if err == nil {
		r.noteOversize(first)
		if r.HeadBefore == r.HeadAfter {
			r.HeadBefore, r.HeadAfter = head, head
		}
		err = a.save(r)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return t.noteUnrecorded(err)
	}
	t.watch = &watch{last: first.tree, head: head, git: repositories, since: time.Now()}
	repositories.since = t.watch.since
	t.watch.coverage.follow(nil, first)
	return nil
}

// noteUnrecorded leaves word that commands run without a checkpoint. On a full disk empty files
// have to say it: an empty record, or an empty base beside one that is there already.
func (t *Task) noteUnrecorded(cause error) error {
	a, r := t.access, t.record
	r.Unrecorded = cause.Error()
	os.Remove(a.basePath(r))
	if a.save(r) == nil {
		return nil
	}
	marker := a.basePath(r)
	var err error
	if r.number == 0 {
		r.number, err = a.nextNumber()
		marker = a.recordPath(r.number)
	}
	if err == nil {
		err = os.WriteFile(marker, nil, 0o600)
	}
	if err != nil {
		r.Unrecorded = ""
	}
	return err
}

func (t *Task) scanIfAffordable(ctx context.Context) error {
	w := t.watch
	cost := costPerEntry * time.Duration(len(w.last))
	if w.spent+cost > freeScans+time.Since(t.began)/10 {
		return nil
	}
	w.spent += cost
	return t.scanAndSave(ctx)
}

func (t *Task) scanAndSave(ctx context.Context) error {
	changed, err := t.scan(ctx, false)
	if err != nil || !changed {
		return err
	}
	return t.access.save(t.record)
}

// lastScan finds what commands have changed since the latest scan, if any has run.
func (t *Task) lastScan(ctx context.Context) error {
	if t.watch == nil || !t.watch.ran && !t.watch.lasting {
		return nil
	}
	_, err := t.scan(ctx, true)
	return err
}

// scan notes the task's changes since the latest one, and reports whether the record has changed.
func (t *Task) scan(ctx context.Context, isLast bool) (changed bool, err error) {
	w, r := t.watch, t.record
	took := time.Since(w.since)
	now, err := t.access.snapshot(ctx, w.last)
	if err != nil && !(isLast && errors.Is(err, errNotSaved)) {
		return false, err
	}
	changed = t.attribute(differences(w.last, now.tree), now.tree, took)
	head := t.access.head()
	if (w.ran || w.lasting) && head != w.head {
		r.noteHead(w.head, head)
		changed = true
	}
	r.noteOversize(now)
	w.coverage.follow(w.last, now)
	w.git.nested = now.gits
	w.last, w.head, w.since, w.ran = now.tree, head, time.Now(), w.running > 0
	if !w.lasting && !w.ran {
		w.writes = nil
	}
	return changed, nil
}

// catchUp does for the paths that are about to be edited what a scan does for all.
func (t *Task) catchUp(now tree) {
	w := t.watch
	closed := pathSet{}
	var names []string
	for _, name := range now.paths() {
		last, seen := w.last[name]
		if last.closed() {
			closed[name] = true
		} else if differs(last, now[name]) && w.last.knows(name) && (seen || closed.above(name) == "") {
			names = append(names, name)
		}
	}
	t.attribute(names, now, time.Since(w.since))
	w.update(now)
}

// update takes over the present state of some paths. Closed folders stay closed.
func (w *watch) update(now tree) {
	for name, e := range now {
		last := w.last[name]
		switch {
		case !w.last.knows(name) || last.closed():
		case e.kind == absent:
			delete(w.last, name)
		default:
			w.last[name] = e
		}
	}
}

// attribute notes those of the changed paths that may be the task's work, and reports whether there are any.
func (t *Task) attribute(names []string, now tree, took time.Duration) bool {
	w := t.watch
	if len(names) == 0 || !w.ran && !w.lasting {
		return false
	}
	alone := w.ran && took < brief && !t.othersWereAtWork(w.since)
	for _, name := range names {
		is := now.at(name)
		// Taking back a deletion or a new folder costs nobody any work.
		harmless := is.kind == absent || is.kind == folder
		t.record.note(name, w.last[name], is, !alone && !harmless && !w.names(name))
	}
	return true
}

// names reports whether one of the commands is known to write to the path, or to make a folder above it.
func (w *watch) names(name string) bool {
	for {
		if matchesAny(w.writes, name) {
			return true
		}
		name = path.Dir(name)
		if name == "." || w.last[name].kind != absent {
			return false
		}
	}
}

// othersWereAtWork reports whether another task, or an undo, may have changed files since a time.
func (t *Task) othersWereAtWork(since time.Time) bool {
	a := t.access
	numbers, err := a.numbers()
	if err != nil || a.othersAreRunning(t.record.Key) {
		return true
	}
	for _, number := range numbers {
		info, err := os.Stat(a.recordPath(number))
		if number != t.record.number && !errors.Is(err, os.ErrNotExist) && (err != nil || info.ModTime().After(since)) {
			return true
		}
	}
	return false
}

func (r *record) noteOversize(s snapshot) {
	for _, name := range s.oversize {
		if !slices.Contains(r.Oversize, name) {
			r.Oversize = append(r.Oversize, name)
		}
	}
}
