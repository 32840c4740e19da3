package checkpoint

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// endGit cuts what a task's record has of the repositories down to what the task has destroyed,
// and adds the files that it takes to bring that back.
func (a *access) endGit(task *record, repositories []*repository) error {
	defer a.objects.discard()
	if task.kept == nil {
		task.kept = tree{}
	}
	for _, r := range repositories {
		var err error
		a.withObjects(r.last.gitFolder, func(o *git.Objects) {
			r.dropRoutine(task, o)
			err = r.noteLosses(task, o)
		})
		if err != nil {
			return err
		}
		r.reconcile(task)
		kept := maps.Clone(r.kept)
		maps.Copy(kept, task.kept.partOf(r.last.gitFolder, task.Git))
		task.kept.addPart(r.last.gitFolder, kept)
	}
	return a.objects.seal()
}

// withObjects calls do with a repository's objects, or with nil if its folder is gone.
func (a *access) withObjects(f gitFolder, do func(*git.Objects)) {
	root, err := a.openGit(f, false)
	if err != nil {
		do(nil)
		return
	}
	defer root.Close()
	o := git.OpenObjects(root)
	defer o.Close()
	do(o)
}

// values lists the values of a git folder that a tree has, by their paths from there.
func (t tree) values(f gitFolder, folders []gitFolder) (rels []string) {
	for name, e := range t {
		if !e.isGitValue() {
			continue
		}
		if holder, rel := holderOf(folders, name); holder.Name == f.Name {
			rels = append(rels, rel)
		}
	}
	slices.Sort(rels)
	return rels
}

func (r *record) forget(name string) {
	delete(r.before, name)
	delete(r.after, name)
}

// dropRoutine takes out the changes that lose nothing: new refs, commits and stashes, and most staging.
func (r *repository) dropRoutine(task *record, o *git.Objects) {
	now, prefix := r.last, r.last.Name+"/"
	for _, rel := range task.before.values(now.gitFolder, task.Git) {
		was, is := task.before[prefix+rel], task.after[prefix+rel]
		routine := now.onlyAdds(o, rel, was, is)
		if rel == now.head() && is.kind == gitValue {
			// The workspace's own HEAD goes back by a switch, and no other leaves a branch's commits behind.
			old := now.store.value(was)
			routine = now.Name == mainGit || !git.IsID(old) || o != nil && o.Reaches(now.commit(), old)
		}
		if routine || rel != now.index() && was.same(is) {
			task.forget(prefix + rel)
		}
	}
	index := prefix + now.index()
	if task.before[index].isGitValue() && !r.needsIndex(task, o) {
		task.forget(index)
	}
}

// onlyAdds reports whether a change of a value has lost nothing. A tag is not meant to move at all.
func (s *gitState) onlyAdds(o *git.Objects, rel string, was, is entry) bool {
	switch {
	case was.kind == gitNone:
		return true
	case is.kind == gitNone, o == nil, !git.IsRefName(rel), isStash(rel), below(rel, "refs/tags"):
		return false
	}
	return o.Reaches(s.store.value(is), s.store.value(was))
}

// needsIndex reports whether undo must put the index back: because the commit that it belongs
// to comes back, or because something that was only staged is gone.
func (r *repository) needsIndex(task *record, o *git.Objects) bool {
	now, prefix := r.last, r.last.Name+"/"
	goesBack := func(rel string) bool { return task.before[prefix+rel].kind == gitValue }
	was, wasSound := r.first.staged(task.before[prefix+now.index()])
	is, isSound := r.first.staged(task.after[prefix+now.index()])
	switched := r.first.branch() != now.branch()
	switch {
	case wasSound && isSound && slices.Equal(was, is):
		return false
	case !isSound, o == nil, goesBack(now.head()), !switched && goesBack(now.branch()):
		return true
	case switched && now.Name != mainGit:
		return false
	}
	return losesStaged(was, is, o.Files(r.first.commit()), o.Files(now.commit()))
}

