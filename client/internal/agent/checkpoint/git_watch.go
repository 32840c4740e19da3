package checkpoint

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// maxUnsavedObjects is how many files of a repository's objects are named one by one.
const maxUnsavedObjects = 500

// repository follows one git folder while a task runs commands.
type repository struct {
	first, last *gitState
	probes      []probe
	// id is that of a nested repository's git folder, by which it is found when it has moved.
	id identity
	// room is its share of maxGitSize.
	room int64
	// kept has the files of every scan. theirs has those that were there before the task, or that others added.
	kept, theirs tree
	// unsaved has the paths of theirs that have no copy.
	unsaved []string
	// ran says that a command has run since the latest scan, and stale that the latest attempt at one failed.
	ran, stale bool
}

// gitWatch follows the repositories. It probes them around every command, and scans those that have changed.
type gitWatch struct {
	repositories []*repository
	// uncovered has the git folders that cannot be checkpointed.
	uncovered []gitFolder
	// nested has the git folders in the latest scan of the workspace.
	nested []string
	// pointer is the workspace's .git, if that is a file.
	pointer string
	room    int64
	// since is when they were last probed.
	since time.Time
}

// watchGit saves the repositories before a task's first command, and returns their files as one tree.
func (a *access) watchGit(ctx context.Context, first snapshot) (*gitWatch, tree) {
	g := &gitWatch{nested: first.gits, room: maxGitSize}
	cache, all := a.loadGitCache(), tree{}
	if f, found := a.mainGitFolder(); found {
		g.add(ctx, a, f, identity{}, cache)
	}
	if info, err := os.Lstat(filepath.Join(a.root, mainGit)); err == nil && info.Mode().IsRegular() {
		g.pointer = filepath.Join(a.root, mainGit)
	}
	for _, name := range first.gits {
		g.add(ctx, a, gitFolder{Name: name}, first.tree[name].identity(), cache)
	}
	for _, r := range g.repositories {
		all.addPart(r.first.gitFolder, r.first.files)
	}
	if !maps.Equal(all, cache) {
		_ = os.WriteFile(a.gitCachePath(), all.appendTo(nil), 0o600) // As for the workspace's cache.
	}
	return g, all
}

// add begins to follow a git folder and those of its submodules, unless it is known.
func (g *gitWatch) add(ctx context.Context, a *access, f gitFolder, id identity, cache tree) {
	isKnown := func(other gitFolder) bool { return a.placeOf(other) == a.placeOf(f) }
	if slices.ContainsFunc(g.folders(), isKnown) || slices.ContainsFunc(g.uncovered, isKnown) {
		return
	}
	s, err := a.scanGit(ctx, f, cache.under(f.Name), g.room)
	if err != nil || !s.isSupported() || s.isWrecked() {
		g.uncovered = append(g.uncovered, f)
		return
	}
	r := newRepository(s)
	r.id, r.room, r.probes = id, g.room, a.probesOf(s)
	g.repositories = append(g.repositories, r)
	g.room -= s.size
	for _, inner := range s.submodules {
		g.add(ctx, a, inner, identity{}, cache)
	}
}

func newRepository(first *gitState) *repository {
	r := &repository{first: first, kept: tree{}, theirs: tree{}, room: maxGitSize}
	first.keep(r.theirs)
	r.follow(first)
	return r
}

// follow takes over a scan.
func (r *repository) follow(now *gitState) {
	now.keep(r.kept)
	r.last, r.ran, r.stale, r.unsaved = now, false, false, nil
	for name, e := range now.files {
		if e.beyondSaving() && r.theirs[name].kind != absent && r.kept[name].kind != file {
			r.unsaved = append(r.unsaved, name)
		}
	}
	if len(r.unsaved) > maxUnsavedObjects {
		r.unsaved = slices.DeleteFunc(r.unsaved, func(name string) bool { return below(name, "objects") })
		r.unsaved = append(r.unsaved, "objects")
	}
}

