package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"path"
)

// maxDisplaced bounds a file that an undo removes or overwrites, which it must save first.
// It is above MaxFileSize so that a large file that a task made can still be taken away.
const maxDisplaced = 256 << 20

// Why a path is left as it is.
const (
	noCopy        = "there is no copy of what it was"
	notSaved      = "it is too large to set aside, or cannot be read"
	notEntered    = "it is a repository or a large folder, which undo never removes"
	onlyCopy      = "it was moved here from a place that is not recorded"
	inMovedBulk   = "it is in a large folder that was moved"
	changedSince  = "it has changed since"
	chosenToLeave = "you chose to leave it"
	inTheWay      = "other files are in the way; move them, and name the step to try again"
)

// plan is what it takes to bring some paths from an expected state to a target.
type plan struct {
	course
	// now has those paths as they are, the folders above them, and their neighbours as skipped.
	now tree
	// from has, for each path that a rename fills, the path that this leaves. sources has the latter.
	from    map[string]string
	sources pathSet
	// arrived has the paths to which a move was taken back by hand.
	arrived pathSet
	// rest is now without the sources and what lies in them.
	rest tree
	// steps has the new state of each path of rest that is to change.
	steps tree
	// left says why a path cannot be brought to its target without loss.
	left map[string]string
	// blocked has the paths whose place is taken by something that must stay. A plan with any is of no use.
	blocked pathSet

	repositories []*gitPlan
	// switched says that the branch was switched after the plan was made.
	switched bool
}

// plan looks at the workspace and saves whatever the plan would displace. It changes nothing there.
func (a *access) plan(ctx context.Context, c course) (*plan, error) {
	p, err := a.planFiles(ctx, c.files())
	if err != nil {
		return nil, err
	}
	p.expected, p.target = maps.Clone(c.expected), c.target
	return p, a.planGit(ctx, p)
}

func (a *access) planFiles(ctx context.Context, c course) (*plan, error) {
	target := c.target
	p := &plan{course: c, blocked: pathSet{}, from: map[string]string{}, sources: pathSet{}, steps: tree{}, left: map[string]string{}}
	moves := renames(c.expected, target)
	var err error
	if p.now, err = a.look(ctx, target.paths(), maxDisplaced); err == nil {
		p.markUnsaved(moves)
		err = a.capture(ctx, p.now, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("save the files that would be overwritten: %w; nothing was changed", err)
	}
	p.chooseRenames(a, moves)
	filled := pathSet{}
	for to := range p.from {
		filled[to] = target[to].closed()
	}
	for _, name := range target.paths() {
		_, moves := p.from[name]
		switch why := p.obstacle(name, filled); {
		case moves && !p.replaceable(name):
			p.blocked[name] = true
		case moves:
			p.add(name, p.moved(name))
		case p.isDone(name):
		case why != "":
			p.left[name] = why
		default:
			if _, err := a.objects.get(target[name]); err != nil {
				return nil, fmt.Errorf("cannot restore %s: %w; nothing was changed", quote(name), err)
			}
			p.add(name, target[name])
		}
	}
	p.spareOccupiedFolders()
	return p, nil
}

// markUnsaved marks the large files that will only be moved or left, so that they are not copied.
func (p *plan) markUnsaved(moves map[string]string) {
	spare := func(name string) {
		if e := p.now[name]; e.kind == file {
			e.kind = unsaved
			p.now[name] = e
		}
	}
	for _, from := range moves {
		if p.expected[from].kind == unsaved {
			spare(from)
		}
	}
	for name, e := range p.target {
		if _, moves := moves[name]; e.beyondSaving() && !moves {
			spare(name)
		}
	}
}

// chooseRenames keeps the moves whose source is still there, and notes the paths that need none any more.
func (p *plan) chooseRenames(a *access, moves map[string]string) {
	p.arrived = pathSet{}
	for to, from := range moves {
		want, was, is := p.target[to], p.expected[from], p.now[from]
		isItself := p.now[to].inode == want.inode
		if isItself && want.closed() {
			isItself = a.reidentified(to, want).identity() == want.identity()
		}
		var usable bool
		switch {
		case p.now[to].same(want) && (isItself || !want.beyondSaving()):
			p.arrived[to] = true
		case was.closed():
			// An undo of a later task may have made the folder anew. Then the person is asked.
			usable = is.kind == folder
		case want.beyondSaving() || was.beyondSaving():
			// If it was edited since, the edit moves with it.
			usable = is.same(was) || is.isFile() && is.inode == was.inode
		default:
			usable = is.same(was)
		}
		if usable {
			p.from[to], p.sources[from] = from, true
		}
		if usable && was.closed() {
			p.now[from] = a.reidentified(from, was)
		}
	}
	p.rest = maps.Clone(p.now)
	maps.DeleteFunc(p.rest, func(name string, _ entry) bool { return p.sources.covers(name) })
}

// moved is what a rename brings to name.
func (p *plan) moved(name string) entry {
	e := p.now[p.from[name]]
	e.mode = p.target[name].mode
	return e
}

// isDone reports whether a path is at its target, once the sources have left.
func (p *plan) isDone(name string) bool {
	if p.arrived[name] {
		return true
	}
	// Nothing is known of a closed folder's content.
	return !p.target[name].closed() && p.target[name].same(p.rest[name])
}

// obstacle says why a path cannot be written or removed, if it cannot. filled has the paths to
// which a closed folder moves.
func (p *plan) obstacle(name string, filled pathSet) string {
	want, was := p.target[name], p.expected[name]
	source := p.sources.above(name)
	switch {
	case want.beyondSaving():
		return noCopy
	case want.kind != absent && filled.above(name) != "", source != "" && p.target[source].kind != folder:
		return inMovedBulk
	case was.has(movedIn) && p.rest[name].kind != absent:
		return onlyCopy
	case was.closed() && p.rest[name].kind == folder:
		return notEntered
	case !p.replaceable(name):
		return notSaved
	}
	return ""
}

// replaceable reports whether whatever is at name, or in the way of it, has been saved.
func (p *plan) replaceable(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if k := p.rest[name].kind; k == unsaved || k == skipped {
			return false
		}
	}
	return true
}

