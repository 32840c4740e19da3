package personal

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/origin"
	"github.com/agent-code/agent-code/shared/bundle"
)

const (
	// Instructions is the name and the key of the person's AGENTS.md. A skill's key is in lower case.
	Instructions = "AGENTS.md"

	revisionVersion = 1
	// revisionPrefix and a revision's id make its key among the account's values.
	revisionPrefix = "personal/"
)

// revision is an item as one machine had it. Its id is also that of the attachment with its files.
type revision struct {
	Version int `json:"version"`
	// Name is Instructions, or a skill's folder.
	Name string `json:"name"`
	// Digest is that of its files' manifest. A removal has none.
	Digest   bundle.Digest `json:"digest,omitzero"`
	Replaces []string      `json:"replaces,omitempty"`

	id string
}

func (r revision) removes() bool { return r.Digest == bundle.Digest{} }

// keyOf gives one key to the names that count as the same.
func keyOf(name string) string {
	if name == Instructions {
		return name
	}
	return origin.Fold(norm.NFC.String(name))
}

// checkName accepts a name that is one visible folder on every system.
func checkName(name string) error {
	odd := strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.+ ", r)
	})
	if odd || !filepath.IsLocal(name) || strings.Trim(name, ". ") != name || utf8.RuneCountInString(name) > 64 {
		return errors.New(`give its folder a name of up to 64 letters and digits, with "-" or "_" between`)
	}
	return nil
}

func parseRevision(id string, data []byte) (r revision, ok bool) {
	err := json.Unmarshal(data, &r)
	r.id = id
	return r, err == nil && r.Version == revisionVersion && chat.IsID(id) && checkName(r.Name) == nil
}

// readHistory sorts the account's revisions by item, and counts those that it cannot read.
func readHistory(values map[string]json.RawMessage) (history map[string]revisions, unread int) {
	history = map[string]revisions{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		id, isRevision := strings.CutPrefix(key, revisionPrefix)
		if !isRevision {
			continue
		}
		if r, ok := parseRevision(id, values[key]); ok {
			history[keyOf(r.Name)] = append(history[keyOf(r.Name)], r)
		} else {
			unread++
		}
	}
	return history, unread
}

// revisions are of one item.
type revisions []revision

func (all revisions) where(wanted func(revision) bool) (some revisions) {
	for _, r := range all {
		if wanted(r) {
			some = append(some, r)
		}
	}
	return some
}

// heads are those that none replaces.
func (all revisions) heads() revisions {
	replaced := map[string]bool{}
	for _, r := range all {
		for _, id := range r.Replaces {
			replaced[id] = true
		}
	}
	return all.where(func(r revision) bool { return !replaced[r.id] })
}

// live leaves out the removals.
func (all revisions) live() revisions {
	return all.where(func(r revision) bool { return !r.removes() })
}

func (all revisions) with(digest bundle.Digest) revisions {
	return all.where(func(r revision) bool { return r.Digest == digest })
}

func (all revisions) without(digest bundle.Digest) revisions {
	return all.where(func(r revision) bool { return r.Digest != digest })
}

func (all revisions) ids() (ids []string) {
	for _, r := range all {
		ids = append(ids, r.id)
	}
	return ids
}
