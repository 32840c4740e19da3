package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/origin"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

// namesakes lists the other origins that have saved settings, and data, under a skill's name.
func (s *Settings) namesakes(k Skill, owners origin.Owners) (withSettings, withData []origin.Origin) {
	add := func(list []origin.Origin, owner origin.Origin) []origin.Origin {
		if owner == "" || owner == k.Origin {
			return list
		}
		return append(list, owner)
	}
	for label := range s.User.Settings.SkillSettings {
		if origin.Labels(label, k.Name) {
			withSettings = add(withSettings, owners.Settings[origin.Fold(label)])
		}
	}
	for _, ref := range s.projectSecrets(k) {
		withSettings = add(withSettings, s.ownerOfSecret(ref, owners))
	}
	for label, owner := range owners.Data {
		if origin.Labels(label, k.Name) && s.holdsData(label) {
			withData = add(withData, owner)
		}
	}
	return withSettings, withData
}

func (s *Settings) projectSecrets(k Skill) []string {
	if label, found := s.projectLabel(k.Name); found {
		return refsIn(s.Project.Settings.SkillSettings[label])
	}
	return nil
}

func distinct(lists ...[]origin.Origin) []origin.Origin {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Withheld tells the person what is saved under a skill's name and is not its own. It is empty
// once the skill has settings, or data, of its own in their place.
func (s *Settings) Withheld(k Skill) string {
	owners, err := s.skills().record.Read()
	if err != nil || k.Origin == "" {
		return ""
	}
	withSettings, withData := s.namesakes(k, owners)
	own, _ := s.OfSkill(k) // A call reports settings that are malformed.
	lacksSecret := slices.ContainsFunc(s.projectSecrets(k), func(ref string) bool {
		return slices.Contains(withSettings, s.ownerOfSecret(ref, owners))
	})
	if len(own) > 0 && !lacksSecret {
		withSettings = nil
	}
	if label, found := dataLabel(k, owners); len(own) > 0 || found && s.holdsData(label) {
		withData = nil
	}
	var names []string
	for _, other := range distinct(withSettings, withData) {
		names = append(names, other.String())
	}
	switch {
	case names != nil:
		return fmt.Sprintf("The settings and data saved under the name %s belong to another origin: %s. "+
			"This one is %s, and gets none of them. `agent-code skills set %[1]s` gives it its own, "+
			"and `agent-code skills adopt %[1]s` hands those over.",
			k.Name, strings.Join(names, ", and "), k.Origin)
	case len(own) == 0 && origin.Fold(k.Name) == origin.Fold(mailSkill) && len(s.mailSettings()) > 0:
		return fmt.Sprintf("email_api is for the bundled %s alone, and this one is %s. "+
			"`agent-code skills set %[1]s` gives it settings of its own.", mailSkill, k.Origin)
	}
	return ""
}

// Adopt gives a skill what another origin has saved under its name, once the person agrees.
// The text from picks that origin, and may be empty if there is only one.
func (s *Settings) Adopt(ctx context.Context, k Skill, from string, asker ask.Asker) (origin.Origin, error) {
	giver, err := s.findGiver(k, from)
	if err != nil {
		return "", err
	}
	question := fmt.Sprintf("Take the settings, secrets and data from %s, and give them to %s?", giver, k.Origin)
	if err := ask.Confirm(ctx, asker, question, ""); err != nil {
		return "", err
	}
	return giver, s.withOwners(ctx, func(owners origin.Owners, _ map[string]json.RawMessage) error {
		for label, owner := range owners.Settings {
			if owner == giver && origin.Labels(label, k.Name) {
				owners.Settings[label] = k.Origin
			}
		}
		for _, ref := range s.projectSecrets(k) {
			if s.ownerOfSecret(ref, owners) == giver {
				owners.Secrets[ref] = k.Origin
			}
		}
		s.adoptData(k, giver, owners)
		return nil
	})
}

func (s *Settings) findGiver(k Skill, from string) (origin.Origin, error) {
	owners, err := s.skills().record.Read()
	if err != nil {
		return "", err
	}
	all := distinct(s.namesakes(k, owners))
	if len(all) == 0 {
		return "", fmt.Errorf("no other skill has saved anything under the name %s", k.Name)
	}
	picked := slices.DeleteFunc(slices.Clone(all), func(o origin.Origin) bool { return from != "" && !o.Is(from) })
	if len(picked) == 1 {
		return picked[0], nil
	}
	lines := []string{"say with --from which of these it is to take over from:"}
	for _, other := range all {
		lines = append(lines, string(other))
	}
	return "", fmt.Errorf("%s: %s", k.Name, strings.Join(lines, "\n  "))
}

// adoptData keeps the folder that the skill had, as no one's, so that it can be adopted back.
func (s *Settings) adoptData(k Skill, giver origin.Origin, owners origin.Owners) {
	for _, label := range slices.Sorted(maps.Keys(owners.Data)) {
		if owners.Data[label] != giver || !origin.Labels(label, k.Name) || !s.holdsData(label) {
			continue
		}
		if former, found := dataLabel(k, owners); found {
			owners.Data[former] = origin.Unknown
		}
		owners.Data[label] = k.Origin
		return
	}
}
