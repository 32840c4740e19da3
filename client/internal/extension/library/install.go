package library

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Request is a release to install, as resolved from a verified log.
type Request struct {
	Registry *remote.Client
	LogKey   trust.LogKey
	Release  trust.Release
	// Name is the folder's.
	Name  skill.Name
	Range string
	// From is the absolute path of the files, for InstallFolder.
	From string
	// SetEditsAside allows replacing an edited copy, which is then kept elsewhere.
	SetEditsAside bool
	// Agents are linked to, besides those that it is linked to already.
	Agents []string
	// Permit sees what the verified files may do, before Review. If it is nil, an install that widens
	// the permissions fails with a *WidenedError.
	Permit func(Grant) error
	// PinnedPermissions are those of another release that the project's lock file has under the name.
	// They are what the files are compared with where this machine has no receipt. It may be nil.
	PinnedPermissions *skill.Permissions
	// Review sees the verified files, and what they would replace, before anything changes. It may be nil.
	Review func(files fs.FS, manifest bundle.Manifest, old *Installed) error
	// Signed reports whether the publisher has signed these files as any version of the skill.
	// Git can put such a version in a project, and it is no local edit. It may be nil.
	Signed func(bundle.Digest) bool
	// Locked says that the project's lock file gives the name to this skill, whatever has it now.
	Locked bool
}

// Outcome is what an install did.
type Outcome struct {
	Installed
	// Unchanged reports that the release was there already, intact.
	Unchanged bool `json:"-"`
	// EditsKeptAt is where an edited copy was moved.
	EditsKeptAt string `json:"edits_kept_at,omitempty"`
	// Unlinked says why it could not be linked to another agent.
	Unlinked []string `json:"unlinked,omitempty"`
}

// Install puts a release in place, whole or not at all.
func (l *Library) Install(ctx context.Context, r Request) (Outcome, error) {
	pin := Pin{
		Name: r.Name, Ref: r.Release.Ref(), Version: r.Release.Version, Digest: r.Release.Digest, Range: r.Range,
		Registry: r.Registry.URL, LogKey: r.LogKey.String(), Salt: r.Release.Salt,
	}
	if err := l.watch(ctx, pin); err != nil {
		return Outcome{}, err
	}
	return l.install(ctx, pin, r, func(dir string) (bundle.Manifest, error) {
		return Fetch(ctx, r.Registry, r.Release, remote.ForInstall, dir)
	})
}

// InstallFolder puts a copy of files in place, unsigned. Of the request it takes the name and the options.
func (l *Library) InstallFolder(ctx context.Context, files fs.FS, version skill.Version, r Request) (Outcome, error) {
	manifest, err := bundle.Scan(files)
	if err != nil {
		return Outcome{}, err
	}
	if r.From != "" {
		r.From = workspace.Resolve(r.From, r.From)
	}
	pin := Pin{Name: r.Name, Version: version, Digest: manifest.Digest()}
	return l.install(ctx, pin, r, func(dir string) (bundle.Manifest, error) { return manifest, copyLocal(files, manifest, dir) })
}

func (l *Library) install(ctx context.Context, pin Pin, r Request, fill func(dir string) (bundle.Manifest, error)) (Outcome, error) {
	staging, unlock, err := l.lockNames(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	old, err := l.occupant(pin, r)
	if err != nil {
		return Outcome{}, err
	}
	next, _ := l.locate(&record{Installed: Installed{Pin: pin, Agents: MergeAgents(r.Agents), Installed: time.Now().UTC().Truncate(time.Second)}})
	next.From = r.From
	if old != nil {
		sameSource := old.From == "" || old.OwnsItsFolder && old.From == r.From
		next.OwnsItsFolder = old.Ref == "" && next.Ref == "" && sameSource
		next.Name, next.Agents = old.Name, MergeAgents(old.Agents, r.Agents)
		next.Path = filepath.Join(l.dir, string(next.Name))
		if old.Revoked == nil && old.Digest == next.Digest && old.Check() == nil {
			if next.manifest = old.intactManifest(); !old.Installed.IsZero() {
				next.Installed = old.Installed
			}
			if next.Permissions, err = r.permitInPlace(old); err != nil {
				return Outcome{}, err
			}
			err := l.receipt(next.Name).Write(receipt{Current: next.record()})
			return Outcome{Installed: next, Unchanged: old.Version == next.Version, Unlinked: l.link(next)}, err
		}
	}

	staged := filepath.Join(staging, "skill")
	manifest, err := fill(staged)
	if err != nil {
		return Outcome{}, err
	}
	next.manifest = manifest.Bytes()
	if _, err := r.edits(old, staged); err != nil {
		return Outcome{}, err
	}
	if next.Permissions, err = r.permit(os.DirFS(staged), old); err != nil {
		return Outcome{}, err
	}
	if r.Review != nil {
		if err := r.Review(os.DirFS(staged), manifest, old); err != nil {
			return Outcome{}, err
		}
	}
	// The review may have taken long enough for someone to start editing.
	edits, err := r.edits(old, staged)
	if err != nil {
		return Outcome{}, err
	}
	if err := removeBytecode(staged, nil, os.Remove); err != nil {
		return Outcome{}, err
	}
	return l.replace(staged, old, next, edits)
}
