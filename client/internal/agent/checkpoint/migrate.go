package checkpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

// storesOf returns the folder that holds the stores of one version of the format.
func (a *access) storesOf(version string) string {
	return filepath.Join(filepath.Dir(filepath.Dir(a.dir)), version)
}

// migrate takes over the workspace's newest store of an earlier version, if there is one.
func (a *access) migrate(ctx context.Context) error {
	for _, version := range []string{"v2", "v1"} {
		old := &access{root: a.root, dir: filepath.Join(a.storesOf(version), filepath.Base(a.dir))}
		if _, err := os.Stat(old.dir); !errors.Is(err, fs.ErrNotExist) {
			return a.takeOver(ctx, old)
		}
	}
	return nil
}

// takeOver renames an old store. Packs and trees stay as they are. The headers of version 1 are
// first rewritten in place, which can be begun again.
func (a *access) takeOver(ctx context.Context, old *access) error {
	unlock, err := statefile.Lock(ctx, old.dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	h, err := old.history()
	if err != nil {
		return err
	}
	for i, r := range slices.Backward(h) {
		// A damaged record is reported when it is needed.
		if r.Kind == "" && old.loadTrees(r) == nil {
			if err := old.upgrade(r, h[i+1:]); err != nil {
				return err
			}
		}
	}
	now := time.Now()
	return errors.Join(os.Chtimes(old.dir, now, now), os.Rename(old.dir, a.dir))
}

// upgrade rewrites a record of version 1. There, an undo was about the last task of its chat, and
// an undo that was taken back whole looks like a task.
func (a *access) upgrade(r *record, earlier history) error {
	path := a.recordPath(r.number)
	data, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	var was struct{ Undo, Partial bool }
	header, _, _ := bytes.Cut(data, []byte("\n"))
	if err := errors.Join(readErr, statErr, json.Unmarshal(header, &was)); err != nil {
		return err
	}
	r.Kind, r.Time, r.Key = KindTask, info.ModTime(), newKey()
	at := slices.IndexFunc(earlier, func(task *record) bool { return task.isTask() && task.Chat == r.Chat })
	switch {
	case r.Phase == begun:
		if err := writeFile(a.basePath(r), r.before.appendTo(nil)); err != nil {
			return err
		}
		r.before = tree{}
	case at >= 0 && (was.Undo || was.Partial):
		task := earlier[at]
		r.Task, r.Key = task.number, task.Key
		switch {
		case !was.Partial:
			r.Kind = KindUndo
		case was.Undo:
			r.Kind = KindRevert
		default:
			r.Kind = KindKeep
		}
		// What cannot be read counts as not reverted.
		_ = a.loadTrees(append(earlier.about(task), task)...)
		r.Leaves = stateAfter(r, task, earlier.about(task))
	}
	if err := a.save(r); err != nil {
		return err
	}
	// A record's age is that of its file.
	return os.Chtimes(path, r.Time, r.Time)
}
