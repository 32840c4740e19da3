package checkpoint

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// snapshot is the whole workspace at one moment.
type snapshot struct {
	tree tree
	// oversize lists the folders that are closed for their size although git does not ignore them.
	oversize []string
	gaps     []gap
	// gits lists the git folders of nested repositories.
	gits []string
}

// snapshot saves the workspace. earlier is the task's previous one, or nil. Whatever that saw is
// looked at again and whatever it closed stays closed, so that the two can be compared.
func (a *access) snapshot(ctx context.Context, earlier tree) (snapshot, error) {
	cache := earlier
	if cache == nil {
		cache = a.loadCache()
	}
	s := newScanner(a, earlier, cache)
	if err := workspace.WalkAll(ctx, a.root, ".", s.visit); err != nil {
		return snapshot{}, err
	}
	now := s.tree()
	if err := a.lookInsideClosed(ctx, now, earlier); err != nil {
		return snapshot{}, err
	}
	if err := a.capture(ctx, now, cache); err != nil {
		return s.snapshot(now), err
	}
	if earlier == nil && !maps.Equal(now, cache) {
		// The cache needs neither sync nor rename: it has a checksum, and losing it only costs time.
		_ = os.WriteFile(filepath.Join(a.dir, "cache"), now.appendTo(nil), 0o600)
	}
	return s.snapshot(now), nil
}

func (s *scanner) snapshot(now tree) snapshot {
	taken := snapshot{tree: now, oversize: s.oversize, gaps: s.gaps(now)}
	for _, f := range s.found {
		if f.entry.closed() && isGit(f.path) {
			taken.gits = append(taken.gits, f.path)
		}
	}
	return taken
}

func (a *access) loadCache() tree {
	data, _ := os.ReadFile(filepath.Join(a.dir, "cache"))
	cache, _, _ := parseTree(data)
	return cache
}

// lookInsideClosed adds to now the paths of earlier that lie in a folder which the scan did not enter.
func (a *access) lookInsideClosed(ctx context.Context, now, earlier tree) error {
	closed := now.closedFolders()
	var hidden []string
	for name := range earlier {
		if _, found := now[name]; !found && closed.above(name) != "" {
			hidden = append(hidden, name)
		}
	}
	found, err := a.look(ctx, hidden, MaxFileSize)
	for _, name := range hidden {
		if e, exists := found[name]; exists && earlier[name].closed() {
			now[name] = earlier[name]
		} else if exists {
			now[name] = e
		}
	}
	return err
}

// scanner lists the workspace without reading any file.
type scanner struct {
	*access
	start          time.Time
	earlier, cache tree
	// wasClosed has the closed folders of earlier by their inodes, since they may have moved.
	wasClosed map[uint64]entry

	// found is in the order of the walk, so a folder's content follows it directly.
	found []found
	// ignoredTop is the index of the topmost ignored folder that the walk is in, or -1.
	ignoredTop int
	// abandoned is the folder that was closed last. The walk may still be inside it.
	abandoned string
	oversize  []string
}

type found struct {
	path    string
	entry   entry
	ignored bool
	// unlisted is a folder that could not be read.
	unlisted bool
}

func newScanner(a *access, earlier, cache tree) *scanner {
	s := &scanner{access: a, start: time.Now(), earlier: earlier, cache: cache, wasClosed: map[uint64]entry{}, ignoredTop: -1}
	s.found = make([]found, 0, len(cache))
	for _, e := range earlier {
		if e.closed() {
			s.wasClosed[e.inode] = e
		}
	}
	return s
}

func (s *scanner) visit(e workspace.Entry) error {
	if s.abandoned != "" && (e.Path == s.abandoned || below(e.Path, s.abandoned)) {
		return fs.SkipDir
	}
	if e.Err != nil {
		// This is the second visit to the folder that came last.
		last := &s.found[len(s.found)-1]
		last.entry, last.unlisted = entry{kind: skipped}, true
		return fs.SkipDir
	}
	if s.ignoredTop >= 0 && !below(e.Path, s.found[s.ignoredTop].path) {
		s.ignoredTop = -1
	}
	state := s.describe(e)
	if state.kind == folder && e.Ignored && s.ignoredTop < 0 {
		s.ignoredTop = len(s.found)
	}
	s.found = append(s.found, found{path: e.Path, entry: state, ignored: e.Ignored})
	if err := s.keepWithinLimits(); err != nil {
		return err
	}
	if state.kind != folder || s.found[len(s.found)-1].path != e.Path {
		return fs.SkipDir
	}
	return nil
}

func (s *scanner) describe(e workspace.Entry) entry {
	if e.Path == s.own || strings.EqualFold(e.Path, ".git") {
		return entry{kind: skipped}
	}
	info, err := e.Info()
	if err != nil {
		return entry{kind: skipped}
	}
	state := describe(info, MaxFileSize, s.start)
	if state.kind != folder {
		return state
	}
	if was, known := s.wasClosed[state.inode]; known {
		if is := s.asClosed(e.Path, was.kind); is.identity() == was.identity() {
			return is
		}
	}
	// Bulk that has not changed since an earlier task need not be counted again.
	if was := s.cache[e.Path]; e.Ignored && was.closed() {
		if is := s.asClosed(e.Path, was.kind); !differs(was, is) {
			return is
		}
	}
	switch {
	case isGit(e.Path):
		return s.asClosed(e.Path, bulk)
	case e.Ignored && isGenerated(e.Name()) && s.earlier[e.Path].kind != folder:
		return s.asClosed(e.Path, generated)
	}
	return state
}

// tree returns what was found, with the files that do not fit the limits as unsaved.
func (s *scanner) tree() tree {
	var ours, ignored []*found
	for i := range s.found {
		switch f := &s.found[i]; {
		case f.entry.kind != file:
		case f.ignored:
			ignored = append(ignored, f)
		default:
			ours = append(ours, f)
		}
	}
	ration(ours, 0, MaxTreeSize)
	ration(ignored, 0, maxIgnoredSize)
	t := make(tree, len(s.found))
	for _, f := range s.found {
		t[f.path] = f.entry
	}
	return t
}

// describe turns what Lstat says into an entry without an object. start is a time before the Lstat.
func describe(info fs.FileInfo, maxFileSize int64, start time.Time) entry {
	_, inode := stamp(info)
	switch {
	case info.IsDir():
		return entry{kind: folder, mode: info.Mode() & modeBits, inode: inode}
	case info.Mode()&fs.ModeSymlink != 0:
		return entry{kind: link}
	case !info.Mode().IsRegular():
		return entry{kind: skipped}
	}
	e := entry{kind: file, mode: info.Mode() & modeBits, size: info.Size(), modified: info.ModTime().UnixNano(), inode: inode}
	if e.size > maxFileSize {
		e.kind = unsaved
	}
	e.changed = settledStamp(info, start)
	return e
}

// settledStamp returns the change time, or 0 if that is so fresh that a second write could leave the same.
func settledStamp(info fs.FileInfo, start time.Time) int64 {
	changed, _ := stamp(info)
	if changed > start.UnixNano()-int64(tickOf(changed)) {
		return 0
	}
	return changed
}

// tickOf returns how far a file's time may lag behind the clock. A time without a fraction
// suggests a file system that counts in one or two seconds.
func tickOf(fileTime int64) time.Duration {
	const tick = 50 * time.Millisecond
	if fileTime%int64(time.Second) == 0 {
		return tick + 2*time.Second
	}
	return tick
}
