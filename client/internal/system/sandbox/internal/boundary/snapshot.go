package boundary

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// These bound what a command can make the agent read.
const maxSnapshotBytes, maxSnapshotFiles = 128 << 20, 4096

var errTooLarge = errors.New("it is too large")

// Restorable is Guarded for a sandbox that puts changes back. Of the list of worktrees it has only the files that
// steer git, since the rest changes with the work in other worktrees. Not all of them exist.
func (r Repository) Restorable() (paths []string) {
	for _, path := range r.Guarded {
		if filepath.Base(path) != "worktrees" {
			paths = append(paths, path)
			continue
		}
		worktrees, _ := os.ReadDir(path)
		for _, worktree := range worktrees {
			// One that git is still making has no commondir yet.
			if own := filepath.Join(path, worktree.Name()); read(filepath.Join(own, "commondir")) != "" {
				paths = append(paths, filepath.Join(own, "commondir"), filepath.Join(own, "config.worktree"))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Snapshot is what a file or a folder held, or that there was none.
type Snapshot struct {
	// name is its path in the folder dir, out of which no link is followed.
	dir, name string
	files     contents
}

// contents go by the paths in a snapshot's dir.
type contents map[string]file

type file struct {
	mode fs.FileMode
	// data is a link's target.
	data string
}

// TakeSnapshot takes a path in dir, which is a folder that no command can replace.
func TakeSnapshot(dir, path string) (*Snapshot, error) {
	name, err := filepath.Rel(dir, path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := readContents(root, name)
	return &Snapshot{dir, name, files}, err
}

// readContents returns what it has got also if it fails.
func readContents(root *os.Root, name string) (contents, error) {
	r := reader{files: contents{}, room: maxSnapshotBytes}
	return r.files, r.add(root, name, name)
}

type reader struct {
	files contents
	room  int64
}

// add reads what has that name in the folder, and enters it under path.
func (r *reader) add(folder *os.Root, name, path string) error {
	info, err := folder.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(r.files) >= maxSnapshotFiles || info.Size() > r.room:
		return errTooLarge
	}
	f := file{mode: info.Mode()}
	switch {
	case info.Mode().IsRegular():
		f.data, err = readFile(folder, name, info.Size())
		r.room -= info.Size()
	case info.Mode()&fs.ModeSymlink != 0:
		f.data, err = folder.Readlink(name)
	}
	r.files[path] = f
	if !info.IsDir() {
		return err
	}
	inner, err := folder.OpenRoot(name)
	if err != nil {
		return err
	}
	defer inner.Close()
	children, err := fs.ReadDir(inner.FS(), ".")
	for _, child := range children {
		err = cmp.Or(err, r.add(inner, child.Name(), filepath.Join(path, child.Name())))
	}
	return err
}

// readFile does not wait for a pipe that has just been put in the file's place.
func readFile(folder *os.Root, name string, size int64) (string, error) {
	opened, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(opened, 0, size), data)
	return string(data), err
}

// Restore undoes any change, and copies what it found below the folder keepIn.
func (s *Snapshot) Restore(keepIn string) (changed bool, err error) {
	root, err := os.OpenRoot(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer root.Close()
	way := ""
	for part := range strings.SplitSeq(filepath.Dir(s.name), string(filepath.Separator)) {
		way = filepath.Join(way, part)
		info, err := root.Lstat(way)
		switch {
		case errors.Is(err, fs.ErrNotExist) && s.goesWithItsFolder():
			return false, nil
		case errors.Is(err, fs.ErrNotExist):
			err = root.Mkdir(way, 0o755)
		case err != nil:
		case !info.IsDir():
			// A link or a pointer file here leads git to other hooks and settings.
			found, _ := readContents(root, way) // It goes, whether or not it can be kept.
			_ = found.keep(keepIn)
			err = errors.Join(root.Remove(way), root.Mkdir(way, 0o755))
		case info.Mode()&0o500 != 0o500:
			err = root.Chmod(way, info.Mode()|0o700)
		}
		if err != nil {
			return false, err
		}
	}
	found, err := readContents(root, s.name)
	if err == nil && maps.Equal(found, s.files) {
		return false, nil
	}
	return true, errors.Join(found.keep(keepIn), s.putBack(root))
}

// goesWithItsFolder reports whether it is a worktree's, which may be removed. A repository's hooks and settings
// come back even so, or one command could move the repository away, and the next bring it back with others.
func (s *Snapshot) goesWithItsFolder() bool {
	name := filepath.Base(s.name)
	return name != "hooks" && name != "config" || strings.Contains(filepath.ToSlash(s.name), "worktrees/")
}

// putBack first moves the intruder away, which works whatever it holds.
func (s *Snapshot) putBack(root *os.Root) error {
	parent := filepath.Dir(s.name)
	if info, err := root.Lstat(parent); err == nil && info.Mode()&0o200 == 0 {
		_ = root.Chmod(parent, info.Mode()|0o200) // If this fails, the next step does too.
	}
	aside := s.name + ".displaced-" + rand.Text()
	if err := root.Rename(s.name, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer discard(root, aside)
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		if err := s.files[path].create(root, path); err != nil {
			return err
		}
	}
	return nil
}

// discard removes folders that were locked too. What it leaves does no harm, since git does not look there.
func discard(root *os.Root, name string) {
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = fs.WalkDir(root.FS(), filepath.ToSlash(name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
	}
	_ = root.RemoveAll(name)
}

func (f file) create(root *os.Root, path string) (err error) {
	switch {
	case f.mode&fs.ModeSymlink != 0:
		return root.Symlink(f.data, path)
	case f.mode.IsDir():
		err = root.Mkdir(path, 0o700)
	case f.mode.IsRegular():
		err = writeNew(root, path, f.data)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return root.Chmod(path, f.mode)
}

func writeNew(root *os.Root, path, data string) error {
	created, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = created.WriteString(data)
	return errors.Join(err, created.Close())
}

// keep writes plain files that cannot be run, and for a link one that holds its target.
func (c contents) keep(dir string) error {
	for path, f := range c {
		if f.mode.IsDir() {
			continue
		}
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(f.data), 0o600); err != nil {
			return err
		}
	}
	return nil
}
