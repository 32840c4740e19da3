package origin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// Finder finds the origins of the skills that one workspace sees. It may be used side by side.
type Finder struct {
	global   *library.Library
	projects []*library.Library
	// globalDir is the global library's real folder.
	globalDir func() string
	logged    func(context.Context, library.Installed) bool
	// confirmed holds the pins that logged has vouched for, which takes a replay of a log.
	confirmed sync.Map
}

// NewFinder reads nothing yet. It takes the folders that may have a project's skills. The function
// logged reports whether a registry's log has a release.
func NewFinder(dataDir string, folders []string, logged func(context.Context, library.Installed) bool) *Finder {
	global := library.New(dataDir)
	var projects []*library.Library
	for _, dir := range folders {
		projects = append(projects, global.ForProject(dir))
	}
	return &Finder{
		global: global, projects: projects, logged: logged,
		globalDir: sync.OnceValue(func() string { return workspace.Resolve(dataDir, global.Dir()) }),
	}
}

// Of looks at the folder as it is now. Ask again before each use: another skill can take the
// place of one while the agent runs.
func (f *Finder) Of(ctx context.Context, found library.Found) Origin {
	if found.Scope == library.Global && !isLink(found.Dir) {
		return f.ofGlobal(found.Name)
	}
	resolved := workspace.Resolve(found.Dir, found.Dir)
	parent := filepath.Dir(resolved)
	if parent == f.globalDir() {
		return f.ofGlobal(filepath.Base(resolved))
	}
	for _, project := range f.projects {
		if parent != project.Dir() {
			continue
		}
		if pin, signed := f.releaseIn(ctx, project, resolved); signed {
			return Signed(pin)
		}
	}
	return folder(resolved)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// ofGlobal believes the library's records. Only the person can edit a skill there, which keeps its origin.
func (f *Finder) ofGlobal(name string) Origin {
	if parsed, err := skill.ParseName(name); err == nil {
		installed, err := f.global.Get(parsed)
		switch {
		case errors.Is(err, library.ErrNotInstalled):
		case err != nil:
			return Origin("damaged:" + name)
		case string(installed.Name) != name:
		case installed.Replaced():
			return folder(name)
		case installed.Ref != "":
			return Signed(installed.Pin)
		case installed.From != "" && !installed.OwnsItsFolder:
			return folder(installed.From)
		default:
			return folder(name)
		}
	}
	switch source := f.global.SourceOf(name); source {
	case "":
		return folder(name)
	case library.FromBundle:
		return Bundled(name)
	default:
		return folder(source)
	}
}

// releaseIn finds the release that a project's folder holds. Git can put anything there and write
// any lock file, so the files must be those that this machine installed, or that the log vouches for.
func (f *Finder) releaseIn(ctx context.Context, project *library.Library, dir string) (_ library.Pin, signed bool) {
	name, err := skill.ParseName(filepath.Base(dir))
	if err != nil {
		return library.Pin{}, false
	}
	holds := func(i library.Installed) bool { return i.Ref != "" && i.Path == dir && i.Check() == nil }
	if received, err := project.Get(name); err == nil && holds(received) {
		return received.Pin, true
	}
	file, err := lockfile.Read(project.Project())
	if err != nil {
		return library.Pin{}, false
	}
	entry, _ := file.Find(name)
	pinned, _ := project.Describe(entry.Pin)
	if entry.Ref == "" || !holds(pinned) {
		return library.Pin{}, false
	}
	if _, known := f.confirmed.Load(entry.Pin); !known && !f.logged(ctx, pinned) {
		return library.Pin{}, false
	}
	f.confirmed.Store(entry.Pin, true)
	return entry.Pin, true
}