// losesStaged reports whether a change from the commit base was staged, and is neither staged nor committed now.
func losesStaged(was, is []git.Staged, base, head git.Files) bool {
	ids := func(entries []git.Staged) map[string]string {
		byPath := map[string]string{}
		for _, e := range entries {
			if e.Stage == 0 {
				byPath[e.Path] = e.ID
			} else {
				byPath[e.Path] = "in conflict"
			}
		}
		return byPath
	}
	before := ids(was)
	return slices.ContainsFunc(git.Differences(before, ids(is)), func(name string) bool {
		id := before[name]
		return (id == "" || git.IsID(id)) && id != base.ID(name) && id != head.ID(name)
	})
}

// noteLosses adds to the record that objects from before the task are gone, if any are.
func (r *repository) noteLosses(task *record, o *git.Objects) error {
	now := r.last
	lost := now.lost(o, r.theirs, r.first.idDigits())
	if r.stale || len(lost) == 0 && !now.isWrecked() {
		return nil
	}
	hasPacks := false
	for name := range now.files {
		hasPacks = hasPacks || path.Ext(name) == ".pack"
	}
	for name, e := range r.theirs {
		// A large pack that is gone while others are there has been repacked.
		isLost := now.files[name].kind == absent && !(hasPacks && below(name, "objects/pack"))
		if e.beyondSaving() && isLost && (now.isWrecked() || below(name, "objects")) {
			task.note(now.Name+"/"+name, e, entry{}, false)
		}
	}
	was, err := now.store.putValue(fmt.Sprintf("files with objects that the repository no longer has: %d", len(lost)))
	name := now.Name + "/" + lostObjects
	task.before[name], task.after[name] = was, entry{kind: gitNone}
	return err
}

// lost lists the saved files of kept with objects that the repository lacks. o is nil if it is gone.
func (s *gitState) lost(o *git.Objects, kept tree, digits int) (names []string) {
	lacks := func(id string) bool { return o == nil || !o.Has(id) }
	for name, e := range kept {
		is := s.files[name]
		intact := e.object == is.object || is.kind == unsaved && e.size == is.size
		if e.kind != file || !below(name, "objects") || intact {
			continue
		}
		var isLost bool
		switch id, pack := git.LooseID(name), strings.TrimSuffix(name, path.Ext(name)); {
		case id != "" && is.kind != absent:
			isLost = o == nil || !o.IsSound(id)
		case id != "":
			isLost = lacks(id)
		case !below(name, "objects/pack"):
		case s.files[pack+".pack"].kind != absent:
			isLost = path.Ext(name) == ".pack" || path.Ext(name) == ".idx"
		case kept[pack+".pack"].kind == file:
			index, _ := s.store.get(kept[pack+".idx"]) // Without its index a pack is of no use.
			isLost = slices.ContainsFunc(git.PackedIDs(index, digits), lacks)
		}
		if isLost {
			names = append(names, name)
		}
	}
	return names
}

// reconcile keeps one of two accounts of a nested git folder that is gone: the move, if the
// workspace has the folder under another name, and otherwise its values.
func (r *repository) reconcile(task *record) {
	name := r.last.Name
	if !task.before[name].closed() || task.after[name].kind != absent || r.stale {
		return
	}
	if _, moved := renames(task.after, task.before)[name]; !moved {
		task.forget(name)
		return
	}
	for other := range task.before {
		if below(other, name) {
			task.forget(other)
		}
	}
}

// dropUnusedGit takes out the git folders of which the record has no value.
func (r *record) dropUnusedGit() {
	used := pathSet{}
	for name, e := range r.before {
		if e.isGitValue() {
			holder, _ := holderOf(r.Git, name)
			used[holder.Name] = true
		}
	}
	maps.DeleteFunc(r.kept, func(name string, _ entry) bool {
		holder, _ := holderOf(r.Git, name)
		return !used[holder.Name]
	})
	r.Git = slices.DeleteFunc(r.Git, func(f gitFolder) bool { return !used[f.Name] })
}
