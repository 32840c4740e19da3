package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// gitRestorer changes the values of one repository. It writes git's files itself, under git's
// locks, because git does not run in a repository that is wrecked.
type gitRestorer struct {
	root *os.Root
	now  *gitState
}

// restoreGit carries out the plan for the repositories that were there when it was made, or for the
// others. It adds to failures why it could not for some values.
func (a *access) restoreGit(p *plan, absent bool, failures map[string]error) {
	for _, g := range p.repositories {
		if g.absent != absent || len(g.rels) == 0 {
			continue
		}
		r, err := a.repair(g)
		for _, rel := range g.rels {
			if err != nil {
				failures[g.now.Name+"/"+rel] = err
			}
		}
		if err == nil {
			for rel, err := range r.setAll(p, g.rels) {
				failures[g.now.Name+"/"+rel] = err
			}
			r.root.Close()
		}
	}
}

// repairMain brings back the objects that a switch needs.
func (a *access) repairMain(p *plan) error {
	for _, g := range p.repositories {
		if g.now.Name != mainGit {
			continue
		}
		r, err := a.repair(g)
		if err != nil {
			return fmt.Errorf("bring back the repository's objects: %w", err)
		}
		r.root.Close()
	}
	return nil
}

// repair puts back the objects that a repository has lost, and all that a wrecked one lacks.
// The caller must close the restorer's root.
func (a *access) repair(g *gitPlan) (_ gitRestorer, err error) {
	f := g.now.gitFolder
	root, err := a.openGit(f, true)
	if err != nil {
		return gitRestorer{}, err
	}
	defer func() {
		if err != nil {
			root.Close()
		}
	}()
	now, err := a.scanGit(context.Background(), f, g.now.files, maxGitSize)
	if err != nil {
		return gitRestorer{}, err
	}
	r, o := gitRestorer{root, now}, git.OpenObjects(root)
	names := now.lost(o, g.kept, now.idDigits())
	o.Close()
	if len(names) > 0 {
		// Whatever destroyed the objects may have damaged this cache, which git does without.
		_ = r.inFolder("objects/info", func(dir *os.Root) error { return dir.Remove("commit-graph") })
	}
	if now.isWrecked() {
		for name, e := range g.kept {
			isObject := git.LooseID(name) != "" || below(name, "objects/pack")
			if e.kind == file && now.files[name].kind == absent && !isObject {
				names = append(names, name)
			}
		}
		for _, dir := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags"} {
			err = errors.Join(err, r.inFolder(dir, func(*os.Root) error { return nil }))
		}
	}
	// Backwards a pack comes before its index, by which git finds it.
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		err = cmp.Or(err, r.putBack(name, g.kept[name]))
	}
	return r, err
}

func (r gitRestorer) putBack(name string, e entry) error {
	data, err := r.now.store.get(e)
	if err != nil {
		return fmt.Errorf("%s: %w", quote(name), err)
	}
	return r.inFolder(path.Dir(name), func(dir *os.Root) error {
		_ = dir.Remove(restoreDraft) // An undo that was killed may have left it.
		if err := writeNew(dir, restoreDraft, data, e.mode.Perm()); err != nil {
			return err
		}
		return dir.Rename(restoreDraft, path.Base(name))
	})
}

// inFolder makes a folder if need be, and opens it for do without following a link.
func (r gitRestorer) inFolder(name string, do func(*os.Root) error) error {
	dir := r.root
	for part := range strings.SplitSeq(name, "/") {
		child, err := openChild(dir, part, true)
		if err != nil {
			return err
		}
		defer child.Close()
		dir = child
	}
	return do(dir)
}

func writeNew(dir *os.Root, name string, data []byte, mode fs.FileMode) error {
	out, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(data)
	if err := errors.Join(err, out.Close()); err != nil {
		_ = dir.Remove(name)
		return err
	}
	return nil
}

