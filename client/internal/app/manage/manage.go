// Package manage is what a person can do with a registry's skills, for every front end.
//
// It takes names, versions and digests from the verified log only. The registry's API is
// asked just for search results and descriptions, which decide nothing.
package manage

import (
	"context"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Store is one registry and the skills on this machine.
type Store struct {
	Registry *account.Registry
	Library  *library.Library
	Settings *config.Config
	Asker    ask.Asker
	// Show puts before the person what needs no answer. It may be nil.
	Show func(text string)
	// Tell is Show for what is no warning. It is nil where a page has shown that already.
	Tell func(text string)

	// namespaces holds what was replayed since the last refresh, and disclosed how asking for their private parts went.
	namespaces map[skill.Publisher]*trust.Namespace
	disclosed  map[skill.Publisher]error
}

const maxSearchResults = 100

func (s *Store) show(text string) {
	if s.Show != nil {
		s.Show(text)
	}
}

// Search lists matching skills, best first.
func (s *Store) Search(ctx context.Context, query string, limit int) ([]api.Skill, error) {
	return s.Registry.Search(ctx, skill.Shorten(query, 200), min(limit, maxSearchResults))
}
