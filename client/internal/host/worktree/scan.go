package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// scan is what a look through a whole checkout finds, without reading the files that are untouched.
type scan struct {
	// touched has every path at which the checkout may differ from the base.
	touched []string
	// untracked has the files that are neither tracked nor ignored.
	untracked []string
	// ignored has what git ignores, and the content of submodules. A folder ends in a slash.
	ignored []string
	// repositories has the folders that are neither tracked nor ignored, and are repositories of their own.
	repositories []string
}

func (c *checkout) scan(ctx context.Context, base tree) (scan, error) {
	run := c.scratch.git.on(c.top, c.timestamps)
	known, err := readIndex(ctx, run)
	if err != nil {
		return scan{}, err
	}
	tracked := maps.Clone(base)
	maps.Copy(tracked, c.index.entries)
	found, err := c.walk(ctx, tracked)
	if err != nil {
		return scan{}, err
	}
	if err := c.checkFoldersAbove(slices.Collect(maps.Keys(known.entries))); err != nil {
		return scan{}, err
	}
	// To look into a submodule, git would run there, with settings that a task can write.
	modified, err := run.list(ctx, nil, "diff-files", "--name-only", "-z", "--ignore-submodules=all")
	if err != nil {
		return scan{}, err
	}
	touched := slices.Concat(modified, found.untracked, slices.Collect(maps.Keys(known.unwatched)),
		git.Differences(base, known.entries), git.Differences(base, c.index.entries))
	touched = slices.DeleteFunc(touched, func(name string) bool {
		return base[name].mode == modeSubmodule || tracked[name].mode == modeSubmodule
	})
	slices.Sort(touched)
	found.touched = slices.Compact(touched)
	return found, nil
}

// walker finds what is not tracked. Git's own search would open files in each folder that it meets,
// and wait on any that is a named pipe. This one checks a folder before git is asked about its content.
type walker struct {
	*checkout
	tracked tree
	// files and folders have the keys of what is tracked.
	files, folders map[string]bool
	ignoreCase     bool
	found          scan
}

func (c *checkout) walk(ctx context.Context, tracked tree) (scan, error) {
	w := &walker{checkout: c, tracked: tracked, files: map[string]bool{}, folders: map[string]bool{}}
	w.ignoreCase = c.scratch.repo.isOn("core.ignorecase", false)
	for name := range tracked {
		w.files[w.key(name)] = true
		for _, dir := range foldersAbove(name) {
			w.folders[w.key(dir)] = true
		}
	}
	for level := []string{"."}; len(level) > 0; {
		var err error
		if level, err = w.visit(ctx, level); err != nil {
			return scan{}, err
		}
	}
	slices.Sort(w.found.ignored)
	return w.found, nil
}

func (w *walker) key(name string) string {
	if w.ignoreCase {
		return strings.ToLower(name)
	}
	return name
}

// visit goes through the folders of one depth with one call of git, and returns those of the next.
func (w *walker) visit(ctx context.Context, dirs []string) (next []string, err error) {
	unknown := map[string]fs.DirEntry{}
	for _, dir := range dirs {
		entries, err := w.list(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			switch {
			case name == ".git":
			case entry.Name() == ".git" || w.tracked[name].mode == modeSubmodule:
				w.leaveOutUnlessEmpty(name, entry)
			case entry.IsDir() && w.folders[w.key(name)]:
				next = append(next, name)
			case entry.IsDir() || !w.files[w.key(name)]:
				unknown[name] = entry
			}
		}
	}
	names := slices.Sorted(maps.Keys(unknown))
	ignored, err := w.ignores(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		entry := unknown[name]
		switch {
		case ignored[name]:
			w.leaveOut(name, entry)
		case entry.IsDir() && isRepository(w.root, name):
			w.found.repositories = append(w.found.repositories, name)
		case entry.IsDir():
			next = append(next, name)
		case entry.Type().IsRegular() || entry.Type()&fs.ModeSymlink != 0:
			w.found.untracked = append(w.found.untracked, name)
		}
	}
	return next, nil
}

func (w *walker) list(dir string) ([]fs.DirEntry, error) {
	if err := w.checkFolder(dir); err != nil {
		return nil, err
	}
	folder, err := w.root.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot look through %s: %w", w.top, err)
	}
	defer folder.Close()
	return folder.ReadDir(0)
}

func (w *walker) leaveOut(name string, entry fs.DirEntry) {
	if entry.IsDir() {
		name += "/"
	}
	w.found.ignored = append(w.found.ignored, name)
}

func (w *walker) leaveOutUnlessEmpty(name string, entry fs.DirEntry) {
	if entry.IsDir() {
		if inside, err := w.list(name); err == nil && len(inside) == 0 {
			return
		}
	}
	w.leaveOut(name, entry)
}
