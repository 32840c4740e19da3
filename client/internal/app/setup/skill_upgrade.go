package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/origin"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/skills"
)

// Version 0.1 kept settings, data and remembered answers by a skill's name. This file gives each
// to the origin that has the name at the upgrade. Nothing is moved or deleted, each step can be
// repeated, and the owners are written last and at once: a crash only makes the next start do it again.

// mayHaveSavedByName spares a new machine the record until it needs one.
func (s *Settings) mayHaveSavedByName() bool {
	decided, _ := workspace.NewProjects(s.Paths.Config).All() // What uses a damaged file reports it.
	return len(s.SkillSettings) > 0 || len(decided) > 0 ||
		isThere(s.SkillDataDir()) || isThere(library.New(s.Paths.Data).Dir())
}

// holders is who has each name at the upgrade, by its folded spelling.
type holders map[string]origin.Origin

// trustedProject is one that is trusted as it is now, since only its skills can have run.
type trustedProject struct {
	root    string
	skills  holders
	entries map[string]json.RawMessage
}

func (s *Settings) upgradeOwners(ctx context.Context, owners origin.Owners, entries map[string]json.RawMessage) error {
	if err := recordBundled(library.New(s.Paths.Data)); err != nil {
		return err
	}
	decided, err := workspace.NewProjects(s.Paths.Config).All()
	if err != nil {
		return err
	}
	installed, projects := s.installedHolders(ctx), s.trustedProjects(ctx, decided)
	holderOf := func(name string) origin.Origin {
		return cmp.Or(installed[origin.Fold(name)], soleHolder(projects, name))
	}
	folders, _ := os.ReadDir(s.SkillDataDir()) // A folder that has no owner is given to no skill.
	hasRun := map[string]bool{}
	for _, folder := range folders {
		owners.Data[folder.Name()] = cmp.Or(holderOf(folder.Name()), formerHolder(folder.Name()))
		hasRun[origin.Fold(folder.Name())] = true
	}
	for label, entry := range entries {
		owner := holderOf(label)
		// An entry with no secret, of a skill that never ran, was written ahead of an install.
		if owner != "" || hasRun[origin.Fold(label)] || refsIn(entry) != nil {
			owners.Settings[origin.Fold(label)] = cmp.Or(owner, formerHolder(label))
		}
	}
	holderIn := func(root, name string) origin.Origin {
		var own origin.Origin
		if at := slices.IndexFunc(projects, func(p trustedProject) bool { return p.root == root }); at >= 0 {
			own = projects[at].skills[origin.Fold(name)]
		}
		return cmp.Or(own, installed[origin.Fold(name)], origin.Unknown)
	}
	for _, project := range projects {
		for label, entry := range project.entries {
			s.claimSecrets(Skill{label, holderIn(project.root, label)}, entry, owners)
		}
	}
	return s.bindAnswers(ctx, decided, holderIn)
}

// formerHolder is the owner of what a skill that is gone has left. The way to a newer bundled skill
// is to delete its folder and install it again, so one of those is expected back.
func formerHolder(name string) origin.Origin {
	bundled, _ := fs.ReadDir(skills.FS(), ".") // It is part of the program.
	isIt := func(entry fs.DirEntry) bool { return origin.Fold(entry.Name()) == origin.Fold(name) }
	if slices.ContainsFunc(bundled, isIt) {
		return origin.Bundled(name)
	}
	return origin.Unknown
}

// recordBundled takes a folder with a bundled skill's name for a copy of it. The library believes
// that only while the two have a file in common.
func recordBundled(global *library.Library) error {
	bundled, err := fs.ReadDir(skills.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range bundled {
		name := entry.Name()
		if !isThere(filepath.Join(global.Dir(), name)) || global.SourceOf(name) != "" {
			continue
		}
		files, err := fs.Sub(skills.FS(), name)
		if err == nil {
			err = global.RecordSource(name, files, library.FromBundle)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// installedHolders includes the revoked skills, which an update brings back.
func (s *Settings) installedHolders(ctx context.Context) holders {
	all := holdersAmong(ctx, s.skills().finder, s.installedSkills())
	global := library.New(s.Paths.Data)
	revoked, _ := os.ReadDir(filepath.Join(s.Paths.Data, "revoked")) // Most machines have none.
	for _, entry := range revoked {
		if installed, err := global.Get(skill.Name(entry.Name())); err == nil && installed.Revoked != nil {
			all[origin.Fold(entry.Name())] = origin.Signed(installed.Pin)
		}
	}
	return all
}

// holdersAmong leaves out the skills without code, for which nothing can have been saved.
func holdersAmong(ctx context.Context, finder *origin.Finder, all []library.Found) holders {
	held := holders{}
	for _, found := range all {
		if found.HasCode() {
			held[origin.Fold(found.Name)] = finder.Of(ctx, found)
		}
	}
	return held
}

func (s *Settings) trustedProjects(ctx context.Context, decided map[string]workspace.Project) (all []trustedProject) {
	store := workspace.NewProjects(s.Paths.Config)
	var candidates []*Project
	if current := s.skills().project; current != nil {
		candidates = append(candidates, current)
	}
	for dir, decisions := range decided {
		if decisions.Trusted != "" {
			candidates = append(candidates, &Project{Dir: dir, settings: s, store: store})
		}
	}
	for _, project := range candidates {
		claimed := project.claims()
		if trusted, _ := project.trusts(claimed); !trusted { // What cannot be read was not trusted.
			continue
		}
		one := trustedProject{root: project.root(claimed.settings)}
		finder := s.newSkillsHere(project, one.root).finder
		one.skills = holdersAmong(ctx, finder, library.Find(library.ProjectPlaces(one.root, s.Paths)))
		if claimed.settings != nil {
			one.entries = claimed.settings.Settings.SkillSettings
		}
		all = append(all, one)
	}
	return all
}

// soleHolder is Unknown if projects have different skills of that name, since any may be the owner.
func soleHolder(projects []trustedProject, name string) (holder origin.Origin) {
	for _, project := range projects {
		own := project.skills[origin.Fold(name)]
		if own != "" && holder != "" && own != holder {
			return origin.Unknown
		}
		holder = cmp.Or(holder, own)
	}
	return holder
}

// bindAnswers ties each "always" for a skill to the origin that has its name in that workspace.
func (s *Settings) bindAnswers(
	ctx context.Context, decided map[string]workspace.Project, holderIn func(root, name string) origin.Origin,
) error {
	store := workspace.NewProjects(s.Paths.Config)
	for root, decisions := range decided {
		originOf := func(name string) string { return string(holderIn(root, name)) }
		bound := func(rules []string) (all []string) {
			for _, rule := range rules {
				all = append(all, permission.BindToOrigin(rule, originOf))
			}
			return all
		}
		if slices.Equal(bound(decisions.Allow), decisions.Allow) {
			continue
		}
		err := store.Update(ctx, root, func(p *workspace.Project) { p.Allow = bound(p.Allow) })
		if err != nil {
			return err
		}
	}
	return nil
}
