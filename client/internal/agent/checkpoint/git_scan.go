package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

const (
	// maxGitSize bounds the objects that are saved of all of a workspace's repositories.
	maxGitSize = 256 << 20
	// maxProbedRefs is how many loose refs are looked at one by one around each command. Git replaces
	// a ref's file, which its folder shows. Any other write is found when the task ends.
	maxProbedRefs = 64
)

var errUnsupported = errors.New("its refs or objects are kept in a way that undo does not know")

// scanGit saves a git folder, with objects up to room bytes. One that is gone has no files.
// What has the same stamp in cache is not read again.
func (a *access) scanGit(ctx context.Context, f gitFolder, cache tree, room int64) (*gitState, error) {
	s := &gitState{gitFolder: f, store: a.objects, files: make(tree, len(cache))}
	root, err := a.openGit(f, false)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errLinked) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := s.list(ctx, root, "", time.Now()); err != nil {
		return nil, err
	}
	s.ration(room)
	if err := a.captureFrom(ctx, func() (*os.Root, error) { return root.OpenRoot(".") }, s.files, cache); err != nil {
		return nil, err
	}
	for name, e := range s.files {
		if e.kind == unsaved && s.holdsValue(name) {
			return nil, errUnsupported
		}
	}
	return s, nil
}

// list adds the content of dir, whose entries' paths start with prefix.
func (s *gitState) list(ctx context.Context, dir *os.Root, prefix string, start time.Time) error {
	children, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	if len(s.files) > MaxEntries {
		return errTooLarge
	}
	for _, child := range children {
		name := prefix + child.Name()
		info, err := child.Info()
		switch {
		case err != nil:
		case info.IsDir():
			err = s.enter(ctx, dir, name, info, start)
		case !info.Mode().IsRegular():
			s.files[name] = entry{kind: skipped}
		case s.holdsValue(name):
			s.files[name] = describe(info, maxDisplaced, start)
		case !isTransient(name):
			s.files[name] = describe(info, MaxFileSize, start)
		}
		// Git removes files and folders at any moment.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return ctx.Err()
}

func (s *gitState) enter(ctx context.Context, parent *os.Root, name string, info fs.FileInfo, start time.Time) error {
	e := entry{kind: folder, changed: settledStamp(info, start)}
	_, e.inode = stamp(info)
	if name == "lfs/tmp" || strings.HasPrefix(name, "objects/") && isTransient(name) {
		return nil
	}
	dir, err := openChild(parent, path.Base(name), false)
	if err != nil {
		return err
	}
	defer dir.Close()
	inModules := strings.HasPrefix(name, "modules/") ||
		strings.HasPrefix(name, "worktrees/") && strings.Contains(name, "/modules/")
	isSubmodule := inModules && holds(dir, "HEAD") && holds(dir, "objects")
	switch {
	case isSubmodule && below(name, path.Join(s.Own, "modules")):
		s.submodules = append(s.submodules, s.inner(name))
		return nil
	case isSubmodule, name == "lfs/objects", name == "annex/objects":
		e.kind = bulk
		if children, _ := childNames(dir); len(children) > 0 {
			s.files[name] = e
		}
		return nil
	}
	s.files[name] = e
	return s.list(ctx, dir, name+"/", start)
}

func holds(dir *os.Root, name string) bool {
	_, err := dir.Lstat(name)
	return err == nil
}

// isTransient reports whether something in a git folder is a lock, a draft or a cache. A commondir
// at the top is never git's own, and would send git to another folder's settings.
func isTransient(name string) bool {
	switch {
	case strings.HasSuffix(name, ".lock"):
		return true
	case strings.HasPrefix(name, "objects/pack/"):
		isPart := slices.Contains([]string{".pack", ".idx", ".promisor", ".mtimes"}, path.Ext(name))
		return !isPart || strings.HasPrefix(name, "objects/pack/.")
	case strings.HasPrefix(name, "objects/"):
		isFolder := len(name) == len("objects/00") || name == "objects/pack" || name == "objects/info"
		return !isFolder && name != "objects/info/alternates" && git.LooseID(name) == ""
	}
	return name == "commondir" || name == "gc.pid" || name == "gc.log" || name == "FETCH_HEAD"
}

// isSupported reports whether the refs and objects are all in plain files of the folder.
func (s *gitState) isSupported() bool {
	for name, e := range s.files {
		if e.kind == skipped && (s.holdsValue(name) || slices.Contains([]string{"refs", "objects"}, name)) {
			return false
		}
	}
	return s.files["reftable"].kind == absent
}

// ration turns the largest files into unsaved ones until the rest fit into room. Refs and the index always fit.
func (s *gitState) ration(room int64) {
	var names []string
	for name, e := range s.files {
		if e.kind == file && !s.holdsValue(name) {
			names = append(names, name)
			s.size += e.size
		}
	}
	if s.size <= room {
		return
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(s.files[b].size, s.files[a].size), cmp.Compare(a, b))
	})
	for _, name := range names {
		if e := s.files[name]; s.size > room {
			s.size -= e.size
			e.kind = unsaved
			s.files[name] = e
		}
	}
}

// probe is a path whose stamp changes when git changes a ref, the index or the packs.
type probe struct {
	abs string
	was entry
}

func (a *access) probesOf(s *gitState) (probes []probe) {
	names := []string{s.head(), s.index(), packedRefs, stashLog, "refs", "objects", "objects/pack", "lfs/objects"}
	var refs []string
	for name, e := range s.files {
		switch {
		case !below(name, "refs"):
		case e.kind == folder:
			names = append(names, name)
		default:
			refs = append(refs, name)
		}
	}
	if len(refs) <= maxProbedRefs {
		names = append(names, refs...)
	}
	for _, name := range names {
		probes = append(probes, probe{filepath.Join(a.placeOf(s.gitFolder), name), s.files[name]})
	}
	return probes
}

// differs also holds for what was so fresh that its stamp says nothing.
func (p probe) differs() bool {
	info, err := os.Lstat(p.abs)
	if err != nil {
		return p.was.kind != absent
	}
	changed, inode := stamp(info)
	return changed != p.was.changed || inode != p.was.inode
}

func (a *access) gitCachePath() string { return filepath.Join(a.dir, "git-cache") }

func (a *access) loadGitCache() tree {
	data, _ := os.ReadFile(a.gitCachePath())
	cache, _, _ := parseTree(data)
	return cache
}

// under returns the entries below a folder, by their paths from there.
func (t tree) under(dir string) tree {
	part := tree{}
	for name, e := range t {
		if below(name, dir) {
			part[name[len(dir)+1:]] = e
		}
	}
	return part
}
