package bubblewrap

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

// mountsFor returns bwrap's options for the plan's entries.
func mountsFor(plan confine.Plan) ([]string, error) {
	var options, last []string
	var temp confine.Entry
	for _, e := range plan.Entries {
		if e.Around == confine.Temp {
			if err := makeRoom(temp, e); err != nil {
				return nil, err
			}
		}
		switch {
		case e.Kind == confine.Readable, e.Kind == confine.Guarded:
			options = append(options, "--ro-bind", cmp.Or(e.Source, e.Path), e.Path)
		case e.Kind == confine.Writable:
			options = append(options, "--bind", e.Path, e.Path)
		case e.Kind == confine.Temp:
			options, temp = append(options, "--bind", e.Source, e.Path), e
		case e.Kind == confine.Link && e.Around == confine.Temp:
			// makeRoom has made it.
		case e.Kind == confine.Link:
			options = append(options, "--symlink", e.Source, e.Path)
		case e.Kind == confine.Hidden && isFolder(e.Path):
			// Read-only, so that a write fails and does not seem to have worked.
			options, last = append(options, "--tmpfs", e.Path), append(last, "--remount-ro", e.Path)
		case e.Kind == confine.Hidden:
			options = append(options, "--ro-bind", filepath.Join(plan.Blanks, confine.EmptyFile), e.Path)
		case isFolder(e.Path):
			options = append(options, "--ro-bind", filepath.Join(plan.Blanks, confine.LockedFolder), e.Path)
		default:
			// A device cannot be opened on such a mount, and git, grep and loaders of .env pass over it.
			options = append(options, "--ro-bind", os.DevNull, e.Path)
		}
	}
	return append(options, last...), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// makeRoom prepares the temp folder for an entry in it. Earlier commands may have left anything
// there, and bwrap would follow their links.
func makeRoom(temp, e confine.Entry) error {
	root, err := os.OpenRoot(temp.Source)
	if err != nil {
		return err
	}
	defer root.Close()
	name := strings.TrimPrefix(e.Path, temp.Path+"/")
	if target, _ := root.Readlink(name); e.Kind == confine.Link && target == e.Source {
		return nil
	}
	for _, path := range append(confine.Between(temp.Path, e.Path), e.Path) {
		part := strings.TrimPrefix(path, temp.Path+"/")
		info, err := root.Lstat(part)
		if err != nil || info.IsDir() || info.Mode()&fs.ModeSymlink == 0 && path == e.Path {
			continue
		}
		if err := root.Remove(part); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil || e.Kind != confine.Link {
		return err
	}
	if err := root.Symlink(e.Source, name); !os.IsExist(err) {
		return err
	}
	return nil
}
