// Package storage keeps the folders that sandboxes have in the data folder, and removes them again.
//
// With KEY for the [workspace.Key] of a folder, they are:
//
//	sandbox/KEY/tmp, settings   a workspace's temporary files, and copies of tool settings
//	sandbox/KEY/cache           build caches, which a main checkout shares with its worktrees
//	sandbox/KEY/owner.json      the folder that KEY stands for
//	sandbox/KEY/state.lock      held, shared, by each sandbox of the workspace
//	sandbox/KEY/cache.lock      held, shared, by each sandbox that has the cache
//	sandbox/lock                held for a moment by whoever takes or tests one of those locks
//	sandbox/programs            copies of the agent's program, for containers to run
//	output/KEY                  a workspace's long outputs of commands
//	sandbox/removed-*, output/removed-*   what is being deleted
//
// A folder is first renamed, under the lock, and deleted afterwards. So a sandbox that starts never
// waits for a deletion or finds half a cache, and a deletion that is cut short is finished by the next.
//
// Commands can write tmp and cache. Nothing in those is believed, and no link in them is followed.
package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const (
	sandboxDir = "sandbox"
	outputDir  = "output"
	cacheDir   = "cache"
	stateLock  = "state.lock"
	cacheLock  = "cache.lock"

	// lockPatience is far more than anyone needs the lock of all folders for, unless that process is suspended.
	lockPatience = 10 * time.Second
)

// Folders are those of one workspace's sandbox. Only [Of] makes them.
type Folders struct {
	// State holds tmp and settings. Cache is the same for all checkouts of a repository.
	State, Cache string

	dataDir, root, checkout string
}

// Of names the folders of the workspace root, and makes nothing.
func Of(dataDir, root string) Folders {
	checkout := workspace.InMainCheckout(root)
	return Folders{
		State:   filepath.Join(dataDir, sandboxDir, workspace.Key(root)),
		Cache:   filepath.Join(dataDir, sandboxDir, workspace.Key(checkout), cacheDir),
		dataDir: dataDir, root: root, checkout: checkout,
	}
}

// Programs is the same for all workspaces. Whoever puts a copy there removes the old ones.
func (f Folders) Programs() string { return filepath.Join(f.dataDir, sandboxDir, "programs") }

// Use makes the folders, records whose they are, and keeps them from being removed until release is called
// or the process ends. Any number of sandboxes may use them at once, and release may be called twice.
func (f Folders) Use() (release func(), err error) {
	unlock, err := lockAll(context.Background(), f.dataDir)
	if err != nil {
		return nil, err
	}
	defer unlock()

	shared := filepath.Dir(f.Cache)
	state, cache := flock.New(filepath.Join(f.State, stateLock)), flock.New(filepath.Join(shared, cacheLock))
	release = func() {
		// Closing gives a lock up, whatever it reports.
		_ = state.Close()
		_ = cache.Close()
	}
	err = f.create()
	if err == nil {
		err = errors.Join(recordOwner(f.State, f.root), recordOwner(shared, f.checkout), state.RLock(), cache.RLock())
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("the sandbox's folders cannot be made: %w", err)
	}
	return release, nil
}

func (f Folders) create() error {
	for _, dir := range []string{filepath.Join(f.State, "tmp"), filepath.Join(f.State, "settings"), f.Cache} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// InUse reports whether a sandbox of this workspace runs, in any process.
func (f Folders) InUse(ctx context.Context) (bool, error) {
	unlock, err := lockAll(ctx, f.dataDir)
	if err != nil {
		return false, err
	}
	defer unlock()
	return isHeld(filepath.Join(f.State, stateLock)), nil
}

// lockAll keeps others from beginning to use any folder, and from moving one.
func lockAll(ctx context.Context, dataDir string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	path := filepath.Join(dataDir, sandboxDir, "lock")
	unlock, err = statefile.Lock(ctx, path)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another agent-code holds %s; let it go on, or end it", path)
	}
	return unlock, err
}

// isHeld reports whether a sandbox holds the lock at path, or that cannot be told. It needs lockAll.
func isHeld(path string) bool {
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		return false
	}
	lock := flock.New(path)
	defer lock.Close()
	free, _ := lock.TryLock()
	return !free
}
