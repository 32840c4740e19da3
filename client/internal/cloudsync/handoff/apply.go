package handoff

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/filechange"
)

// Apply changes the branch and every file, or puts back what it had changed.
func (p *Plan) Apply() error {
	var paths []string
	for _, s := range p.steps {
		paths = append(paths, filepath.Join(p.dir, s.to.Path))
	}
	if p.move != nil {
		for _, name := range p.move.otherFiles() {
			paths = append(paths, filepath.Join(p.dir, name))
		}
	}
	// Applying is short, and is not to be stopped halfway.
	ctx := context.Background()
	unlock, err := filechange.Lock(ctx, p.DataDir, paths)
	if err != nil {
		return err
	}
	defer unlock()
	if p.Record == nil {
		return p.change(ctx)
	}
	return p.Record(ctx, paths, func() error { return p.change(ctx) })
}

func (p *Plan) change(ctx context.Context) error {
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if p.move == nil {
		err = p.changeFiles(ctx, root)
	} else {
		err = p.move.around(ctx, root, func() error { return p.changeFiles(ctx, root) })
	}
	if err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	return nil
}

// changeFiles takes the steps. Regular files change together and last, through a journal. Links, and
// files that make way for a folder or the reverse, change one by one before them.
func (p *Plan) changeFiles(ctx context.Context, root *os.Root) error {
	single, together := p.split()
	modes := make([]fs.FileMode, len(single))
	takeBack := func(done int, err error) error {
		for i, s := range slices.Backward(single[:done]) {
			err = errors.Join(err, replace(root, s.to, s.from, modes[i]))
		}
		return err
	}
	for i, s := range single {
		if info, err := root.Lstat(s.from.Path); err == nil {
			modes[i] = info.Mode().Perm()
		}
		if err := replace(root, s.from, s.to, newMode(s.to)); err != nil {
			return takeBack(i, fmt.Errorf("%s: %w", s.to.Path, err))
		}
	}
	if err := p.applyTogether(ctx, root, together); err != nil {
		return takeBack(len(single), err)
	}
	return nil
}

func (p *Plan) split() (single, together []step) {
	written, aboveWritten := map[string]bool{}, map[string]bool{}
	for _, s := range p.steps {
		if s.to.Kind == Absent {
			continue
		}
		// Many disks ignore letter case.
		name := strings.ToLower(s.to.Path)
		written[name] = true
		for _, dir := range foldersAbove(name) {
			aboveWritten[dir] = true
		}
	}
	for _, s := range p.steps {
		name := strings.ToLower(s.to.Path)
		belowWritten := slices.ContainsFunc(foldersAbove(name), func(dir string) bool { return written[dir] })
		makesWay := s.to.Kind == Absent && (aboveWritten[name] || belowWritten)
		if makesWay || s.from.Kind == Link || s.to.Kind == Link {
			single = append(single, s)
		} else {
			together = append(together, s)
		}
	}
	return single, together
}

func (p *Plan) applyTogether(ctx context.Context, root *os.Root, steps []step) error {
	var changes []filechange.Change
	for _, s := range steps {
		now, err := check(root, s.from)
		if err != nil {
			return fmt.Errorf("%s: %w", s.to.Path, err)
		}
		change := filechange.Change{
			Place:  filechange.Place{Root: root, Name: filepath.FromSlash(s.to.Path)},
			Label:  s.to.Path,
			Before: filechange.Content{Exists: now.Kind != Absent, Data: now.Content},
			After:  filechange.Content{Exists: s.to.Kind != Absent, Data: s.to.Content},
		}
		if now.Kind != s.to.Kind {
			change.Executable = new(s.to.Kind == Executable)
		}
		changes = append(changes, change)
	}
	if err := filechange.Apply(ctx, p.DataDir, changes); err != nil {
		return err
	}
	for _, s := range steps {
		if s.to.Kind == Absent {
			filechange.RemoveEmptyAbove(root, s.to.Path)
		}
	}
	return nil
}

// check returns what is at the path of want, or an error if replacing that would lose something.
func check(root *os.Root, want File) (File, error) {
	// Through a link to a folder, a path could reach git's own files.
	if link := linkAbove(root, want.Path); link != "" {
		return File{}, fmt.Errorf("%s is a link", link)
	}
	now, err := read(root, want.Path)
	if err != nil || !now.holds(want) {
		return File{}, cmp.Or(err, errors.New("it has changed since the diff was shown"))
	}
	return now, nil
}

func replace(root *os.Root, from, to File, mode fs.FileMode) error {
	if _, err := check(root, from); err != nil {
		return err
	}
	if to.Kind == Absent {
		err := root.Remove(to.Path)
		filechange.RemoveEmptyAbove(root, to.Path)
		return err
	}
	if err := root.MkdirAll(path.Dir(to.Path), 0o777); err != nil {
		return err
	}
	temp := path.Join(path.Dir(to.Path), ".handoff-"+rand.Text())
	var err error
	if to.Kind == Link {
		err = root.Symlink(string(to.Content), temp)
	} else {
		err = root.WriteFile(temp, to.Content, mode)
	}
	if err == nil {
		err = root.Rename(temp, to.Path)
	}
	if err != nil {
		_ = root.Remove(temp) // It may never have been made.
	}
	return err
}

func newMode(file File) fs.FileMode {
	if file.Kind == Executable {
		return 0o777
	}
	return 0o666
}

// foldersAbove gives the nearest first.
func foldersAbove(name string) []string {
	var dirs []string
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
