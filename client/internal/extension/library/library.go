// Package library keeps the skills on this machine: it installs, checks and removes those
// from registries, and finds all of them for the agent.
//
// A skill's folder holds the signed files and nothing else. What is known about it is in
// a receipt kept apart, and the two cannot be replaced in one step. So an install first
// writes a receipt that names both the old release and the new, then swaps the folder, and
// whoever finds such a receipt lets the folder's content say which of the two is there.
package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// ErrNotInstalled matches the error for a name that no installed skill has.
var ErrNotInstalled = errors.New("is not installed")

// Library is the global skills folder, or a project's.
type Library struct {
	// Home is where other agents' folders are. Without it nothing can be linked to them.
	Home string
	// Claude is Claude Code's folder, where that is not .claude in Home.
	Claude string
	// Frozen, if set, is why no skill may come or go. A revoked one is still switched off.
	Frozen error

	dataDir string
	// dir holds the skills, and state what this machine knows about them.
	dir, state string
	// project is the workspace, for a project's library.
	project string
}

// New returns the global library. It reads nothing yet.
func New(dataDir string) *Library {
	return &Library{dataDir: dataDir, dir: filepath.Join(dataDir, "skills"), state: dataDir}
}

// ForPerson is New for a caller that changes the library, whose links to other agents must follow.
func ForPerson(paths config.Paths) *Library {
	l := New(paths.Data)
	l.Home, l.Claude = paths.Home, paths.Claude
	return l
}

// ForProject returns the library in a workspace. Its receipts stay in the data folder, where
// a clone cannot bring its own.
func (l *Library) ForProject(root string) *Library {
	return &Library{
		Home: root, Frozen: l.Frozen, project: root, dataDir: l.dataDir,
		dir: filepath.Join(root, ".agents", "skills"), state: filepath.Join(l.dataDir, "projects", workspace.Key(root)),
	}
}

// Project is the workspace of a project's library, and empty for the global one.
func (l *Library) Project() string { return l.project }

// Dir holds one folder for each skill.
func (l *Library) Dir() string { return l.dir }

// Pin says exactly which release is installed under a name, so that another machine can
// have the same. It vouches for nothing: installing it takes the ordinary verified path.
type Pin struct {
	// Name is the folder's, which need not be the one that it was published under.
	Name skill.Name `json:"name"`
	// Ref is empty for a skill that was copied from a folder, unsigned.
	Ref     string        `json:"ref"`
	Version skill.Version `json:"version"`
	Digest  bundle.Digest `json:"digest"`
	// Range is what was asked for, and what updates keep to.
	Range    string     `json:"range,omitempty"`
	Registry remote.URL `json:"registry,omitempty"`
	LogKey   string     `json:"log_key,omitempty"`
	// Salt gives the tag of a release that is logged under one. With it a revocation reaches this
	// machine even after it has lost the right to read the skill.
	Salt trust.Salt `json:"salt,omitzero"`
}

func (p Pin) String() string {
	if p.Ref == "" {
		return string(p.Name) + " (unsigned)"
	}
	return p.Ref + "@" + string(p.Version)
}

// SameSkill reports whether both are versions of one skill in one registry.
func (p Pin) SameSkill(other Pin) bool { return sameName(p.Ref, other.Ref) && p.LogKey == other.LogKey }

// SameRelease reports whether they are the same version too.
func (p Pin) SameRelease(other Pin) bool {
	return p.SameSkill(other) && p.Version == other.Version && p.Digest == other.Digest
}

// Installed is a skill that has a receipt.
type Installed struct {
	Pin
	Path      string    `json:"path"`
	Scope     Scope     `json:"scope"`
	Installed time.Time `json:"installed"`
	// From is the real path that an unsigned skill was copied from. Version 0.1 recorded none.
	From string `json:"from,omitempty"`
	// OwnsItsFolder reports that it was first copied without that, and so goes by where it is installed.
	OwnsItsFolder bool `json:"owns_its_folder,omitempty"`
	// Agents are the other agents that it is linked to.
	Agents []string `json:"agents,omitempty"`
	// Permissions are those that it was installed with. Version 0.1 recorded none.
	Permissions *skill.Permissions `json:"permissions,omitempty"`
	// Revoked is set when it is switched off. Path is then where its files are kept, out of every agent's sight.
	Revoked *trust.Withdrawal `json:"revoked,omitempty"`
	// Damaged says why the receipt cannot be read. Nothing is then known but the name and the path.
	Damaged string `json:"damaged,omitempty"`
	// Checkpoint is that of a project's lock file.
	Checkpoint string `json:"-"`
	// Project is the folder of the project's library that has it, and empty for a global skill.
	Project string `json:"-"`

	manifest []byte
}

// InstallCommand is what installs the skill again, in the same place and with the same range.
func (i Installed) InstallCommand() string {
	command := "agent-code manage install " + i.Ref
	if i.Range != "" {
		command = fmt.Sprintf(`agent-code manage install "%s@%s"`, i.Ref, i.Range)
	}
	if _, name, _ := strings.Cut(i.Ref, "/"); !sameName(name, string(i.Name)) {
		command += " --as " + string(i.Name)
	}
	if i.Scope == Project {
		command += " --project"
	}
	return command
}

func (i Installed) String() string {
	if i.Damaged != "" {
		return string(i.Name) + " (damaged receipt)"
	}
	return i.Pin.String()
}

// lock gives the right to change the library, and an empty folder on the same file system to work in.
func (l *Library) lock(ctx context.Context) (staging string, unlock func(), err error) {
	staging = filepath.Join(l.state, "staging")
	if l.project != "" {
		// A cloned project could have these lead anywhere.
		if workspace.Resolve(l.project, l.dir) != l.dir {
			return "", nil, fmt.Errorf("%s is or lies behind a link; project skills need a real folder there", l.dir)
		}
		staging = filepath.Join(l.dir, ".staging")
	}
	release, err := statefile.Lock(ctx, filepath.Join(l.state, "skills.lock"))
	if err != nil {
		return "", nil, err
	}
	// Whatever is there was left by a process that was killed.
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(l.Dir(), 0o755), os.Mkdir(staging, 0o700)); err != nil {
		release()
		return "", nil, err
	}
	return staging, func() {
		_ = os.RemoveAll(staging) // The next lock tries again.
		release()
	}, nil
}

// lockNames is lock, for a change in which skill has a name.
func (l *Library) lockNames(ctx context.Context) (staging string, unlock func(), err error) {
	if l.Frozen != nil {
		return "", nil, l.Frozen
	}
	return l.lock(ctx)
}

// Exclusively runs do while no other process changes the library.
func (l *Library) Exclusively(ctx context.Context, do func() error) error {
	unlock, err := statefile.Lock(ctx, filepath.Join(l.state, "skills.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// Used reports whether anything was ever installed in the library.
func (l *Library) Used() bool {
	_, err := os.Stat(filepath.Join(l.state, "receipts"))
	return err == nil
}
