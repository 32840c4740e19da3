package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const trashPrefix = "removed-"

// trash collects what has been renamed for deletion.
type trash struct {
	dataDir  string
	moved    []string
	failures []error
}

// discard has choose fill a trash while no sandbox can start, and then deletes what is in it.
// It returns the size of the deleted files.
func discard(ctx context.Context, dataDir string, choose func(*trash) error) (freed int64, err error) {
	unlock, err := lockAll(ctx, dataDir)
	if err != nil {
		return 0, err
	}
	t := &trash{dataDir: dataDir}
	err = choose(t)
	unlock()

	for _, path := range t.moved {
		size, failure := deleteTree(ctx, path)
		freed += size
		t.failures = append(t.failures, failure)
	}
	return freed, errors.Join(err, errors.Join(t.failures...))
}

// add moves path, if it exists, to the top of parent, which is the part of the data folder that it is in.
func (t *trash) add(parent, path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.Chmod(path, 0o700) // Only a writable folder can be moved, and renaming reports one that is not.
	}
	moved := filepath.Join(t.dataDir, parent, trashPrefix+rand.Text())
	err := os.Rename(path, moved)
	switch {
	case err == nil:
		t.moved = append(t.moved, moved)
	case !errors.Is(err, os.ErrNotExist):
		t.failures = append(t.failures, err)
	}
}

// addAllOf adds everything that has the key, or else fails with ErrInUse.
func (t *trash) addAllOf(key string) error {
	dir := filepath.Join(t.dataDir, sandboxDir, key)
	if isHeld(filepath.Join(dir, stateLock)) || isHeld(filepath.Join(dir, cacheLock)) {
		return ErrInUse
	}
	// The folder with the record goes last, so that what is left can still be found.
	t.add(outputDir, filepath.Join(t.dataDir, outputDir, key))
	t.add(sandboxDir, dir)
	return nil
}

// deleteTree deletes all that it can of path, and returns the size of those files.
func deleteTree(ctx context.Context, path string) (freed int64, err error) {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	defer parent.Close()
	freed, err = deleteIn(ctx, parent, filepath.Base(path))
	if err != nil {
		return freed, fmt.Errorf("%s could not be deleted: %w", path, err)
	}
	return freed, nil
}

// deleteIn deletes one entry of a folder. A link goes as a link, and a folder is made writable first, since
// Go's module cache is read-only. Another process may be deleting the same, so what is gone is no failure.
func deleteIn(ctx context.Context, parent *os.Root, name string) (freed int64, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	info, err := parent.Lstat(name)
	if err == nil && info.IsDir() {
		if info.Mode().Perm()&0o700 != 0o700 {
			_ = parent.Chmod(name, 0o700) // Emptying it reports a folder that stays closed.
		}
		freed, err = emptyFolder(ctx, parent, name)
	}
	if err == nil {
		err = parent.Remove(name)
	}
	if err == nil && info.Mode().IsRegular() {
		freed = info.Size()
	}
	if errors.Is(err, os.ErrNotExist) {
		return freed, nil
	}
	return freed, err
}

// emptyFolder goes on past an entry that cannot be deleted, and returns the first failure.
func emptyFolder(ctx context.Context, parent *os.Root, name string) (freed int64, err error) {
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	listing, err := folder.Open(".")
	if err != nil {
		return 0, err
	}
	names, err := listing.Readdirnames(0)
	listing.Close()
	for _, inside := range names {
		size, failure := deleteIn(ctx, folder, inside)
		freed += size
		if err == nil {
			err = failure
		}
	}
	return freed, err
}
