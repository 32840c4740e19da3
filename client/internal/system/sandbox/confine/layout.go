package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/toolchain"
)

// place is a folder that is worked in, with its repository.
type place struct {
	dir        string
	repository boundary.Repository
}

// places returns the workspace, and after it each added folder.
func (r *Runner) places(s *state) (places []place) {
	dirs := []string{s.root}
	if r.options.Added != nil {
		dirs = append(dirs, r.options.Added()...)
	}
	for _, dir := range dirs {
		if dir == s.root || boundary.Direct(dir) {
			places = append(places, place{dir, boundary.FindRepository(dir, s.home)})
		}
	}
	return places
}

// layOut is the boundary: what one command sees, and what it may write.
func (r *Runner) layOut(s *state, places []place, spec sandbox.Spec) ([]Entry, error) {
	v := &view{untrusted: []string{s.temp, s.cache}, noLinks: map[string]bool{}}
	for _, p := range places {
		v.untrusted = append(v.untrusted, p.dir)
	}
	if common := places[0].repository.Common; common != "" {
		v.untrusted = append(v.untrusted, common)
	}
	if r.options.Backend.Traits().Namespaces {
		v.addFrom(Temp, "/tmp", s.temp)
	} else {
		v.add(Hidden, "/tmp", s.env.Get("TMPDIR"))
		v.add(Readable, cargoSettingsAbove(s.root)...)
	}
	v.add(Writable, s.temp, s.cache)
	r.addWork(v, places, spec.Limits)
	r.addMachine(v, s, spec)
	for _, m := range spec.Mounts {
		if !m.Writable {
			v.add(Readable, m.Path)
		} else if _, err := os.Readlink(m.Path); err != nil {
			// A link in its place may be the work of a command that had the folder above.
			v.add(Writable, m.Path)
		}
	}
	for _, link := range s.links {
		if !slices.ContainsFunc(v.entries, func(e Entry) bool { return strings.HasPrefix(e.Path+"/", link.Path+"/") }) {
			v.entries = append(v.entries, link)
		}
	}
	// No file can be renamed from one mount to another, so a workspace has as few as it can.
	v.moves = r.options.Backend.Traits().Namespaces
	v.add(Locked, spec.Limits.Hidden...)
	v.add(Guarded, withoutOwnEntries(spec.Limits.ReadOnly, places)...)
	for path, text := range spec.Limits.StandIns {
		standIn, err := s.keepCopy(filepath.Base(path), text)
		if err != nil {
			return nil, err
		}
		v.addFrom(Guarded, path, standIn)
	}
	return v.flatten(), nil
}

// addWork enters the workspace, the added folders and their repositories.
func (r *Runner) addWork(v *view, places []place, limits sandbox.Limits) {
	root, repository := places[0].dir, places[0].repository
	if limits.Workspace == sandbox.NoAccess {
		for _, p := range places {
			v.add(Hidden, p.dir, p.repository.Top, p.repository.Common)
		}
		return
	}
	kindOf := func(path string) Kind {
		if limits.Workspace == sandbox.ReadAccess || slices.Contains(limits.ReadOnly, path) {
			return Readable
		}
		return Writable
	}
	_, links := v.trace(r.options.Root)
	v.entries = append(append(v.entries, links...), Entry{Kind: kindOf(root), Path: root})
	v.add(kindOf(repository.Common), repository.Common)
	v.add(kindOf(repository.Common), repository.Writable...)
	// Without the rest of its work tree, git would commit those files as deleted.
	v.add(Readable, repository.Top)
	v.add(Guarded, repository.Guarded...)
	for _, p := range places[1:] {
		v.add(kindOf(p.dir), p.dir)
		for _, path := range p.repository.Guarded {
			if boundary.Within(path, p.dir) {
				v.add(Guarded, path)
			}
		}
	}
}

// withoutOwnEntries leaves out the folders that addWork has made read-only itself. Guarding one would hide it.
func withoutOwnEntries(readOnly []string, places []place) []string {
	root, common := places[0].dir, places[0].repository.Common
	return slices.DeleteFunc(slices.Clone(readOnly), func(path string) bool {
		isPlace := path == common || slices.ContainsFunc(places, func(p place) bool { return p.dir == path })
		return path == root || isPlace && !boundary.Within(path, root)
	})
}

// addMachine hides what is the person's, and shows what tools need of that.
func (r *Runner) addMachine(v *view, s *state, spec sandbox.Spec) {
	v.add(Hidden, r.options.Home, r.options.StateDir)
	v.add(Hidden, r.options.Hidden...)
	// A read-only mount does not keep anyone from connecting to a socket in it.
	v.add(Hidden, "/run", "/var/run", "/var/tmp", "/var/lib/lxd", "/var/lib/incus", "/var/snap/lxd", "/mnt/wsl", "/mnt/wslg")
	// On macOS, these have every user's temp and cache folders, and the machine's keychain.
	v.add(Hidden, "/private/var/folders", "/Library/Keychains")
	v.add(Hidden, namedSockets(s.env)...)
	// A daemon may have been started in another login session, whose sockets are as much the person's.
	v.add(Hidden, namedSockets(environ.Current())...)

	v.add(Readable, s.settings, s.gitExcludes, "/etc/resolv.conf", "/run/current-system", "/run/opengl-driver")
	shown, secrets := toolchain.Places(s.env, s.home)
	shown = slices.DeleteFunc(shown, func(path string) bool { return withinAny(path, r.options.Hidden) })
	if r.networkFor(spec) == sandbox.NoNetwork {
		shown = append(shown, s.goDownloads())
	}
	// The saved output of commands tells of the workspace.
	if spec.Limits.Workspace != sandbox.NoAccess {
		shown = append(shown, r.options.Readable...)
	}
	v.add(Readable, shown...)
	v.add(Hidden, slices.DeleteFunc(secrets, func(path string) bool {
		return boundary.Within(path, s.root) || boundary.Within(s.root, path)
	})...)
}
