package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/extension/source"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/skill"
)

// Installer installs, updates and removes the skills of one library, global or a project's, through
// the registries that they came from.
type Installer struct {
	Library  *library.Library
	Settings *config.Config
	Asker    ask.Asker
	// Show puts before the person what needs no answer. It may be nil.
	Show func(text string)
	// Tell is Show for what is no warning. It is nil where a page has shown that already.
	Tell func(text string)
	// Connect reaches the registry that has the address's log key. The caller keeps and closes it.
	Connect func(ctx context.Context, address account.Address) (*account.Registry, error)

	stores map[string]*Store
}

// At returns the installer's side of one registry.
func (in *Installer) At(registry *account.Registry) *Store {
	return &Store{
		Registry: registry, Library: in.Library, Settings: in.Settings, Asker: in.Asker, Show: in.Show, Tell: in.Tell,
	}
}

// storeOf returns the store that a skill came from. Its log is refreshed once for an Installer.
func (in *Installer) storeOf(ctx context.Context, pin library.Pin) (*Store, error) {
	if in.stores[pin.LogKey] == nil {
		registry, err := in.Connect(ctx, account.Address{URL: pin.Registry, LogKey: pin.LogKey})
		if err != nil {
			return nil, err
		}
		store := in.At(registry)
		if err := store.refresh(ctx); err != nil {
			return nil, err
		}
		if in.stores == nil {
			in.stores = map[string]*Store{}
		}
		in.stores[pin.LogKey] = store
	}
	return in.stores[pin.LogKey], nil
}

// List returns the skills. A project's are those that its lock file pins, present or not,
// and those that are being tried out from a folder.
func (in *Installer) List() ([]library.Installed, error) {
	all, err := in.Library.Survey()
	if err != nil || in.Library.Project() == "" {
		return all, err
	}
	entries, err := in.entries()
	all = slices.DeleteFunc(all, func(i library.Installed) bool { return i.Ref != "" || pins(entries, i.Name) })
	for _, entry := range entries {
		installed, _ := in.Library.Describe(entry.Pin)
		installed.Agents, installed.Checkpoint = entry.Agents, entry.Checkpoint
		all = append(all, installed)
	}
	return all, err
}

// InUse is List, with the releases that a project still holds although its lock file has moved on.
func (in *Installer) InUse() ([]library.Installed, error) {
	all, err := in.List()
	if err != nil || in.Library.Project() == "" {
		return all, err
	}
	received, err := in.Library.Survey()
	for _, installed := range received {
		if !slices.ContainsFunc(all, func(pinned library.Installed) bool {
			return pinned.Name == installed.Name && (pinned.SameRelease(installed.Pin) || pinned.Check() == nil)
		}) {
			all = append(all, installed)
		}
	}
	return all, err
}

func (in *Installer) entries() ([]lockfile.Entry, error) {
	file, err := lockfile.Read(in.Library.Project())
	if err != nil {
		return nil, err
	}
	return file.Entries()
}

func pins(entries []lockfile.Entry, name skill.Name) bool {
	return slices.ContainsFunc(entries, func(e lockfile.Entry) bool { return e.Name.Key() == name.Key() })
}

// Select picks skills by their name here, by "publisher/name", or by that with their version. No names means all.
func Select(all []library.Installed, names []string) ([]library.Installed, error) {
	goesBy := func(i library.Installed, name string) bool {
		key := skill.Name(strings.ToLower(strings.TrimSuffix(name, "@"+string(i.Version)))).Key()
		return key != "" && (i.Name.Key() == key || skill.Name(i.Ref).Key() == key)
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(i library.Installed) bool { return goesBy(i, name) }) {
			return nil, fmt.Errorf("%s %w; see `agent-code manage list`", name, library.ErrNotInstalled)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(i library.Installed) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return goesBy(i, name) })
	}), nil
}

// Remove uninstalls a skill, and takes a project's out of the lock file.
func (in *Installer) Remove(ctx context.Context, installed library.Installed) (library.Outcome, error) {
	keptAt, err := in.Library.RemovePinned(ctx, installed.Pin, installed.Agents)
	if err == nil && in.Library.Project() != "" && installed.Ref != "" {
		err = changeLock(ctx, in.Library, func(file *lockfile.File) { file.Delete(installed.Name) })
	}
	return library.Outcome{Installed: installed, EditsKeptAt: keptAt}, err
}

// InstallFolder copies the skills at path, unsigned, so that their author can try them out.
// They are neither synced nor locked.
func (in *Installer) InstallFolder(ctx context.Context, path string, options InstallOptions) ([]library.Outcome, error) {
	tree, err := source.Open(in.Settings.Env, path, nil)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	if options.As != "" && len(tree.Skills) > 1 {
		return nil, fmt.Errorf("--as names one skill, and %s has %d", path, len(tree.Skills))
	}
	if options.Agents == nil {
		options.Agents = in.Settings.Agents
	}
	if err := library.CheckAgents(options.Agents); err != nil {
		return nil, err
	}
	return each(ctx, "Installing", tree.Skills, func(found source.Skill) (library.Outcome, error) {
		p := newPublication(found)
		if p.err == nil {
			p.fail(p.read(""))
		}
		if p.err != nil {
			return library.Outcome{}, fmt.Errorf("%s: %w", p.Path, p.err)
		}
		if len(p.LeftOut) > 0 && in.Show != nil {
			in.Show(p.Path + ": left out " + strings.Join(p.LeftOut, ", "))
		}
		if len(p.Findings) > 0 && in.Show != nil {
			in.Show(describeFindings(p.Path, p.Findings))
		}
		from := in.Settings.Env.Abs(found.Path)
		request := library.Request{Name: cmp.Or(options.As, p.info.Name), Agents: options.Agents, From: from}
		request.Permit = permitInstall(ctx, in.Asker, in.Tell, p.Path)
		return despiteEdits(ctx, in.Asker, p.Path, request, func(r library.Request) (library.Outcome, error) {
			return in.Library.InstallFolder(ctx, found.FS, p.info.Version, r)
		})
	})
}
