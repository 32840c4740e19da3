package source

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// otherLockFile is where `npx skills` records what it has installed in a project.
const otherLockFile = "skills-lock.json"

// Installed is a skill that was put where it is by an install, and so may be someone else's.
type Installed struct {
	// Pin has no Ref if it cannot be told which skill it is.
	library.Pin
}

func (i *Installed) String() string {
	if i.Ref == "" {
		return "an installed skill"
	}
	return "the installed skill " + i.Ref
}

// installedAt returns nil for a folder that no install made. A record that cannot be read counts as one that has it.
func (t *Tree) installedAt(dir string) *Installed {
	place := filepath.Dir(dir)
	name := skill.Name(filepath.Base(dir))
	switch {
	case t.library == nil:
	case place == t.globalDir:
		return receivedBy(t.library, name)
	case filepath.Dir(place) == filepath.Dir(t.globalDir):
		// The rest of the data folder, where revoked and edited copies are kept.
		return &Installed{}
	case t.library.Claude != "" && place == workspace.Resolve(t.root, filepath.Join(t.library.Claude, "skills")):
		return t.installedIn(workspace.Resolve(t.root, t.library.Home), name)
	}
	agent := filepath.Base(filepath.Dir(place))
	if filepath.Base(place) != "skills" || agent != ".agents" && agent != ".claude" {
		return nil
	}
	return t.installedIn(filepath.Dir(filepath.Dir(place)), name)
}

// installedIn looks for a skill in a project, or among the links and copies in the home folder.
func (t *Tree) installedIn(project string, name skill.Name) *Installed {
	lock, err := lockfile.Read(project)
	if err != nil {
		return &Installed{}
	}
	if entry, pinned := lock.Find(name); pinned {
		return &Installed{entry.Pin}
	}
	if installed := installedByOthers(project, name); installed != nil || t.library == nil {
		return installed
	}
	if project == workspace.Resolve(t.root, t.library.Home) {
		if global, err := t.library.Get(name); err == nil && len(global.Agents) > 0 {
			return &Installed{global.Pin}
		}
	}
	return receivedBy(t.library.ForProject(project), name)
}

func receivedBy(lib *library.Library, name skill.Name) *Installed {
	installed, err := lib.Get(name)
	if errors.Is(err, library.ErrNotInstalled) {
		return nil
	}
	return &Installed{installed.Pin}
}

func installedByOthers(project string, name skill.Name) *Installed {
	data, err := os.ReadFile(filepath.Join(project, otherLockFile))
	if err != nil {
		return nil
	}
	var lock struct{ Skills map[string]any }
	if json.Unmarshal(data, &lock) != nil {
		return &Installed{}
	}
	for written := range lock.Skills {
		if skill.Slug(written).Key() == skill.Slug(string(name)).Key() {
			return &Installed{}
		}
	}
	return nil
}

// installedAround is installedAt for a folder and for those above it.
func (t *Tree) installedAround(dir string) *Installed {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if installed := t.installedAt(dir); installed != nil {
			return installed
		}
	}
	return nil
}
