package skills

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/parallel"
	"github.com/agent-code/agent-code/shared/skill"
)

// StartMark is what a message loads, beside tools, when the person starts a skill with it.
// So the chat itself remembers, also when it is resumed or rewound. No tool can have such a name.
func StartMark(name string) string { return "/" + name }

// InChat returns the same skills for a chat in which the person may have started manual ones.
func (s *Set) InChat(started func(name string) bool) *Set {
	return &Set{s.shared, started}
}

func (s *Set) isStarted(found library.Found) bool { return s.started != nil && s.started(found.Name) }

// Withheld refuses a skill that the model is not offered, until the person has started it. It looks
// at the files as they are now, which an update may have changed.
func (s *Set) Withheld(found library.Found) error {
	if s.isStarted(found) {
		return nil
	}
	conditions := found.Conditions()
	if conditions.Manual {
		return fmt.Errorf("only the person can start the skill %s, with /%[1]s; do not try to get around that", found.Name)
	}
	if lack := s.Machine.Lacks(conditions.Needs); lack != "" {
		return fmt.Errorf("the skill %s does not work here: it %s", found.Name, lack)
	}
	return nil
}

// isOffered reports whether the model is told of a skill.
func (s *Set) isOffered(conditions skill.Conditions) bool {
	return !conditions.Manual && s.Machine.Lacks(conditions.Needs) == ""
}

// standing is who a skill is listed for.
type standing struct{ model, person bool }

// standingOf remembers its answer, for lists that are made often. A call goes by Withheld.
func (s *Set) standingOf(found library.Found) standing {
	if known, is := s.standings.Load(found); is {
		return known.(standing)
	}
	conditions := found.Conditions()
	now := standing{model: s.isOffered(conditions), person: !conditions.ModelOnly}
	s.standings.Store(found, now)
	return now
}

// Startable lists the skills that are slash commands.
func (s *Set) Startable() (all []library.Found) {
	for i, standing := range parallel.Map(s.Found, s.standingOf) {
		if standing.person {
			all = append(all, s.Found[i])
		}
	}
	return all
}

// refusing stands in for a tool of a withheld skill, and tells the model nothing about it.
func refusing(name string, refusal error) tool.Tool {
	return tool.Tool{
		Name: name, Description: "Not available.", Parameters: json.RawMessage(noParameters),
		Prepare: func(context.Context, json.RawMessage) (tool.Action, error) { return tool.Action{}, refusal },
	}
}
