package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// manyUnsaved is how many unsaved paths a folder must hold to be named in their place. Whoever
// protects a folder also keeps new files out of it, which a few paths are not worth.
const manyUnsaved = 16

// Cover says what undo could not take back of a command.
type Cover struct {
	// Unsaved has the absolute paths of existing files and folders whose content has no copy.
	Unsaved []string
	// Unrecorded says why nothing that commands change is recorded, or is "".
	Unrecorded string
}

// gap is a path of which a scan has no copy.
type gap struct {
	path string
	// ignored says that git ignores it, and inOutput that it is or lies in an ignored folder for build output.
	ignored, inOutput bool
}

// coverage keeps a task's unsaved paths from one command to the next.
type coverage struct {
	// gaps are those of the latest scan.
	gaps []gap
	// grown has the folders that became bulk during the task. What they held before is still followed.
	grown pathSet
	// compiled says of the files that were looked into whether they are a compiler's work.
	compiled map[identity]bool
	// unsaved is the result, as absolute paths. It counts while current is set.
	unsaved []string
	current bool
}

// gaps lists what has no copy in now, which is the scanner's tree once it has been captured.
func (s *scanner) gaps(now tree) (gaps []gap) {
	output := pathSet{}
	for _, f := range s.found {
		if f.ignored && f.entry.isFolder() && holdsOutput(path.Base(f.path)) {
			output[f.path] = true
		}
		if k := now[f.path].kind; k == unsaved || k == bulk && !isGit(f.path) || f.unlisted {
			gaps = append(gaps, gap{f.path, f.ignored, output.covers(f.path)})
		}
	}
	return gaps
}

// follow takes over a scan. earlier is the one before it, or nil.
func (c *coverage) follow(earlier tree, now snapshot) {
	if earlier == nil {
		c.grown, c.compiled = pathSet{}, map[identity]bool{}
	}
	var inGrown []gap
	for _, g := range now.gaps {
		if was, is := earlier[g.path], now.tree[g.path]; was.kind == folder && is.closed() && was.inode == is.inode {
			c.grown[g.path] = true
		}
	}
	for _, g := range c.gaps {
		if c.grown.above(g.path) != "" {
			inGrown = append(inGrown, g)
		}
	}
	c.gaps, c.current = append(inGrown, now.gaps...), false
}

// cover says what undo could not take back of a command that starts now.
func (t *Task) cover() Cover {
	if t.watch == nil {
		return Cover{Unrecorded: t.record.Unrecorded}
	}
	paths := slices.DeleteFunc(slices.Concat(t.unsavedPaths(), t.watch.git.unsavedPaths(t.access)), isGone)
	slices.Sort(paths)
	return Cover{Unsaved: slices.Compact(paths)}
}

func isGone(abs string) bool {
	_, err := os.Lstat(abs)
	return err != nil
}

// findMovedGaps scans, whatever that costs, if something unsaved is no longer where it was.
func (t *Task) findMovedGaps(ctx context.Context) error {
	if !slices.ContainsFunc(t.unsavedPaths(), isGone) {
		return nil
	}
	return t.scanAndSave(ctx)
}

// unsavedPaths lists the gaps of the workspace that hold something of the person's.
func (t *Task) unsavedPaths() []string {
	w := t.watch
	c := &w.coverage
	if c.current {
		return c.unsaved
	}
	names, isOwn := pathSet{}, t.record.ownWork()
	for _, g := range c.gaps {
		e := w.last[g.path]
		switch {
		case e.kind == file, e.kind == absent, c.grown[g.path], g.inOutput, isOwn(g.path, e):
		case g.ignored && e.kind == unsaved && c.isCompiled(t.access.root, g.path, e):
		default:
			names[g.path] = true
		}
	}
	c.unsaved, c.current = nil, true
	for _, name := range gather(names, w.last) {
		c.unsaved = append(c.unsaved, filepath.Join(t.access.root, name))
	}
	return c.unsaved
}

// ownWork returns a test for whether the task has made what a path holds, so that undo needs no copy of it.
func (r *record) ownWork() func(name string, e entry) bool {
	older := map[uint64]bool{}
	for _, was := range r.before {
		if was.beyondSaving() {
			older[was.inode] = true
		}
	}
	return func(name string, e entry) bool {
		was, changed := r.before[name]
		return changed && !was.beyondSaving() && !older[e.inode] && e.kind != skipped
	}
}

func (c *coverage) isCompiled(root, name string, e entry) bool {
	compiled, known := c.compiled[e.identity()]
	if !known {
		compiled = isCompiled(root, name)
		c.compiled[e.identity()] = compiled
	}
	return compiled
}

// gather lists the names, with a folder in place of its content if that is many of them and nothing else.
func gather(names pathSet, all tree) (gathered []string) {
	mixed, counts := pathSet{}, map[string]int{}
	if len(names) >= manyUnsaved {
		for name, e := range all {
			if e.kind != folder && !names.covers(name) {
				mixed.addWithFolders(path.Dir(name))
			}
		}
		for name := range names {
			for dir := path.Dir(name); dir != "." && !mixed[dir]; dir = path.Dir(dir) {
				counts[dir]++
			}
		}
	}
	for name := range names {
		for dir := path.Dir(name); counts[dir] > 0; dir = path.Dir(dir) {
			if counts[dir] >= manyUnsaved {
				name = dir
			}
		}
		gathered = append(gathered, name)
	}
	slices.Sort(gathered)
	return slices.Compact(gathered)
}
