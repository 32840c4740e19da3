package library

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// Permissions returns what the skill's process may do. After an error it must not run: the declaration
// is malformed, or the skill is from a registry and now declares more than it was installed with.
// A Found must come from Places for its receipt to be found.
func (f Found) Permissions() (skill.Permissions, error) {
	declared, err := skill.ReadPermissions(os.DirFS(f.Dir))
	if err == nil {
		err = f.checkAccepted(declared)
	}
	if err != nil {
		return skill.Permissions{Network: []string{}, Workspace: skill.NoAccess}, err
	}
	return declared, nil
}

// Declaration is Permissions, to be shown.
func (f Found) Declaration() skill.Declaration {
	permissions, err := f.Permissions()
	return skill.Declare(permissions, err, f.HasCode())
}

// Found is the installed skill as the agent finds it.
func (l *Library) Found(i Installed) Found {
	return Found{Name: string(i.Name), Dir: i.Path, Scope: i.Scope, dataDir: l.dataDir}
}

// checkAccepted fails if an edit, or git, has widened a signed skill's permissions since its install.
func (f Found) checkAccepted(declared skill.Permissions) error {
	installed, err := f.receipt()
	switch {
	case errors.Is(err, ErrNotInstalled):
		return nil
	case err != nil:
		return fmt.Errorf("the permissions that it was installed with are unknown (%w); install it again", err)
	case installed.Ref == "":
		return nil
	}
	wider := declared.Since(installed.accepted()).Wider
	if len(wider) == 0 {
		return nil
	}
	command := installed.InstallCommand()
	if installed.Scope == Project {
		command = "agent-code manage install --frozen"
	}
	return fmt.Errorf("its %s declares more than %s was installed with (%s); run `%s`",
		skill.DocumentFile, installed, strings.Join(wider, "; "), command)
}

// receipt finds the record of the folder, which may be reached through a link.
func (f Found) receipt() (Installed, error) {
	if f.dataDir == "" {
		return Installed{}, ErrNotInstalled
	}
	dir, global := workspace.Resolve(f.Dir, f.Dir), New(f.dataDir)
	// The folder in a library may itself have been moved, and a link left in its place.
	for _, path := range []string{f.Dir, dir} {
		name, err := skill.ParseName(filepath.Base(path))
		if err != nil {
			continue
		}
		for _, l := range []*Library{global, global.ForProject(Found{Dir: path}.ProjectFolder())} {
			if workspace.Resolve(l.dir, filepath.Join(l.dir, filepath.Base(path))) == dir {
				return l.Get(name)
			}
		}
	}
	return Installed{}, ErrNotInstalled
}

// accepted gives the permissions that the skill was installed with. Where the receipt has none, they
// are those of the signed document if that is still there, and else as if none were declared.
func (i Installed) accepted() skill.Permissions {
	if i.Permissions != nil {
		return *i.Permissions
	}
	manifest, err := bundle.ParseManifest(i.intactManifest(), i.Digest)
	at := slices.IndexFunc(manifest, func(f bundle.File) bool { return strings.EqualFold(f.Path, skill.DocumentFile) })
	if err != nil || at < 0 {
		return skill.Permissions{}
	}
	path := filepath.Join(i.Path, manifest[at].Path)
	// Opening a named pipe would wait for ever.
	if stat, err := os.Stat(path); err != nil || !stat.Mode().IsRegular() || stat.Size() != manifest[at].Size {
		return skill.Permissions{}
	}
	document, err := os.ReadFile(path)
	if err != nil || sha256.Sum256(document) != manifest[at].SHA256 {
		return skill.Permissions{}
	}
	permissions, _ := skill.ParsePermissions(document) // Malformed ones allow nothing.
	return permissions
}

// Grant is what an install would let a skill do.
type Grant struct {
	skill.Declaration
	// Replaces reports that another version is installed, and Change is the difference from that one's.
	Replaces bool
	Change   skill.PermissionChange
}

// WidenedError refuses an install that widens a skill's permissions and that nobody was asked about.
type WidenedError struct{ Wider []string }

func (e *WidenedError) Error() string {
	return "it asks for wider permissions (" + strings.Join(e.Wider, "; ") + ")"
}

// permit returns the permissions of the verified files, if they may replace old, which may be nil.
// Every install passes here, so that a caller with no one to ask cannot widen them.
func (r Request) permit(files fs.FS, old *Installed) (*skill.Permissions, error) {
	grant := Grant{Declaration: skill.ReadDeclaration(files)}
	switch {
	case old != nil && old.hasReceipt():
		grant.Replaces, grant.Change = true, grant.Since(old.accepted())
	case r.PinnedPermissions != nil:
		grant.Replaces, grant.Change = true, grant.Since(*r.PinnedPermissions)
	}
	switch {
	case r.Permit != nil:
		return &grant.Permissions, r.Permit(grant)
	case len(grant.Change.Wider) > 0:
		return nil, &WidenedError{grant.Change.Wider}
	}
	return &grant.Permissions, nil
}

// permitInPlace is permit for files that are there already, intact. Those that came with a
// project have not been shown yet.
func (r Request) permitInPlace(old *Installed) (*skill.Permissions, error) {
	if !old.hasReceipt() {
		return r.permit(os.DirFS(old.Path), nil)
	}
	accepted := old.accepted()
	return &accepted, nil
}

// hasReceipt is false for a folder that came with a project, and is known only by its lock file.
func (i Installed) hasReceipt() bool {
	return !i.Installed.IsZero() || i.Damaged != "" || i.Revoked != nil
}