func (g *gitWatch) folders() (folders []gitFolder) {
	for _, r := range g.repositories {
		folders = append(folders, r.last.gitFolder)
	}
	return folders
}

// unsavedPaths lists, as absolute paths, what has no copy in the git folders.
func (g *gitWatch) unsavedPaths(a *access) (paths []string) {
	if g.pointer != "" {
		paths = append(paths, g.pointer)
	}
	for _, f := range g.uncovered {
		paths = append(paths, a.placeOf(f))
	}
	for _, r := range g.repositories {
		if r.stale {
			paths = append(paths, a.placeOf(r.last.gitFolder))
			continue
		}
		for _, name := range r.unsaved {
			paths = append(paths, filepath.Join(a.placeOf(r.last.gitFolder), name))
		}
	}
	return paths
}

// addGitFolders makes sure that the record knows the folders as they are given.
func (r *record) addGitFolders(folders []gitFolder) {
	for _, f := range folders {
		r.Git = append(slices.DeleteFunc(r.Git, func(known gitFolder) bool { return known.Name == f.Name }), f)
	}
}

// checkGit notes what has changed in the repositories. returned says that a command has just returned.
// With isLast it trusts no probe. What cannot be scanned counts as unsaved until it can.
func (t *Task) checkGit(ctx context.Context, returned, isLast bool) error {
	w, g := t.watch, t.watch.git
	since, ran := g.since, returned || w.running > 0
	brisk := ran && time.Since(since) < brief
	var due []*repository
	for _, r := range g.repositories {
		r.ran = r.ran || ran
		if isLast || r.stale || slices.ContainsFunc(r.probes, probe.differs) {
			due = append(due, r)
		}
	}
	t.followNested(ctx, due)
	changed := false
	for _, r := range due {
		who := author{task: ran || w.lasting || r.stale, alone: brisk && !r.stale && !t.othersWereAtWork(since)}
		noted, err := t.access.rescan(ctx, t.record, r, who)
		r.stale = err != nil
		changed = changed || noted
		if err == nil && !who.task {
			for _, inner := range r.last.submodules {
				g.add(ctx, t.access, inner, identity{}, nil)
			}
		}
	}
	g.since = time.Now()
	if !changed && !isLast {
		return nil
	}
	t.record.addGitFolders(g.folders())
	if isLast {
		return nil
	}
	return t.access.save(t.record)
}

// lastGitScan completes what the task's record has of the repositories.
func (t *Task) lastGitScan(ctx context.Context) error {
	if t.watch == nil {
		return nil
	}
	if err := t.checkGit(ctx, false, true); err != nil {
		return err
	}
	return t.access.endGit(t.record, t.watch.git.repositories)
}

// followNested finds the nested repositories that have moved, and adds those that others have made.
func (t *Task) followNested(ctx context.Context, due []*repository) {
	a, w, g := t.access, t.watch, t.watch.git
	for _, r := range due {
		from := r.last.Name
		if r.id == (identity{}) || a.asClosed(from, bulk).identity() == r.id {
			continue
		}
		if w.last[from].identity() == r.id {
			_ = t.scanAndSave(ctx) // Without it the repository counts as deleted, and undo has a copy.
		}
		if at := slices.IndexFunc(g.nested, func(name string) bool { return w.last[name].identity() == r.id }); at >= 0 {
			g.move(from, g.nested[at])
			t.record.moveValues(from, g.nested[at])
		}
	}
	for _, name := range g.nested {
		if _, made := t.record.before[name]; !made {
			g.add(ctx, a, gitFolder{Name: name}, w.last[name].identity(), nil)
		}
	}
}

// move renames a git folder and those of its submodules.
func (g *gitWatch) move(from, to string) {
	for _, r := range g.repositories {
		if name := r.last.Name; name == from || below(name, from) {
			r.last.Name = to + strings.TrimPrefix(name, from)
			r.first.Name = r.last.Name
		}
	}
}

