package setup

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/origin"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Skill is a name, and the origin that has it here. The origin is empty if no skill has.
type Skill struct {
	Name   string
	Origin origin.Origin
}

// skillsHere is what tells the workspace's skills from their namesakes.
type skillsHere struct {
	root     string
	worktree workspace.Worktree
	project  *Project
	finder   *origin.Finder
	record   *origin.Record
}

func (s *Settings) newSkillsHere(project *Project, root string) *skillsHere {
	data := s.Paths.Data
	logged := func(ctx context.Context, installed library.Installed) bool {
		return manage.IsLogged(ctx, data, installed)
	}
	return &skillsHere{
		root: root, worktree: workspace.WorktreeOf(root), project: project,
		finder: origin.NewFinder(data, workspace.AndAbove(root, s.Paths.Home), logged), record: origin.NewRecord(data),
	}
}

// skills knows of no project until OpenSkills.
func (s *Settings) skills() *skillsHere {
	if s.here == nil {
		return s.newSkillsHere(nil, s.Paths.Data)
	}
	return s.here
}

// OpenSkills gives what was saved or written by name alone to the skills that have those names
// now. It must come before anything that installs or removes a skill.
func (s *Settings) OpenSkills(ctx context.Context, project *Project, root string) error {
	s.here = s.newSkillsHere(project, root)
	owners, err := s.here.record.Read()
	if err != nil {
		return err
	}
	if owners.Recorded() && len(s.claimsOfInstalled(ctx, s.User.Settings.SkillSettings, owners)) == 0 {
		return nil
	}
	if !owners.Recorded() && !s.mayHaveSavedByName() {
		return nil
	}
	return s.withOwners(ctx, func(origin.Owners, map[string]json.RawMessage) error { return nil })
}

// withOwners saves what change makes of the owners. It also gives change the person's entries as
// their file has them now.
func (s *Settings) withOwners(ctx context.Context, change func(origin.Owners, map[string]json.RawMessage) error) error {
	record := s.skills().record
	return record.Exclusively(ctx, func(stored origin.Owners) error {
		file, err := config.ReadFile(s.User.Path)
		if err != nil {
			return err
		}
		owners, entries := stored.Clone(), file.Settings.SkillSettings
		if !stored.Recorded() {
			if err := s.upgradeOwners(ctx, owners, entries); err != nil {
				return err
			}
		}
		maps.Copy(owners.Settings, s.claimsOfInstalled(ctx, entries, owners))
		if err := change(owners, entries); err != nil {
			return err
		}
		return record.Write(owners)
	})
}

// claimsOfInstalled finds owners for the entries that were written ahead. A project's skill does
// not take one merely by being there: it must be trusted, and run.
func (s *Settings) claimsOfInstalled(
	ctx context.Context, entries map[string]json.RawMessage, owners origin.Owners,
) map[string]origin.Origin {
	waiting := slices.DeleteFunc(slices.Collect(maps.Keys(entries)), func(label string) bool {
		return owners.Settings[origin.Fold(label)] != ""
	})
	if len(waiting) == 0 {
		return nil
	}
	claims := map[string]origin.Origin{}
	for _, found := range s.installedSkills() {
		for _, label := range waiting {
			if origin.Labels(label, found.Name) && found.HasCode() {
				claims[origin.Fold(label)] = s.SkillOf(ctx, found).Origin
			}
		}
	}
	return claims
}

func (s *Settings) places() []library.Place {
	return library.Places(s.skills().root, s.Paths)
}

// installedSkills are those that are no project's, also where one of a project's hides them.
func (s *Settings) installedSkills() []library.Found {
	return library.Find(slices.DeleteFunc(s.places(), func(p library.Place) bool { return p.Scope == library.Project }))
}

func skillIn(all []library.Found, name string) (library.Found, bool) {
	for _, found := range all {
		if found.Is(name) {
			return found, true
		}
	}
	return library.Found{}, false
}

// SkillOf finds a skill's origin as it is now. A project's skill in a linked worktree is the one of
// the main checkout, with its answers, settings and data, unless it has been given some of its own.
func (s *Settings) SkillOf(ctx context.Context, found library.Found) Skill {
	here := s.skills()
	own := here.finder.Of(ctx, found)
	if found.Scope != library.Project || !here.worktree.Exists() {
		return Skill{found.Name, own}
	}
	if owners, err := here.record.Read(); err != nil || owners.Has(own) {
		return Skill{found.Name, own}
	}
	return Skill{found.Name, own.InMainCheckout()}
}

// SkillCalled is the skill that the person means by a name. A project that they have not trusted
// cannot take what they save for an installed skill by hiding it.
func (s *Settings) SkillCalled(ctx context.Context, name string) Skill {
	found, exists := skillIn(library.Find(s.places()), name)
	if !exists {
		return Skill{Name: name}
	}
	installed, hidden := skillIn(s.installedSkills(), name)
	project := s.skills().project
	if hidden && installed != found && (!found.HasCode() || project == nil || project.Awaits()) {
		found = installed
	}
	return s.SkillOf(ctx, found)
}

// Claim makes a skill the owner of all that OfSkill returns for it, before it runs.
func (s *Settings) Claim(ctx context.Context, k Skill) error {
	owners, err := s.skills().record.Read()
	if err != nil || owners.Recorded() && !s.hasUnclaimed(k, owners) {
		return err
	}
	return s.withOwners(ctx, func(owners origin.Owners, entries map[string]json.RawMessage) error {
		if label, found := s.projectLabel(k.Name); found {
			s.claimSecrets(k, s.Project.Settings.SkillSettings[label], owners)
			return nil
		}
		for _, label := range labelsOf(k, entries, owners) {
			owners.Settings[origin.Fold(label)] = k.Origin
		}
		return nil
	})
}

func (s *Settings) hasUnclaimed(k Skill, owners origin.Owners) bool {
	if label, found := s.projectLabel(k.Name); found {
		refs := refsIn(s.Project.Settings.SkillSettings[label])
		return slices.ContainsFunc(refs, func(ref string) bool { return s.ownerOfSecret(ref, owners) == "" })
	}
	labels := labelsOf(k, s.User.Settings.SkillSettings, owners)
	return slices.ContainsFunc(labels, func(label string) bool { return owners.Settings[origin.Fold(label)] == "" })
}

// claimSecrets gives a skill the secrets in a project's entry that are no one's yet.
func (s *Settings) claimSecrets(k Skill, entry json.RawMessage, owners origin.Owners) {
	for _, ref := range refsIn(entry) {
		if k.Origin != "" && s.ownerOfSecret(ref, owners) == "" {
			owners.Secrets[ref] = k.Origin
		}
	}
}

// ownerOfSecret is empty for a text that is no reference, or no one's. A project that copies a
// reference from the person's own settings does not come to own it.
func (s *Settings) ownerOfSecret(ref string, owners origin.Owners) origin.Origin {
	if !secret.IsRef(ref) {
		return ""
	}
	if owner := owners.Secrets[ref]; owner != "" {
		return owner
	}
	if ref == s.User.Settings.Email.APIKey || ref == s.User.Settings.Email.APISecret {
		return origin.Bundled(mailSkill)
	}
	entries := s.User.Settings.SkillSettings
	for _, label := range slices.Sorted(maps.Keys(entries)) {
		if slices.Contains(refsIn(entries[label]), ref) {
			return owners.Settings[origin.Fold(label)]
		}
	}
	return ""
}

func refsIn(entry json.RawMessage) (refs []string) {
	eachRef(gjson.ParseBytes(entry), func(ref string) { refs = append(refs, ref) })
	return refs
}
