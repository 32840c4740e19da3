package checkpoint

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-code/agent-code/client/internal/system/filemeta"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// A snapshot leaves bulk and large files out. What a command or an edit names of those is added here.

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == name || doublestar.MatchUnvalidated(pattern, name)
	})
}

// watchNamed adds to the latest scan what the patterns match inside closed folders: files as unsaved
// and folders as closed. It adds all or none, so that undo never moves half of something back.
func (t *Task) watchNamed(ctx context.Context, patterns []string) {
	last := t.watch.last
	var names []string
	for _, pattern := range patterns {
		dir := path.Dir(pattern)
		for dir != "." && !last[dir].closed() {
			dir = path.Dir(dir)
		}
		if dir != "." && !isGit(dir) {
			matches, _ := doublestar.Glob(os.DirFS(t.access.root), pattern, doublestar.WithNoFollow()) // A bad one matches nothing.
			names = append(names, matches...)
		}
	}
	if len(names) > MaxEntries {
		return
	}
	found, _ := t.access.look(ctx, names, -1) // What cannot be looked at stays like the rest of its folder.
	for _, name := range names {
		_, known := last[name]
		switch e := found[name]; {
		case known:
		case e.kind == unsaved:
			last[name] = e
		case e.kind == folder:
			last[name] = t.access.asClosed(name, bulk)
		}
	}
}

// saveLarge copies the files that the latest scan only watches, if a command is about to destroy
// them. It takes the smallest first, up to maxDisplaced in all.
func (t *Task) saveLarge(ctx context.Context, patterns []string) {
	names := t.unsavedUnder(patterns)
	now, _ := t.access.look(ctx, names, maxDisplaced) // What cannot be looked at is not saved.
	chosen, room := tree{}, int64(maxDisplaced)
	for _, name := range names {
		// If it has changed since the scan, what it held then is gone.
		if e := now[name]; e.kind == file && e.size <= room && !differs(t.watch.last[name], e) {
			chosen[name] = e
			room -= e.size
		}
	}
	if len(chosen) == 0 || t.access.capture(ctx, chosen, nil) != nil {
		return
	}
	t.watch.update(chosen)
	t.watch.coverage.current = false
	// The task may have moved them here.
	saved := map[identity]entry{}
	for _, e := range chosen {
		saved[e.identity()] = e
	}
	for name, was := range t.record.before {
		if e, found := saved[was.identity()]; found && was.kind == unsaved && e.kind == file {
			was.kind, was.object = file, e.object
			t.record.before[name] = was
		}
	}
}

// unsavedUnder lists, the smallest first, the unsaved files at or below what the patterns match.
// It leaves out those that the task has written, whose content undo does not need.
func (t *Task) unsavedUnder(patterns []string) (names []string) {
	if len(patterns) == 0 {
		return nil
	}
	original := map[identity]bool{}
	for _, e := range t.record.before {
		original[e.identity()] = true
	}
	last := t.watch.last
	for name, e := range last {
		_, changed := t.record.before[name]
		if e.kind != unsaved || changed && !original[e.identity()] {
			continue
		}
		above := name
		for above != "." && !matchesAny(patterns, above) {
			above = path.Dir(above)
		}
		if above != "." || slices.Contains(patterns, ".") {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(last[a].size, last[b].size), cmp.Compare(a, b)) })
	return names
}

// withHardLinks adds the other names that the files have in the workspace, since an edit changes those too.
func (a *access) withHardLinks(ctx context.Context, names []string) []string {
	var linked []fs.FileInfo
	for _, name := range names {
		info, err := os.Lstat(filepath.Join(a.root, name))
		if err == nil && info.Mode().IsRegular() && filemeta.Links(info) > 1 {
			linked = append(linked, info)
		}
	}
	if linked == nil {
		return names
	}
	seen := 0
	// A name that is not found is like one outside the workspace.
	_ = workspace.WalkAll(ctx, a.root, ".", func(e workspace.Entry) error {
		seen++
		switch {
		case seen > MaxEntries:
			return fs.SkipAll
		case e.Path == a.own, e.Ignored && isGenerated(e.Name()):
			return fs.SkipDir
		}
		info, err := e.Info()
		if err == nil && slices.ContainsFunc(linked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			names = append(names, e.Path)
		}
		return nil
	})
	return names
}
