package trust

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/shared/skill"
)

// Scope limits a key. It is empty for a machine's key, which may do all that its account
// may. A token's is ReadOnly, or a list such as "alice/pdf,acme/*" of the skills that it
// may publish, withdraw and read. A name that is not in the log is given as its Tag.Short.
type Scope string

// ReadOnly may read whatever the account may, and nothing else.
const ReadOnly Scope = "read"

const maxScopeLength = 512

// ParseScope reads a token's scope.
func ParseScope(s string) (Scope, error) {
	if s == string(ReadOnly) {
		return ReadOnly, nil
	}
	patterns := strings.Split(strings.ToLower(s), ",")
	for _, pattern := range patterns {
		publisher, name, _ := strings.Cut(pattern, "/")
		_, err := skill.ParsePublisher(publisher)
		if err == nil && name != "*" {
			_, err = skill.ParseName(name)
		}
		if err != nil || len(s) > maxScopeLength {
			return "", fmt.Errorf("%.80q is not a short list of skills such as alice/pdf or acme/*", s)
		}
	}
	return Scope(strings.Join(patterns, ",")), nil
}

// names lists what the scope gives for one namespace: names, short tags or "*".
func (s Scope) names(publisher skill.Publisher) (names []skill.Name) {
	for pattern := range strings.SplitSeq(string(s), ",") {
		if name, here := strings.CutPrefix(pattern, string(publisher)+"/"); here {
			names = append(names, skill.Name(name))
		}
	}
	return names
}

// Publishes reports whether the scope covers the releases and withdrawals of the skill with
// that name or tag. With neither, it reports whether it covers every skill.
func (s Scope) Publishes(publisher skill.Publisher, name skill.Name, tag Tag) bool {
	return s == "" || slices.ContainsFunc(s.names(publisher), func(given skill.Name) bool {
		return given == "*" || given.Key() == name.Key() || given == tag.Short()
	})
}

// Reads reports whether the scope covers reading a private skill.
func (s Scope) Reads(publisher skill.Publisher, name skill.Name, tag Tag) bool {
	return s == ReadOnly || s.Publishes(publisher, name, tag)
}

// Reaches reports whether the scope covers reading anything of the publisher's.
func (s Scope) Reaches(publisher skill.Publisher) bool {
	return s == "" || s == ReadOnly || len(s.names(publisher)) > 0
}

// spellsOut reports whether the scope covers a skill by its name alone, which the log then has.
func (s Scope) spellsOut(publisher skill.Publisher, name skill.Name) bool {
	return s.Publishes(publisher, name, Tag{}) && !s.Publishes(publisher, "", Tag{})
}

func isShortTag(name skill.Name) bool {
	_, err := parseHex(string(name + name))
	return err == nil
}

// SpeltOut is for showing. It has names in the place of tags, where one of releases has that tag.
func (s Scope) SpeltOut(releases []Release) Scope {
	patterns := strings.Split(string(s), ",")
	for _, release := range releases {
		tagged := skill.Ref{Publisher: release.Publisher, Name: release.Tag.Short()}.Path()
		if at := slices.Index(patterns, tagged); at >= 0 {
			patterns[at] = release.Ref()
		}
	}
	return Scope(strings.Join(patterns, ","))
}
