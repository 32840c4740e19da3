package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/skills"
)

// Bundled is a skill that comes with the program.
type Bundled struct {
	Name        string            `json:"name"`
	Version     skill.Version     `json:"version"`
	Description string            `json:"description"`
	State       library.CopyState `json:"state"`
	Permissions skill.Declaration `json:"permissions"`
	// Copied reports that InstallBundled has just put it in place.
	Copied bool `json:"copied,omitempty"`

	files fs.FS
}

// BundledSkills lists the bundled skills, and how the library's copies compare.
func (a *App) BundledSkills() ([]Bundled, error) {
	entries, err := fs.ReadDir(skills.FS(), ".")
	if err != nil {
		return nil, err
	}
	var all []Bundled
	for _, entry := range entries {
		files, err := fs.Sub(skills.FS(), entry.Name())
		if err != nil {
			return nil, err
		}
		info, err := skill.Read(files, entry.Name())
		if err != nil {
			return nil, err
		}
		state, err := a.Library.Compare(entry.Name(), files)
		if err != nil {
			return nil, err
		}
		all = append(all, Bundled{
			Name: entry.Name(), Version: info.Version, Description: info.Description, State: state,
			Permissions: skill.ReadDeclaration(files), files: files,
		})
	}
	return all, nil
}

// InstallBundled copies the named bundled skills, or all of them, and overwrites nothing.
func (a *App) InstallBundled(ctx context.Context, names []string) ([]Bundled, error) {
	all, err := a.BundledSkills()
	if err != nil {
		return nil, err
	}
	is := func(b Bundled, names ...string) bool { return library.Found{Name: b.Name}.Is(names...) }
	for _, name := range names {
		if !slices.ContainsFunc(all, func(b Bundled) bool { return is(b, name) }) {
			return nil, fmt.Errorf("no bundled skill is called %q; `agent-code skills list` shows them, and `agent-code manage install` installs others", name)
		}
	}
	all = slices.DeleteFunc(all, func(b Bundled) bool { return len(names) > 0 && !is(b, names...) })
	for i := range all {
		bundled := &all[i]
		if bundled.State, err = a.Library.Copy(ctx, bundled.Name, bundled.files, library.FromBundle); err != nil {
			return nil, err
		}
		if bundled.State == library.Absent {
			bundled.State, bundled.Copied = library.Identical, true
		}
	}
	return all, nil
}

// FindSkills lists every skill folder that the agent would look at here, nearest first.
func (a *App) FindSkills() []library.Found {
	return library.Find(library.Places(a.Root, a.Settings.Paths))
}

// Lacks says what a skill needs and does not find here, in words that complete "it ...", or is empty.
func (a *App) Lacks(found library.Found) string {
	return toolset.MachineOf(a.Settings).Lacks(found.Conditions().Needs)
}

// EnableSkill switches a skill on or off, by its folder's name.
func (a *App) EnableSkill(ctx context.Context, name string, enabled bool) error {
	named := library.Found{Name: name}
	all := a.FindSkills()
	if at := slices.IndexFunc(all, func(f library.Found) bool { return f.Is(name) }); at >= 0 {
		named = all[at]
	} else if !named.Is(a.Settings.DisabledSkills...) {
		return errors.New("no skill here is called " + name + "; see `agent-code skills list` and `agent-code manage list`")
	}
	return a.Settings.Update(ctx, "disabled_skills", func(current *config.Settings) any {
		return library.WithDisabled(current.DisabledSkills, named.Name, !enabled)
	})
}
