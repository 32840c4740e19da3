package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Project is the current folder's own settings and code, which count only once the person
// has seen and trusted them, and only until they change.
type Project struct {
	Dir string

	settings *Settings
	store    workspace.Projects
	// fixedRoot is set when a flag names the workspace.
	fixedRoot bool
	// once is --trust-project.
	once bool
	// declined is the fingerprint that the person was last told about and did not trust.
	declined string
}

// NewProject reads nothing yet. A non-empty workspaceFlag replaces the folder current.
func NewProject(settings *Settings, current, workspaceFlag string, trustOnce bool) *Project {
	p := &Project{Dir: current, settings: settings, store: workspace.NewProjects(settings.Paths.Config), once: trustOnce}
	if workspaceFlag != "" {
		p.Dir, p.fixedRoot = workspace.Resolve(current, workspaceFlag), true
	}
	settings.Saving = p.keepTrust
	return p
}

// claims is what a project wants to be trusted with.
type claims struct {
	// settings is nil when there is no file, or a broken one.
	settings *config.File
	broken   error
	files    []string
	// excerpts has the hooks or permissions of those files that are rewritten for other reasons.
	excerpts map[string]string
	// shown describes them for the person.
	shown []string
}

func (p *Project) root(file *config.File) string {
	if p.fixedRoot {
		return p.Dir
	}
	setting := p.settings.User.Settings.Workspace
	if file != nil && file.Has("workspace") {
		setting = file.Settings.Workspace
		if filepath.Dir(file.Path) != p.Dir {
			return p.inheritedRoot(setting)
		}
	}
	return workspace.Choose(p.Dir, p.settings.Paths.Home, setting)
}

// inheritedRoot applies the workspace setting of the main checkout's file, but never leads out of the worktree.
func (p *Project) inheritedRoot(setting string) string {
	worktree := workspace.WorktreeOf(p.Dir)
	inMain := workspace.Resolve(worktree.InMain(p.Dir), setting)
	root := workspace.Resolve(p.Dir, worktree.FromMain(inMain))
	if _, inside := workspace.Within(worktree.Top, root); !inside {
		return p.Dir
	}
	return root
}

func (p *Project) settingsPath() (path string, exists bool) {
	path = workspace.ProjectFile(p.Dir, config.FileName)
	_, err := os.Lstat(path)
	return path, err == nil && workspace.Resolve(p.Dir, path) != workspace.Resolve(p.Dir, p.settings.User.Path)
}

