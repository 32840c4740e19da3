package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// keptUnused is how long the folders stay of a workspace that may still exist somewhere.
const keptUnused = 30 * 24 * time.Hour

// Reclaim deletes the folders of workspaces that have been deleted, and returns the size of their files.
// Those of a workspace whose disk is away, and those that nothing records, go after 30 days without use.
// What is in use stays. If ctx ends it returns soon, and the next call goes on.
func Reclaim(ctx context.Context, dataDir string) (freed int64, err error) {
	var keys []string
	var failures []error
	for _, parent := range []string{sandboxDir, outputDir} {
		entries, _ := os.ReadDir(filepath.Join(dataDir, parent)) // Without the folder there is nothing to reclaim.
		for _, entry := range entries {
			switch {
			case strings.HasPrefix(entry.Name(), trashPrefix):
				size, err := deleteTree(ctx, filepath.Join(dataDir, parent, entry.Name()))
				freed += size
				failures = append(failures, err)
			case entry.IsDir() && isKey(entry.Name()):
				keys = append(keys, entry.Name())
			}
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if ctx.Err() != nil {
			return freed, ctx.Err()
		}
		size, err := reclaimKey(ctx, dataDir, key)
		freed += size
		failures = append(failures, err)
	}
	return freed, errors.Join(failures...)
}

func isKey(name string) bool { return len(name) == 16 && strings.Trim(name, "0123456789abcdef") == "" }

func reclaimKey(ctx context.Context, dataDir, key string) (freed int64, err error) {
	if !isAbandoned(ctx, dataDir, key) {
		return 0, nil
	}
	freed, err = discard(ctx, dataDir, func(t *trash) error { return t.addAllOf(key) })
	if errors.Is(err, ErrInUse) {
		return 0, nil
	}
	return freed, err
}

func isAbandoned(ctx context.Context, dataDir, key string) bool {
	dir := filepath.Join(dataDir, sandboxDir, key)
	// A record that cannot be read counts as none.
	recorded, err := ownerIn(dir).Read()
	if err == nil && len(recorded.Path) > 0 {
		if found := recorded.find(ctx); found != away {
			return found == deleted
		}
	}
	// Each start of a sandbox, in earlier versions too, writes a file in settings, which is two levels down.
	since := time.Now().Add(-keptUnused)
	return !changedSince(dir, since, 2) && !changedSince(filepath.Join(dataDir, outputDir, key), since, 1)
}

// changedSince reports whether path, or anything at most depth levels below it, is newer than that.
func changedSince(path string, since time.Time, depth int) bool {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return false
	case info.ModTime().After(since):
		return true
	case depth == 0 || !info.IsDir():
		return false
	}
	entries, _ := os.ReadDir(path) // A folder that a command has closed counts by its own time.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return changedSince(filepath.Join(path, entry.Name()), since, depth-1)
	})
}
