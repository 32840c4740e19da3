package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// ErrInUse says that a sandbox runs with the folders, so that nothing was removed.
var ErrInUse = errors.New("the workspace's sandbox is in use")

// Removed is what [Folders.Remove] has done.
type Removed struct {
	// Bytes is the size of the files that were deleted.
	Bytes int64
	// CacheKept says that the sandbox of another checkout is using the cache.
	CacheKept bool
}

// Remove deletes the workspace's temporary files, saved outputs and cache. It fails with [ErrInUse].
func (f Folders) Remove(ctx context.Context) (removed Removed, err error) {
	removed.Bytes, err = discard(ctx, f.dataDir, func(t *trash) error {
		if isHeld(filepath.Join(f.State, stateLock)) {
			return ErrInUse
		}
		entries, err := os.ReadDir(f.State)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			if !slices.Contains([]string{cacheDir, cacheLock, ownerFile}, entry.Name()) {
				t.add(sandboxDir, filepath.Join(f.State, entry.Name()))
			}
		}
		t.add(outputDir, filepath.Join(f.dataDir, outputDir, filepath.Base(f.State)))
		removed.CacheKept = isHeld(filepath.Join(filepath.Dir(f.Cache), cacheLock))
		if !removed.CacheKept {
			t.add(sandboxDir, f.Cache)
		}
		return nil
	})
	return removed, err
}

// Forget deletes all that is kept for a workspace that the caller has just removed. The cache of the main
// checkout stays. It fails with [ErrInUse], and then a later [Reclaim] does the work.
func (f Folders) Forget(ctx context.Context) error {
	_, err := discard(ctx, f.dataDir, func(t *trash) error { return t.addAllOf(filepath.Base(f.State)) })
	return err
}
