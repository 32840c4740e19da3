package setup

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/origin"
)

// SkillDataDir holds the skills' data folders.
func (s *Settings) SkillDataDir() string { return filepath.Join(s.Paths.Data, "skill-data") }

// dataLabel finds a skill's folder. An origin that had two names before it had an owner may have
// two folders, and then each name keeps its own.
func dataLabel(k Skill, owners origin.Owners) (label string, found bool) {
	var owned []string
	for label, owner := range owners.Data {
		if owner == k.Origin {
			owned = append(owned, label)
		}
	}
	if owned == nil {
		return "", false
	}
	slices.Sort(owned)
	return owned[max(slices.IndexFunc(owned, func(label string) bool { return origin.Labels(label, k.Name) }), 0)], true
}

// DataOfSkill returns the name of a skill's folder in SkillDataDir, and gives it one if need be.
func (s *Settings) DataOfSkill(ctx context.Context, k Skill) (label string, err error) {
	owners, err := s.skills().record.Read()
	if label, found := dataLabel(k, owners); found || err != nil {
		return label, err
	}
	err = s.withOwners(ctx, func(owners origin.Owners, _ map[string]json.RawMessage) error {
		if given, found := dataLabel(k, owners); found {
			label = given
			return nil
		}
		taken := slices.Collect(maps.Keys(owners.Data))
		label = origin.FreeLabel(k.Name, func(label string) bool {
			return !library.Found{Name: label}.Is(taken...) && !isThere(filepath.Join(s.SkillDataDir(), label))
		})
		owners.Data[label] = k.Origin
		return nil
	})
	return label, err
}

// holdsData does not count a Python environment, which can be made again.
func (s *Settings) holdsData(label string) bool {
	entries, _ := os.ReadDir(filepath.Join(s.SkillDataDir(), label)) // It is made at the skill's first start.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".venv-")
	})
}
