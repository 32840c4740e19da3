package manage

import (
	"context"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// settleNames sees to it that no two skills of the plan share a name, and that a name which had to
// be changed lands on no other skill. Names that stand as they were written have the first pick.
func (plan *Plan) settleNames(ctx context.Context) {
	taken := map[string]*Publication{}
	for _, changed := range []bool{false, true} {
		for _, p := range plan.read {
			if p.Status != Ready || p.info.NameChanged != changed {
				continue
			}
			if changed {
				p.fail(plan.findName(ctx, p, taken))
			}
			if earlier := taken[p.info.Name.Key()]; p.Status == Ready && earlier != nil {
				p.fail(fmt.Errorf("%s and %s are both called %s; rename one, or publish them one at a time", earlier.Path, p.Path, p.info.Name))
			}
			if p.Status == Ready {
				taken[p.info.Name.Key()] = p
			}
		}
	}
}

// findName keeps a skill under the name that it was published with, and else gives it one that is free.
func (plan *Plan) findName(ctx context.Context, p *Publication, taken map[string]*Publication) error {
	choices := []skill.Name{p.info.Name, p.info.SpareName}
	for _, name := range append(choices, skill.Slug(p.info.WrittenName)) {
		continues, err := plan.continues(ctx, p, name)
		if err != nil {
			return err
		}
		if continues {
			plan.use(p, name)
			return nil
		}
	}
	for _, name := range choices {
		earlier := taken[name.Key()]
		if earlier != nil && earlier.info.SameSkill(p.info) {
			return nil // They are namesakes, which the caller reports.
		}
		if name != "" && earlier == nil && len(plan.namespace.Releases(name)) == 0 {
			plan.use(p, name)
			return nil
		}
	}
	return fmt.Errorf("its name cannot be used as it is, and the nearest, %s, is another skill's\n"+
		"Put `name: NAME` in the frontmatter of %s, with a-z, 0-9 and \"-\". If it is that very skill, write `name: %s`.",
		p.Ref, skill.DocumentFile, p.info.Name)
}

func (plan *Plan) use(p *Publication, name skill.Name) {
	if name != p.info.Name {
		p.Warnings = append(p.Warnings, fmt.Sprintf("it is published as %q and not as %q, so that no two skills are mixed up", name, p.info.Name))
		p.rename(plan.namespace.Name(), name)
	}
}

// continues reports whether the skill that is published under name is an earlier version of p. It
// looks at the newest release that has files.
func (plan *Plan) continues(ctx context.Context, p *Publication, name skill.Name) (bool, error) {
	for _, release := range slices.Backward(plan.namespace.Readable(name)) {
		if release.Binds(p.manifest.Digest()) {
			return true, nil
		}
		if release.Withdrawal.Level.AtLeast(trust.Deleted) {
			continue
		}
		files, remove, err := plan.store.fetch(ctx, release)
		if err != nil {
			return false, err
		}
		published, err := skill.Read(files, string(name))
		remove()
		return err == nil && published.SameSkill(p.info), err
	}
	return false, nil
}
