package setup

import (
	"context"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// otherAgents marks the offer to take over other agents' set-up. That of the person's own is noted
// under the settings folder, and a project's under the project.
const otherAgents = "other agents"

func (p *Project) adopted(what string) bool {
	decided, _ := p.store.Get(p.Dir) // Recording it reports a damaged file.
	return slices.Contains(decided.Adopted, what)
}

func (p *Project) adopt(ctx context.Context, what string) error {
	return p.store.Update(ctx, p.Dir, func(decided *workspace.Project) { decided.Adopted = append(decided.Adopted, what) })
}

func (p *Project) ownerOfOffer(ofProject bool) *Project {
	if ofProject {
		return p
	}
	return &Project{Dir: p.settings.Paths.Config, store: p.store}
}

// WasOfferedAdoption reports whether the person has answered that offer, for the project's set-up or for their own.
func (p *Project) WasOfferedAdoption(ofProject bool) bool {
	return p.ownerOfOffer(ofProject).adopted(otherAgents)
}

// NoteOfferedAdoption records that they have.
func (p *Project) NoteOfferedAdoption(ctx context.Context, ofProject bool) error {
	if p.WasOfferedAdoption(ofProject) {
		return nil
	}
	return p.ownerOfOffer(ofProject).adopt(ctx, otherAgents)
}

func (s *Settings) wasOfferedOwn() bool {
	return (&Project{settings: s, store: workspace.NewProjects(s.Paths.Config)}).WasOfferedAdoption(false)
}
