package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
)

// finishInterrupted completes an undo, or the like, whose process was killed. It returns the
// zero Outcome if there is none. What has been edited since is left as it is.
func (a *access) finishInterrupted(ctx context.Context, h history) (Outcome, error) {
	at := slices.IndexFunc(h, func(r *record) bool { return r.Phase == restoring })
	if at < 0 {
		return Outcome{}, nil
	}
	r := h[at]
	if err := a.loadTrees(r); err != nil {
		return Outcome{}, err
	}
	p, err := a.planRest(ctx, r)
	if err != nil {
		return Outcome{}, fmt.Errorf("finish the %s that was cut short: %w", r.Kind, err)
	}
	return a.carryOut(ctx, p, r, h)
}

func (a *access) planRest(ctx context.Context, r *record) (*plan, error) {
	c := newCourse().withGit(r)
	c.expected, c.target = maps.Clone(r.before), maps.Clone(r.after)
	waiting, err := a.findLeftovers(c.expected, c.target)
	if err != nil {
		return nil, err
	}
	for {
		p, err := a.plan(ctx, c)
		if err != nil {
			return nil, err
		}
		edited := p.blocked
		for _, name := range p.touched() {
			if p.edited(name) && p.present(name).exists() {
				edited[name] = true
			}
		}
		if len(edited) == 0 {
			return p, nil
		}
		withPartners(edited, c.expected, c.target)
		for to, place := range waiting {
			if edited.covers(to) {
				return nil, fmt.Errorf("%s is in the way of what lies at %s; move it away and try again", quote(to), quote(place))
			}
		}
		if !c.drop(edited, changedSince) {
			return nil, errors.New("folders are in the way of its files")
		}
	}
}

// findLeftovers removes the drafts that a killed restore left, and has the course take what was being moved
// from where it waits. It returns those places, by the paths that they are bound for.
func (a *access) findLeftovers(expected, target tree) (waiting map[string]string, err error) {
	root, err := os.OpenRoot(a.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folders := pathSet{}
	for name := range target {
		folders[path.Dir(name)] = true
	}
	for dir := range folders {
		_ = root.Remove(path.Join(dir, restoreDraft)) // Most have none.
	}
	waiting = map[string]string{}
	for to, from := range renames(expected, target) {
		place := waitingPlace(from, to)
		if _, err := root.Lstat(place); err == nil {
			waiting[to] = place
			expected[place], target[place] = expected[from], entry{}
			expected[from] = entry{}
		}
	}
	return waiting, nil
}