// moveValues gives the values of a git folder that has moved their new paths.
func (r *record) moveValues(from, to string) {
	for name, was := range r.before.under(from) {
		if was.isGitValue() {
			r.before[to+"/"+name], r.after[to+"/"+name] = was, r.after[from+"/"+name]
			r.forget(from + "/" + name)
		}
	}
}

// author says whether changes may be the task's, and whether they can be nobody else's.
type author struct{ task, alone bool }

// rescan scans a repository, and reports whether it has noted a change in the task's record.
func (a *access) rescan(ctx context.Context, task *record, r *repository, who author) (noted bool, err error) {
	was := r.last
	now, err := a.scanGit(ctx, was.gitFolder, was.files, r.room)
	if err != nil {
		return false, err
	}
	defer a.objects.discard()
	c, elsewhere := newCourse(), now.checkedOutElsewhere()
	for _, rel := range was.changesTo(now) {
		// The probes may have missed a command's write into the file of a ref.
		inPlace := r.ran && was.files[rel].inode != 0 && was.files[rel].inode == now.files[rel].inode
		if !who.task && !inPlace || movedByItsCheckout(was, now, elsewhere[rel], rel) {
			continue
		}
		if err := r.describe(c, now, rel, !who.alone || elsewhere[rel] != ""); err != nil {
			return false, err
		}
	}
	if err := a.objects.seal(); err != nil {
		return false, err
	}
	for rel, is := range c.target {
		a.noteValue(task, now, rel, c.expected[rel], is)
	}
	if !who.task {
		r.addTheirs(now)
	}
	r.follow(now)
	r.probes = a.probesOf(now)
	return len(c.target) > 0, nil
}

// addTheirs notes the files that others have added since the latest scan.
func (r *repository) addTheirs(now *gitState) {
	for name, e := range now.files {
		if r.last.files[name].kind == absent && e.kind != folder && !now.holdsValue(name) {
			r.theirs[name] = e
		}
	}
}

// describe adds the change of a value to c.
func (r *repository) describe(c course, now *gitState, rel string, inDoubt bool) error {
	was, err := r.last.entry(rel)
	if err != nil {
		return err
	}
	// Each stash that is dropped moves the newer ones down.
	if first, known := r.first.stashList()[rel]; known {
		was.modified = int64(first.position)
	}
	is, err := now.entry(rel)
	// Taking back a deletion costs nobody any work.
	if inDoubt && is.kind != gitNone {
		is.marks |= doubtful
	}
	c.set(rel, was, is)
	return err
}

// movedByItsCheckout reports whether the log of another checkout's HEAD tells of a branch's move.
func movedByItsCheckout(was, now *gitState, head, branch string) bool {
	name := path.Join(path.Dir(head), "logs/HEAD")
	if head == "" || was.files[name].object == now.files[name].object {
		return false
	}
	log := git.ParseLog(now.content(name))
	return len(log) > 0 && log[len(log)-1].ID() == now.ref(branch)
}

// noteValue adds the change of a value to a task's record.
func (a *access) noteValue(task *record, now *gitState, rel string, was, is entry) {
	name := now.Name + "/" + rel
	before, known := task.before[name]
	switch last := task.after[name]; {
	case !known:
	case !before.isGitValue():
		// A file tool has written that file, and undo puts it back as a file.
		return
	case now.sameValue(rel, last, was):
		was = last
	case git.IsRefName(rel) && a.onlyAdds(now, rel, before, last):
		// Someone has built on the task's commits, so it is their state that undo must bring back.
		delete(task.before, name)
	}
	task.note(name, was, is, is.has(doubtful))
}

// onlyAdds reports whether the change of a ref has lost nothing.
func (a *access) onlyAdds(now *gitState, rel string, was, is entry) (adds bool) {
	a.withObjects(now.gitFolder, func(o *git.Objects) { adds = now.onlyAdds(o, rel, was, is) })
	return adds
}