// replace gives a file new content, or removes it if that is nil. It takes git's lock on the file,
// and refuses if that has changed since the scan.
func (r gitRestorer) replace(name string, data []byte) error {
	base, lock := path.Base(name), path.Base(name)+".lock"
	return r.inFolder(path.Dir(name), func(dir *os.Root) error {
		err := writeNew(dir, lock, data, 0o666)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("git holds the lock %s.lock; remove that if no git is running", name)
		}
		if err != nil {
			return err
		}
		info, err := dir.Lstat(base)
		switch {
		case err != nil:
			err = nil
		case describe(info, maxDisplaced, time.Now()).identity() != r.now.files[name].identity():
			err = errChangedMeanwhile
		case info.IsDir() || data == nil:
			// Git leaves the empty folder of refs that it has deleted.
			err = dir.Remove(base)
		}
		if err != nil || data == nil {
			return errors.Join(err, dir.Remove(lock))
		}
		return dir.Rename(lock, base)
	})
}

// setAll changes some values, and returns why it could not for some.
func (r gitRestorer) setAll(p *plan, rels []string) map[string]error {
	now, failures := r.now, map[string]error{}
	defer now.store.discard()
	var deleted, written []string
	stashes := tree{}
	for _, rel := range rels {
		name := now.Name + "/" + rel
		want := p.steps[name]
		is, err := now.entry(rel)
		// A switch has changed the index, and the plan's files may have brought the whole folder.
		switched := p.switched && rel == now.index()
		asPlanned := switched || now.sameValue(rel, is, p.rest[name]) || is.same(p.expected[name])
		switch {
		case rel == lostObjects, err == nil && is.same(want):
		case err != nil || !asPlanned:
			failures[rel] = cmp.Or(err, errChangedMeanwhile)
		case isStash(rel):
			stashes[rel] = want
		case want.kind == gitNone:
			deleted = append(deleted, rel)
		default:
			written = append(written, rel)
		}
	}
	fail := func(err error, rels ...string) {
		for _, rel := range rels {
			if err != nil {
				failures[rel] = err
			}
		}
	}
	refs, list := stashes.paths(), r.stashesWith(stashes)
	if len(stashes) > 0 && list == nil {
		deleted = append(deleted, git.StashRef)
	}
	fail(r.remove(deleted), slices.Concat(deleted, refs)...)
	if list != nil {
		fail(r.writeStashes(list), refs...)
	}
	delete(failures, git.StashRef)
	for _, rel := range written {
		fail(r.write(rel, p.steps[now.Name+"/"+rel]), rel)
	}
	return failures
}

// remove deletes refs with their logs, or the index.
func (r gitRestorer) remove(rels []string) error {
	packed := map[string]bool{}
	for _, rel := range rels {
		if r.now.packedRefs()[rel] != "" {
			packed[rel] = true
		}
	}
	if len(packed) > 0 {
		if err := r.replace(packedRefs, git.WithoutPackedRefs(r.now.content(packedRefs), packed)); err != nil {
			return err
		}
	}
	for _, rel := range rels {
		for _, name := range []string{rel, "logs/" + rel} {
			if !r.now.files[name].isFile() {
				continue
			}
			if err := r.replace(name, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// write sets a ref, HEAD or the index. A branch's log gets a line, so that git too can reach what it was.
func (r gitRestorer) write(rel string, want entry) error {
	data, err := r.now.store.get(want)
	if err == nil {
		err = r.replace(rel, data)
	}
	id, log := git.RefValue(data), "logs/"+rel
	if err != nil || !isBranch(rel) || !git.IsID(id) || r.now.files[log].kind == unsaved {
		return err
	}
	old := r.now.ref(rel)
	if !git.IsID(old) {
		old = ""
	}
	// The ref is set, and the history has what it was.
	_ = r.replace(log, git.AppendLog(r.now.content(log), old, logEntry(id, "agent-code undo")))
	return nil
}

func logEntry(id, message string) git.LogEntry {
	return git.LogEntry(fmt.Sprintf("%s Agent Code <agent-code@localhost> %d +0000\t%s", id, time.Now().Unix(), message))
}
