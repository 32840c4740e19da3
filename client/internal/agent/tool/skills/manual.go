package skills

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/library"
)

// StartMark is what a message loads, beside tools, when the person starts a skill with it.
// So the chat itself remembers, also when it is resumed or rewound. No tool can have such a name.
func StartMark(name string) string { return "/" + name }

// InChat returns the same skills for a chat in which the person may have started manual ones.
func (s *Set) InChat(started func(name string) bool) *Set {
	return &Set{s.shared, started}
}

func (s *Set) isStarted(found library.Found) bool { return s.started != nil && s.started(found.Name) }

// Withheld refuses a skill that only the person can start, until they have. It looks at the files
// as they are now, which an update may have changed.
func (s *Set) Withheld(found library.Found) error {
	if found.Manual() && !s.isStarted(found) {
		return refusal(found)
	}
	return nil
}

// wasManual remembers its answer, for lists that are made often. A call goes by Withheld.
func (s *Set) wasManual(found library.Found) bool {
	manual, known := s.manual.Load(found)
	if !known {
		manual = found.Manual()
		s.manual.Store(found, manual)
	}
	return manual == true
}

func refusal(found library.Found) error {
	return fmt.Errorf("only the person can start the skill %s, with /%[1]s; do not try to get around that", found.Name)
}

// refusing stands in for a tool of a withheld skill, and tells the model nothing about it.
func refusing(o offer) tool.Tool {
	return tool.Tool{
		Name: o.name, Description: "Not available.", Parameters: json.RawMessage(noParameters),
		Prepare: func(context.Context, json.RawMessage) (tool.Action, error) { return tool.Action{}, refusal(o.owner) },
	}
}
