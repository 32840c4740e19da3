package syncing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/cloudsync"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/skill"
)

const (
	linkPrefix  = "link/"
	agentPrefix = "agent/"
)

// link is a skill in another agent's folder. It names the release too, so that another skill of
// the same name is not linked. A hand-made one has no ref.
type link struct {
	name       skill.Name
	agent, ref string
}

func (l link) key() string { return l.name.Key() + "/" + l.agent + "/" + l.ref }

// parseLink refuses an agent that only a later version knows.
func parseLink(key string) (_ link, ok bool) {
	parts := strings.SplitN(key, "/", 3)
	if len(parts) != 3 {
		return link{}, false
	}
	name, err := skill.ParseName(parts[0])
	l := link{name, strings.ToLower(parts[1]), parts[2]}
	return l, err == nil && library.CheckAgents([]string{l.agent}) == nil && l.key() == key
}

// followLinks mirrors which skill is linked to which other agent.
func (s *Syncer) followLinks(ctx context.Context, outcome *Outcome) error {
	return s.engine.Follow(ctx, cloudsync.Mirror{
		Prefix: linkPrefix,
		Read:   s.links,
		Write: func(ctx context.Context, key, value string) error {
			l, ok := parseLink(key)
			if !ok {
				return cloudsync.ErrKept
			}
			return s.followLink(ctx, l, value != "", outcome)
		},
	})
}

func (s *Syncer) links() (map[string]string, error) {
	all, err := s.library.List()
	values := map[string]string{}
	for _, installed := range all {
		for _, agent := range installed.Agents {
			values[link{installed.Name, agent, installed.Ref}.key()] = "true"
		}
	}
	return values, err
}

// followLink lets the link of a skill that is not here wait for it. Why it is not is told of the skill.
func (s *Syncer) followLink(ctx context.Context, l link, wanted bool, outcome *Outcome) error {
	name, agent := l.name, l.agent
	installed, err := s.library.Get(name)
	if err != nil && !errors.Is(err, library.ErrNotInstalled) {
		return err
	}
	if installed.Ref != l.ref {
		return cloudsync.ErrKept
	}
	state, err := personal.ReadState(ctx, s.engine.Replica)
	if err != nil {
		return err
	}
	agents := withAgent(installed.Agents, agent, wanted)
	unlinked, err := s.library.SetAgents(ctx, name, agents, state.Shared(string(name)))
	if errors.Is(err, library.ErrNotInstalled) {
		return cloudsync.ErrKept
	}
	if err != nil {
		return fmt.Errorf("the link of %s to %s does not follow your other machines: %w", name, agent, err)
	}
	for _, why := range unlinked {
		outcome.Notices = append(outcome.Notices, fmt.Sprintf("%s is not linked to the other agent: %s", name, why))
	}
	if !wanted {
		outcome.Skills = append(outcome.Skills, fmt.Sprintf("Unlinked %s from %s", name, agent))
	} else if len(unlinked) == 0 {
		outcome.Skills = append(outcome.Skills, fmt.Sprintf("Linked %s to %s", name, agent))
	}
	return nil
}

func withAgent(agents []string, agent string, wanted bool) []string {
	agents = slices.DeleteFunc(append([]string{}, agents...), func(other string) bool { return strings.EqualFold(other, agent) })
	if wanted {
		return append(agents, agent)
	}
	return agents
}

// followAgents mirrors the setting that says where new skills are linked.
func (s *Syncer) followAgents(ctx context.Context) error {
	return s.engine.Follow(ctx, cloudsync.Mirror{
		Prefix: agentPrefix,
		Read: func() (map[string]string, error) {
			values := map[string]string{}
			for _, agent := range library.MergeAgents(s.Settings.Agents) {
				values[agent] = "true"
			}
			return values, nil
		},
		Write: func(ctx context.Context, agent, value string) error {
			if value != "" && library.CheckAgents([]string{agent}) != nil {
				return cloudsync.ErrKept
			}
			return s.Settings.Update(ctx, "agents", func(current *config.Settings) any {
				return withAgent(current.Agents, agent, value != "")
			})
		},
	})
}
