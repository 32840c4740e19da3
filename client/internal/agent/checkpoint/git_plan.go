package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// Why a value of a repository is left as it is.
const (
	commitIsGone = "its commit is no longer in the repository, and was in a pack too large to save"
	refInTheWay  = "another ref has a name that git cannot keep beside it"
	branchStays  = "it belongs to a commit that is not checked out"
)

// withGit tells the course where its values belong, and which files the records have kept for them.
func (c course) withGit(records ...*record) course {
	c.git = &record{kept: tree{}}
	for _, r := range records {
		c.git.addGitFolders(r.Git)
		maps.Copy(c.git.kept, r.kept)
	}
	return c
}

// files returns the course without the values of repositories.
func (c course) files() course {
	isValue := func(_ string, e entry) bool { return e.isGitValue() }
	c.expected, c.target = maps.Clone(c.expected), maps.Clone(c.target)
	maps.DeleteFunc(c.expected, isValue)
	maps.DeleteFunc(c.target, isValue)
	return c
}

// gitPlan is the part of a plan for one repository.
type gitPlan struct {
	now *gitState
	// kept has the files to put back if they are missing.
	kept tree
	// rels are the values that change.
	rels []string
	// absent says that the git folder is not there yet, and arrives that the plan moves it there.
	absent, arrives bool
}

// planGit adds the values of the course to a plan for its files, and saves what they would displace.
func (a *access) planGit(ctx context.Context, p *plan) error {
	defer a.objects.discard()
	for _, f := range p.git.Git {
		rels := p.target.values(f, p.git.Git)
		if len(rels) == 0 {
			continue
		}
		now, err := a.scanGit(ctx, f, a.loadGitCache().under(f.Name), maxGitSize)
		if err == nil {
			g := &gitPlan{now: now, kept: p.git.kept.partOf(f, p.git.Git), absent: len(now.files) == 0}
			g.arrives = g.absent && p.steps.closedFolders().covers(f.Name)
			a.withObjects(f, func(o *git.Objects) { err = g.choose(p, o, rels) })
			p.repositories = append(p.repositories, g)
		}
		if err == nil {
			err = a.objects.seal()
		}
		if err != nil {
			return fmt.Errorf("save the refs in %s: %w; nothing was changed", quote(a.placeOf(f)), err)
		}
	}
	return nil
}

// choose decides for each value whether it changes, is left, or is as it should be.
func (g *gitPlan) choose(p *plan, o *git.Objects, rels []string) error {
	now := g.now
	lost := now.lost(o, g.kept, now.idDigits())
	available, taken, elsewhere := g.available(o, lost), g.takenNames(p), now.checkedOutElsewhere()
	for _, rel := range rels {
		name := now.Name + "/" + rel
		was, want := p.expected[name], p.target[name]
		is, err := now.entry(rel)
		if err != nil {
			return err
		}
		if g.arrives {
			is = was
		}
		// A redo does not wreck a repository again.
		spared := want.kind == gitNone && (rel == lostObjects || rel == now.head())
		if spared || now.sameValue(rel, is, want) || rel == lostObjects && len(lost) == 0 && !now.isWrecked() {
			p.rest[name] = want
			continue
		}
		p.rest[name] = is
		if _, err := now.store.get(want); err != nil {
			return fmt.Errorf("cannot restore %s: %w", quote(name), err)
		}
		switch {
		case git.IsRefName(rel) && want.kind == gitValue && !available(git.LogEntry(now.store.value(want)).ID()):
			p.left[name] = commitIsGone
		case want.kind == gitValue && !isStash(rel) && taken(rel):
			p.left[name] = refInTheWay
		default:
			want.marks = 0
			p.steps[name] = want
			g.rels = append(g.rels, rel)
		}
		if now.sameValue(rel, is, was) {
			was.object = is.object
		}
		if elsewhere[rel] != "" && is.kind == gitValue {
			was.marks |= doubtful
		}
		p.expected[name] = was
	}
	branch := now.Name + "/" + now.branch()
	if p.left[branch] != "" || p.dropped[branch] != "" {
		g.leaveIndex(p)
	}
	return nil
}

func (g *gitPlan) leaveIndex(p *plan) {
	if at := slices.Index(g.rels, g.now.index()); at >= 0 {
		name := g.now.Name + "/" + g.now.index()
		g.rels = slices.Delete(g.rels, at, at+1)
		delete(p.steps, name)
		p.left[name] = branchStays
	}
}

// available returns a test for whether an object is in the repository once the lost files are back.
// What is no id, as in a symbolic ref, needs no object.
func (g *gitPlan) available(o *git.Objects, lost []string) func(id string) bool {
	coming := map[string]bool{}
	for _, name := range lost {
		coming[git.LooseID(name)] = true
		if path.Ext(name) == ".idx" {
			index, _ := g.now.store.get(g.kept[name]) // What is lost brings nothing back.
			for _, id := range slices.Concat(git.PackedIDs(index, 40), git.PackedIDs(index, 64)) {
				coming[id] = true
			}
		}
	}
	unknown := g.arrives || g.kept["objects/info/alternates"].kind == file
	return func(id string) bool { return !git.IsID(id) || unknown || coming[id] || o != nil && o.Has(id) }
}

// takenNames returns a test for whether a ref that stays is above or below a name.
func (g *gitPlan) takenNames(p *plan) func(rel string) bool {
	refs, folders := pathSet{}, pathSet{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(g.now.packedRefs())), maps.Keys(g.now.files)) {
		if git.IsRefName(name) && g.now.files[name].kind != folder && p.target[g.now.Name+"/"+name].kind != gitNone {
			refs[name] = true
			folders.addWithFolders(path.Dir(name))
		}
	}
	return func(rel string) bool { return folders[rel] || refs.above(rel) != "" }
}

// fitBranch makes a switch and the plan agree. The switch goes to the commit that the branch is
// about to have, and without a switch the index of another branch is left.
func (a *access) fitBranch(p *plan, request Request, task *record, move *BranchMove) {
	if move != nil {
		if want := p.steps[mainGit+"/"+git.BranchPrefix+move.To.Branch]; want.kind == gitValue {
			move.To.Commit, move.Restores = a.objects.value(want), true
		}
		return
	}
	want, head := task.HeadAfter, a.head()
	if request.Kind.Back() {
		want = task.HeadBefore
	}
	for _, g := range p.repositories {
		if g.now.Name == mainGit && want.Commit != "" && head.Commit != "" && want.Name() != head.Name() {
			g.leaveIndex(p)
		}
	}
}

// recordGit gives a step's record what it takes to finish it, and to bring back what it displaces.
func (p *plan) recordGit(r *record) {
	r.kept = tree{}
	for _, g := range p.repositories {
		kept := maps.Clone(g.kept)
		g.now.keep(kept)
		r.Git = append(r.Git, g.now.gitFolder)
		r.kept.addPart(g.now.gitFolder, kept)
	}
}

// isBranch reports whether git keeps a log of the ref unless it is told otherwise.
func isBranch(rel string) bool {
	return strings.HasPrefix(rel, git.BranchPrefix) || strings.HasPrefix(rel, "refs/remotes/")
}
