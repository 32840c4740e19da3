package confine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// Kind is what the sandbox has at a path. Of two at one path, the later kind wins.
type Kind int

// The kinds.
const (
	// Readable yields to a writable folder around it; Guarded does not.
	Readable Kind = iota
	// Hidden looks empty, where a backend can make it so.
	Hidden
	// Temp is the folder at Source, and writable.
	Temp
	Writable
	// Guarded is read-only. If it has a Source, that file takes its place.
	Guarded
	// Locked cannot be opened, so that nothing takes it for empty.
	Locked
	// Link is a symbolic link to Source.
	Link
)

// Entry is one place in a sandbox's file system. The deepest entry decides for any path.
type Entry struct {
	Kind         Kind
	Path, Source string
	// Around is the kind of the entry that it lies in.
	Around Kind
	// moves says that the folders above it may be renamed, and take it along.
	moves bool
}

// conceals reports whether the entry keeps a file of the workspace from being read.
func (e Entry) conceals() bool { return e.Kind == Locked || e.Kind == Guarded && e.Source != "" }

// view gathers entries.
type view struct {
	// untrusted are the folders in which a command may have planted links.
	untrusted []string
	// moves is given to the entries that are added.
	moves bool
	// noLinks has the paths that trace has found to be none.
	noLinks map[string]bool
	entries []Entry
}

// add enters a path that exists under its real name, with the links that lead there.
func (v *view) add(kind Kind, paths ...string) {
	for _, path := range paths {
		v.addFrom(kind, path, "")
	}
}

func (v *view) addFrom(kind Kind, path, source string) {
	resolved, links := v.trace(path)
	if resolved == "" && (kind == Locked || kind == Guarded) {
		// A command may have closed a folder on the way, to open it again once the entry is left out.
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrPermission) {
			v.addFrom(Locked, filepath.Dir(path), "")
		}
	}
	planted := slices.ContainsFunc(links, func(link Entry) bool { return withinAny(link.Path, v.untrusted) })
	if resolved == "" || resolved == "/" || planted && kind != Hidden {
		return
	}
	v.entries = append(append(v.entries, links...), Entry{Kind: kind, Path: resolved, Source: source, moves: v.moves})
}

// trace is filepath.EvalSymlinks that also returns the links it met. The path is "" if it leads nowhere.
func (v *view) trace(path string) (resolved string, links []Entry) {
	const maxLinks = 40
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return "", nil
	}
	resolved = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		if v.noLinks[next] {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			resolved, v.noLinks[next] = next, true
			continue
		}
		links = append(links, Entry{Kind: Link, Path: next, Source: target})
		if len(links) > maxLinks {
			return "", nil
		}
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return boundary.Within(path, dir) })
}

// flatten returns the entries in order, without those that would change nothing.
func (v *view) flatten() (flat []Entry) {
	slices.SortStableFunc(v.entries, inOrder)
	open := []Entry{{Kind: Readable}}
	var onTheWay []Entry
	for _, e := range slices.CompactFunc(v.entries, func(a, b Entry) bool { return a.Path == b.Path }) {
		for len(open) > 1 && !strings.HasPrefix(e.Path, open[len(open)-1].Path+"/") {
			open = open[:len(open)-1]
		}
		around := open[len(open)-1]
		e.Around = around.Kind
		if e.isRedundant() {
			continue
		}
		if around.Kind == Writable && !e.moves {
			// A folder on the way could be renamed, and another made in its place, unless it is an entry too.
			for _, dir := range Between(around.Path, e.Path) {
				onTheWay = append(onTheWay, Entry{Kind: Writable, Path: dir, Around: Writable})
			}
		}
		flat, open = append(flat, e), append(open, e)
	}
	flat = append(flat, onTheWay...)
	slices.SortStableFunc(flat, inOrder)
	return slices.Compact(flat)
}

// inOrder has a folder before what is in it, and of the entries at one path the strictest first.
func inOrder(a, b Entry) int {
	return cmp.Or(strings.Compare(a.Path+"/", b.Path+"/"), cmp.Compare(b.Kind, a.Kind), strings.Compare(b.Source, a.Source))
}

func (e Entry) isRedundant() bool {
	unseen := e.Around == Hidden || e.Around == Temp
	switch {
	case e.Around == Locked || e.Around == Link:
		return true
	case e.Kind == Readable || e.Kind == Link:
		return !unseen
	case e.conceals():
		return unseen
	case e.Kind == Guarded:
		return e.Around != Writable
	}
	return e.Kind == e.Around
}

// Between returns the folders strictly between dir and path, outermost first.
func Between(dir, path string) []string {
	var dirs []string
	for path = filepath.Dir(path); len(path) > len(dir); path = filepath.Dir(path) {
		dirs = append(dirs, path)
	}
	slices.Reverse(dirs)
	return dirs
}
