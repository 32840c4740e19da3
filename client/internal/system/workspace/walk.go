package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Entry is a file, folder or link that a walk came across.
type Entry struct {
	fs.DirEntry
	// Path leads from the walk's root to the entry, with slashes.
	Path string
	// Ignored says that git would ignore the entry, which it never does with a tracked file or
	// a folder above one. Only WalkAll reports such entries.
	Ignored bool
	// Err is set on a second visit to a folder that could not be listed.
	Err error

	parent *os.Root
}

// IsDependencies reports whether the entry is an ignored folder of other people's packages. Those are
// full of test certificates, and hold none of the person's secrets.
func (e Entry) IsDependencies() bool {
	return e.Ignored && e.IsDir() && slices.Contains([]string{"node_modules", ".venv", "venv", "vendor", "target"}, e.Name())
}

// Open opens the entry for reading. It works only during the visit.
func (e Entry) Open() (*os.File, error) {
	// Without O_NONBLOCK, a named pipe put in the file's place would wait for a writer.
	return e.parent.OpenFile(e.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Walk visits everything below the folder start that git would not ignore, by name and each
// folder before its content. start is relative to root, and "." is root itself. visit may
// return fs.SkipDir to leave out a folder's content, or fs.SkipAll to stop.
//
// Walk needs neither git nor a repository, never enters .git and never follows a link. If
// root or start is itself ignored, the rules above it are dropped, since it was asked for by name.
func Walk(ctx context.Context, root, start string, visit func(Entry) error) error {
	return WalkAll(ctx, root, start, func(e Entry) error {
		if e.Ignored {
			return fs.SkipDir
		}
		return visit(e)
	})
}

// WalkAll is Walk that also visits ignored entries, and enters ignored folders unless told
// to skip them. It reports .git as ignored and still never enters it.
func WalkAll(ctx context.Context, root, start string, visit func(Entry) error) error {
	start = path.Clean(filepath.ToSlash(start))
	if slices.ContainsFunc(strings.Split(start, "/"), isGitName) {
		return fmt.Errorf("%s belongs to git, and is never searched", start)
	}
	top, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer top.Close()
	dir, entries, err := list(top, filepath.FromSlash(start))
	if err != nil {
		return err
	}
	defer dir.Close()
	first := folder{
		dir: dir, entries: entries, root: root, path: start,
		rules: rulesAbove(root, start), tracked: trackedIn(filepath.Join(root, start)),
	}
	err = first.walk(ctx, visit)
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

// folder is an open folder with the ignore rules that it inherits.
type folder struct {
	dir     *os.Root
	entries []fs.DirEntry
	root    string
	path    string
	rules   ignoreRules
	tracked tracked
	// excluded says that a rule matches the folder or one above it, so that only what is
	// tracked in it is not ignored. ignored says that it has nothing of the kind.
	excluded, ignored bool
}

func (f folder) walk(ctx context.Context, visit func(Entry) error) error {
	if f.holds(".git") && !f.ignored {
		top := filepath.Join(f.root, f.path)
		f.rules, f.tracked, f.excluded = repositoryRules(top), trackedAt(top), false
	}
	if f.holds(".gitignore") {
		f.rules = f.rules.with(filepath.Join(f.root, f.path, ".gitignore"))
	}
	for _, child := range f.entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := child.Name()
		e := Entry{DirEntry: child, Path: path.Join(f.path, name), parent: f.dir}
		excluded := f.excluded || f.rules.ignore(name, child.IsDir())
		e.Ignored = f.ignored || isGitName(name) || excluded && !f.tracked.has(name, child.IsDir())
		err := visit(e)
		if err == nil && child.IsDir() && !isGitName(name) {
			err = f.enter(ctx, e, excluded, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (f folder) enter(ctx context.Context, e Entry, excluded bool, visit func(Entry) error) error {
	dir, entries, err := list(f.dir, e.Name())
	if err != nil {
		e.Err = err
		return visit(e)
	}
	defer dir.Close()
	inner := folder{
		dir: dir, entries: entries, root: f.root, path: e.Path,
		rules: f.rules.below(e.Name()), tracked: f.tracked.below(e.Name()), excluded: excluded, ignored: e.Ignored,
	}
	return inner.walk(ctx, visit)
}

func (f folder) holds(name string) bool {
	return slices.ContainsFunc(f.entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

func list(parent *os.Root, name string) (*os.Root, []fs.DirEntry, error) {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, nil, err
	}
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		dir.Close()
		return nil, nil, err
	}
	return dir, entries, nil
}

func isGitName(name string) bool { return strings.EqualFold(name, ".git") }
