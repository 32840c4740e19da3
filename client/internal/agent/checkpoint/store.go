// Package checkpoint records what each task changed in a workspace, so that the changes can
// be summed up, shown and taken back. docs/undo.md describes the stored format.
//
// The history is a list of records. A task's has the state of each changed path before and after.
// An undo or a redo adds a record of its own before it touches a file, with a copy of whatever it
// displaces, so it destroys nothing. What is too large to copy is only ever moved, or left.
//
// The files named git_* do the same for repositories. They put refs, stashes and the index into a
// record as paths, so the history, its questions and its reports treat them as they treat files.
//
// A path that a snapshot lacks did not exist. A path that could not be looked at is in the
// snapshot as skipped, and nothing at or below it ever counts as new. Mixing up the two
// would let undo delete files that no task made.
package checkpoint

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// formatVersion names the folder of the stores, so that two formats never meet.
const formatVersion = "v3"

// Store holds the checkpoints of one workspace. Goroutines and processes may share it.
type Store struct {
	dataDir, root string
}

// Open returns the store for the workspace root, kept under dataDir. It touches no file.
func Open(dataDir, root string) *Store { return &Store{dataDir, root} }

// storeName is the folder of a workspace's store, in every version of the format. root has its links resolved.
func storeName(root string) string {
	id := sha256.Sum256([]byte(root))
	return hex.EncodeToString(id[:12])
}

// access is a store that has been opened. Its methods need the lock.
type access struct {
	root, dir string
	// own is the path from root to the data that snapshots leave out, if it lies in root.
	own     string
	objects *objects
	// unended says, by number, why a task whose process is gone could not be ended.
	unended map[int]error
	unlock  func()
}

// acquire locks and opens the store, ends the tasks whose process is gone, and returns the history.
// The caller must unlock it.
func (s *Store) acquire(ctx context.Context) (*access, history, error) {
	root, rootErr := filepath.Abs(s.root)
	dataDir, dataErr := filepath.Abs(s.dataDir)
	if err := errors.Join(rootErr, dataErr); err != nil {
		return nil, nil, err
	}
	root, dataDir = workspace.Resolve(root, "."), workspace.Resolve(dataDir, ".")
	a := &access{root: root, dir: filepath.Join(dataDir, "checkpoints", formatVersion, storeName(root))}
	if dataDir == root {
		a.own = "checkpoints"
	} else if rel, inside := workspace.Within(root, dataDir); inside {
		a.own = filepath.ToSlash(rel)
	}
	if err := a.lock(ctx); err != nil {
		return nil, nil, fmt.Errorf("open the checkpoints: %w", err)
	}
	h, err := a.open(ctx)
	if err != nil {
		a.unlock()
		return nil, nil, fmt.Errorf("open the checkpoints: %w", err)
	}
	return a, h, nil
}

func (a *access) lock(ctx context.Context) (err error) {
	a.unlock, err = statefile.Lock(ctx, a.dir+".lock")
	return err
}

func (a *access) open(ctx context.Context) (h history, err error) {
	if _, err := os.Stat(a.dir); err != nil {
		if err := a.migrate(ctx); err != nil {
			return nil, err
		}
		// The store holds copies of private files.
		if err := os.MkdirAll(a.dir, 0o700); err != nil {
			return nil, err
		}
		a.removeAbandoned()
	}
	if a.objects, err = openObjects(a.dir); err != nil {
		return nil, err
	}
	return a.endCrashed(ctx)
}
