package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
)

// Discard removes the worktree and its branch. A branch that another checkout is on stays.
// After a failure it can be called again.
func (w *Worktree) Discard(ctx context.Context) error {
	r, err := w.store.readRecord(w.id)
	if errors.Is(err, errGone) {
		return nil
	}
	if err != nil {
		return err
	}
	unlock, err := w.store.lock(ctx, r.Origin)
	if err != nil {
		return err
	}
	defer unlock()
	// A merge may have had the lock, and kept the branch.
	if _, err := w.store.readRecord(w.id); errors.Is(err, errGone) {
		return nil
	}
	return w.remove(ctx, r, false)
}

// Discard is the worktree's, unless that has changed since the plan was made.
func (p *Plan) Discard(ctx context.Context) error {
	return p.act(ctx, func(s *sides, _ *comparison) error {
		// Windows removes no folder that is open.
		s.close()
		return p.worktree.remove(ctx, s.record, false)
	})
}

// remove needs the repository's lock. The record goes last, so that what is left can still be found.
func (w *Worktree) remove(ctx context.Context, r record, keepBranch bool) error {
	err := removeAll(w.store.folder(), w.id)
	if err == nil {
		err = w.unregister(ctx, r, keepBranch)
	}
	if err == nil {
		err = w.removeOwnFiles()
	}
	if err != nil {
		return fmt.Errorf("the worktree at %s could not be removed: %w", w.top, err)
	}
	_ = storage.Of(w.store.DataDir, w.Workspace).Forget(ctx) // What stays is reclaimed later.
	return nil
}

// unregister removes what the repository has of the worktree.
func (w *Worktree) unregister(ctx context.Context, r record, keepBranch bool) error {
	common := r.Origin.Common
	if _, err := os.Lstat(filepath.Join(common, "HEAD")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// If the person has removed it by hand, git may have given its name to another.
	if r.GitDir != "" && pointsBack(r.GitDir, w.top) {
		if err := removeAll(common, filepath.Join("worktrees", filepath.Base(r.GitDir))); err != nil {
			return err
		}
	}
	// The origin may be a linked checkout that is gone.
	repo, err := w.store.openRepository(ctx, location{r.Origin.Top, common, common})
	if err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(common, "worktrees")) // Only an empty one goes, as with git.
	if r.Base != "" {
		if err := repo.deleteRef(ctx, w.baseRef()); err != nil {
			return err
		}
	}
	inUse, err := repo.isCheckedOut(ctx, r.Branch)
	if err != nil || inUse || keepBranch {
		return err
	}
	return repo.deleteRef(ctx, git.BranchPrefix+r.Branch)
}

func (w *Worktree) removeOwnFiles() error {
	folder := w.store.folder()
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); name == w.id+indexSuffix || strings.HasPrefix(name, w.id+scratchSuffix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(w.beside(recordSuffix))
}

// removeAll removes name below parent, with any read-only folders in it, and follows no link out of parent.
func removeAll(parent, name string) error {
	root, err := os.OpenRoot(parent)
	if err != nil {
		return err
	}
	defer root.Close()
	if root.RemoveAll(name) == nil {
		return nil
	}
	makeWritable(root, name)
	return root.RemoveAll(name)
}

// makeWritable does what it can. The removal that follows reports the rest.
func makeWritable(root *os.Root, name string) {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	_ = root.Chmod(name, 0o700)
	folder, err := root.Open(name)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(0)
	folder.Close()
	for _, inside := range names {
		makeWritable(root, filepath.Join(name, inside))
	}
}