// add plans a step, with the folders above it that have gone since the task.
func (p *plan) add(name string, e entry) {
	e.marks = 0
	p.steps[name] = e
	for dir := path.Dir(name); e.kind != absent && dir != "."; dir = path.Dir(dir) {
		if p.rest[dir].kind != folder && p.steps[dir].kind != folder {
			p.steps[dir] = entry{kind: folder, mode: 0o755}
		}
	}
}

// spareOccupiedFolders keeps a folder that the task made if it holds something else by now.
func (p *plan) spareOccupiedFolders() {
	occupied := pathSet{}
	for name := range p.rest {
		if e, changes := p.steps[name]; (!changes || e.kind != absent) && path.Base(name) != restoreDraft {
			occupied.addWithFolders(path.Dir(name))
		}
	}
	for name, e := range p.steps {
		if e.kind != absent {
			occupied.addWithFolders(path.Dir(name))
		}
	}
	for name, e := range p.steps {
		switch {
		case !occupied[name] || e.kind == folder:
		case e.kind == absent:
			delete(p.steps, name)
		default:
			p.blocked[name] = true
		}
	}
}

// touched lists the paths that the plan changes.
func (p *plan) touched() []string {
	all := maps.Clone(p.steps)
	for name := range p.sources {
		all[name] = entry{}
	}
	return all.paths()
}

// present is the state of a path that the plan would displace or move.
func (p *plan) present(name string) entry {
	if p.sources[name] {
		return p.now[name]
	}
	return p.rest[name]
}

// edited reports whether a touched path is no longer as expected.
func (p *plan) edited(name string) bool {
	is, was := p.present(name), p.expected[name]
	switch {
	case p.sources.above(name) != "" && !was.isGitValue():
		return false
	case p.sources[name] && was.closed():
		return is.identity() != was.identity()
	case is.isFolder() && (was.isFolder() || p.steps[name].kind == folder):
		// At most its mode changes.
		return false
	}
	return !is.same(was)
}

// doneAlready lists the paths that need no step. One end of a move is not done while the other is left.
func (p *plan) doneAlready() (names []string) {
	unfinished := pathSet{}
	for name := range p.left {
		unfinished[name] = true
	}
	withPartners(unfinished, p.expected, p.target)
	for name := range p.target {
		if p.isDone(name) && !unfinished[name] {
			names = append(names, name)
		}
	}
	return names
}