func (p *Project) claims() (c claims) {
	c.excerpts = map[string]string{}
	if path, exists := p.settingsPath(); exists {
		c.files = append(c.files, path)
		if c.settings, c.broken = config.ReadFile(path); c.broken != nil {
			c.settings = nil
		}
		c.shown = append(c.shown, describe(path, c.settings))
	}
	root := p.root(c.settings)
	if path := workspace.ProjectFile(root, mcp.ProjectFile); isThere(path) {
		c.files, c.shown = append(c.files, path), append(c.shown, describeServers(path))
	}
	for _, found := range append(library.Find(library.ProjectPlaces(root, p.settings.Paths)), p.olderSkills()...) {
		if files := found.CodeFiles(); len(files) > 0 {
			c.files, c.shown = append(c.files, files...), append(c.shown, "Python code in the skill "+found.Dir)
			claimPermissions(&c, found)
		}
	}
	p.claimHooks(&c, root)
	return c
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func describeServers(path string) string {
	lines := []string{path}
	entries, err := mcp.ReadProjectFile(path)
	if err != nil {
		lines = append(lines, "    "+err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, _ := json.Marshal(entries[name])
		lines = append(lines, fmt.Sprintf("    the MCP server %s = %s", name, entry))
	}
	return strings.Join(lines, "\n")
}

func describe(path string, file *config.File) string {
	lines := []string{path}
	if file != nil {
		for _, field := range file.Sets() {
			value, _ := json.Marshal(field.Get(&file.Settings))
			// A server's command, or the address that a skill sends its key to, is exactly what the person must see.
			if field.Secret && field.Kind != reflect.Map {
				value = []byte("(hidden)")
			}
			if field.Personal {
				value = []byte("(ignored)")
			}
			lines = append(lines, fmt.Sprintf("    %s = %s", field.Key, value))
		}
	}
	return strings.Join(lines, "\n")
}

func (p *Project) trusts(c claims) (bool, error) {
	if p.once || len(c.files) == 0 {
		return true, nil
	}
	trusted, err := p.isRecorded(c)
	return trusted || len(p.trustedAbove(c)) > 0, err
}

// isRecorded reports whether the person has trusted these files for good, in any checkout.
func (p *Project) isRecorded(c claims) (bool, error) {
	decided, err := p.store.Get(p.Dir)
	trusted := decided.Fingerprints()
	if slices.Contains(trusted, p.fingerprint(c)) {
		return true, err
	}
	// Trust that was recorded for a worktree alone goes by its own paths.
	return slices.Contains(trusted, workspace.Fingerprint(c.files, workspace.Worktree{}, c.excerpts)), err
}

func (p *Project) fingerprint(c claims) string {
	return workspace.Fingerprint(c.files, workspace.WorktreeOf(p.Dir), c.excerpts)
}

// Apply lays the project's settings over the user's if it is trusted, and returns the workspace.
func (p *Project) Apply() (root string, err error) {
	if _, exists := p.settingsPath(); !exists {
		return p.root(nil), nil
	}
	c := p.claims()
	trusted, err := p.trusts(c)
	if err != nil {
		return "", err
	}
	if !trusted {
		p.warn(c)
		p.settings.untrusted = c.settings
		return p.root(nil), nil
	}
	if c.broken != nil {
		return "", c.broken
	}
	p.settings.AddProject(c.settings)
	for _, field := range c.settings.Sets() {
		if field.Personal {
			const text = "%s in %s is ignored: only your own settings can set it"
			p.settings.Warn("", fmt.Sprintf(text, field.Key, c.settings.Path))
		}
	}
	return p.root(c.settings), nil
}

// Trusted reports whether the project's code may run now. It warns, once, when it may not.
func (p *Project) Trusted() bool {
	c := p.claims()
	trusted, err := p.trusts(c)
	if !trusted || err != nil {
		p.warn(c)
		return false
	}
	// A project that brought nothing is not thereby trusted with what it may get later.
	return p.once || len(c.files) > 0
}

func (p *Project) warn(c claims) {
	if fingerprint := p.fingerprint(c); fingerprint != p.declined {
		p.declined = fingerprint
		var names []string
		for _, shown := range c.shown {
			name, _, _ := strings.Cut(shown, "\n")
			names = append(names, name)
		}
		p.settings.Warn(protocol.CodeUntrusted,
			"this folder is not trusted as it is now, so these are ignored:\n  "+strings.Join(names, "\n  "))
	}
}

// Awaits reports, and warns of nothing, whether the project has something that is not trusted as it is now.
func (p *Project) Awaits() bool {
	trusted, _ := p.trusts(p.claims()) // What cannot be read was not trusted.
	return !trusted
}

// Outdated reports whether the settings that Apply has laid over the user's have since changed, or lost their trust.
func (p *Project) Outdated() bool {
	applied := p.settings.Project
	if applied == nil {
		return false
	}
	c := p.claims()
	trusted, _ := p.trusts(c) // What cannot be read was not trusted.
	if !trusted || c.settings == nil {
		return true
	}
	return !reflect.DeepEqual(c.settings.Settings, applied.Settings) || len(c.settings.Sets()) != len(applied.Sets())
}

// Trust shows the person what the project sets, and records their yes.
func (p *Project) Trust(ctx context.Context, asker ask.Asker) error {
	c := p.claims()
	if c.broken != nil {
		return c.broken
	}
	if len(c.files) == 0 {
		return errors.New("this folder has no settings, hooks, MCP servers or Python skills of its own, so there is nothing to trust")
	}
	fingerprint := p.fingerprint(c)
	detail := "These can redirect the model, loosen permissions and start programs:\n  " + strings.Join(c.shown, "\n  ")
	if err := ask.Confirm(ctx, asker, "Trust "+p.Dir+"?", detail); err != nil {
		return err
	}
	return p.record(ctx, fingerprint)
}

// Untrust also drops the approvals that were given for good in the workspace. It holds for every checkout,
// and for a folder above whose trust covers this one.
func (p *Project) Untrust(ctx context.Context) error {
	var failures []error
	for _, dir := range append(p.trustedAbove(p.claims()), p.Dir, p.root(p.settings.Project)) {
		failures = append(failures, p.store.Forget(ctx, dir))
	}
	return errors.Join(failures...)
}

// record trusts a fingerprint. An earlier one stays only if another checkout has it now: otherwise
// a command could bring back settings that the person has since taken out.
func (p *Project) record(ctx context.Context, fingerprint string) error {
	inUse := p.fingerprintsElsewhere()
	return p.store.Update(ctx, p.Dir, func(decided *workspace.Project) {
		kept := slices.DeleteFunc(decided.Fingerprints(), func(earlier string) bool {
			return earlier == fingerprint || !slices.Contains(inUse, earlier)
		})
		decided.SetFingerprints(append([]string{fingerprint}, kept...))
	})
}

// fingerprintsElsewhere lists those of the repository's other checkouts, whether or not a flag names their workspace.
func (p *Project) fingerprintsElsewhere() (all []string) {
	for _, dir := range workspace.InEveryCheckout(p.Dir) {
		if dir == p.Dir {
			continue
		}
		for _, fixedRoot := range []bool{false, true} {
			other := &Project{Dir: dir, settings: p.settings, fixedRoot: fixedRoot}
			all = append(all, other.fingerprint(other.claims()))
		}
	}
	return all
}

// keepTrust carries lasting trust across a change that the person makes through us.
func (p *Project) keepTrust(ctx context.Context, save func() error) error {
	trusted, err := p.isRecorded(p.claims())
	if err != nil {
		return err
	}
	if err := save(); err != nil || !trusted {
		return err
	}
	return p.record(ctx, p.fingerprint(p.claims()))
}
