package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/shared/bundle"
)

const cacheFolder = "__pycache__"

// IsBytecode reports whether Python could run the file in place of a module's source.
func IsBytecode(name string) bool { return strings.EqualFold(path.Ext(name), ".pyc") }

func isCacheFolder(name string) bool { return strings.EqualFold(path.Base(name), cacheFolder) }

// isBytecodeLitter reports whether a difference from the signed files comes only from Python's
// making caches, or from our taking bytecode out.
func isBytecodeLitter(d bundle.Difference) bool {
	return IsBytecode(d.Path) && (d.Change == bundle.Missing || isCacheFolder(path.Dir(d.Path)))
}

// ClearBytecode takes all Python bytecode out of a skill's folder, since nothing short of compiling
// the source tells a forged cache from a true one. Caches are deleted. Any other such file may be
// someone's only copy, so it is moved out of every agent's sight, and keptAt says where to.
//
// Folders at the top with one of the names in spare are left alone.
func (l *Library) ClearBytecode(dir string, spare ...string) (keptAt []string, err error) {
	err = removeBytecode(dir, spare, func(file string) error {
		kept, err := l.setAside(file)
		if err == nil {
			keptAt = append(keptAt, kept)
		}
		return err
	})
	return keptAt, err
}

// removeBytecode deletes the caches in dir, and gives other bytecode to remove. It follows no link.
func removeBytecode(dir string, spare []string, remove func(file string) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var failures []error
	var caches []string
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // All errors are in failures.
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains(spare, name):
			return fs.SkipDir
		case entry.IsDir() && isCacheFolder(name):
			caches = append(caches, name)
		case entry.IsDir():
		case isCacheFolder(name) && !entry.Type().IsRegular(), IsBytecode(name) && isCacheFolder(path.Dir(name)):
			err = root.Remove(name)
		case IsBytecode(name):
			err = remove(filepath.Join(dir, filepath.FromSlash(name)))
		}
		// Another process may be at the same work.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
		return nil
	})
	for _, cache := range slices.Backward(caches) {
		_ = root.Remove(cache) // One that holds something else stays.
	}
	if failures != nil {
		return fmt.Errorf("cannot clear %s of Python bytecode, which could replace its source: %w", dir, failures[0])
	}
	return nil
}
