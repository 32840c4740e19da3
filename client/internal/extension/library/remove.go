package library

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-code/agent-code/shared/skill"
)

// Remove uninstalls a skill. One that was edited is moved to the returned folder instead of being deleted.
func (l *Library) Remove(ctx context.Context, name skill.Name) (keptAt string, err error) {
	return l.remove(ctx, func() (Installed, error) { return l.getAnyway(name) })
}

// RemovePinned is Remove for a skill that may have come with a project, and have no receipt.
func (l *Library) RemovePinned(ctx context.Context, pin Pin, agents []string) (keptAt string, err error) {
	return l.remove(ctx, func() (Installed, error) {
		installed, err := l.getAnyway(pin.Name)
		// Git may have put the pinned release over the one in the receipt.
		if l.project != "" && (err != nil || installed.Revoked == nil && installed.Check() != nil) {
			agents = MergeAgents(agents, installed.Agents)
			installed, _ = l.Describe(pin)
			err = nil
		}
		if installed.Damaged != "" {
			agents = knownAgents()
		}
		installed.Agents = MergeAgents(installed.Agents, agents)
		return installed, err
	})
}

func (l *Library) remove(ctx context.Context, find func() (Installed, error)) (keptAt string, err error) {
	staging, unlock, err := l.lockNames(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	installed, err := find()
	if err != nil {
		return "", err
	}
	if err := l.unlink(installed); err != nil {
		return "", err
	}
	if edited := installed.Check() != nil; edited || installed.Revoked != nil {
		keptAt, err = l.discard(installed, edited)
	} else {
		err = os.Rename(installed.Path, filepath.Join(staging, "removed"))
	}
	if err != nil {
		return "", err
	}
	return keptAt, os.RemoveAll(l.receipt(installed.Name).Path)
}

// discard deletes a skill's folder, or sets it aside if it is edited.
func (l *Library) discard(installed Installed, edited bool) (keptAt string, err error) {
	if edited && installed.Present() {
		return l.setAside(installed.Path)
	}
	return "", os.RemoveAll(installed.Path)
}

// setAside moves an edited folder to where neither git nor any agent sees it.
func (l *Library) setAside(path string) (keptAt string, err error) {
	keptAt, err = l.PathAside(filepath.Base(path))
	if err != nil {
		return "", err
	}
	return keptAt, move(path, keptAt)
}

// PathAside returns a free path that ends in name, among what has been set aside.
func (l *Library) PathAside(name string) (string, error) {
	base := filepath.Join(l.dataDir, "edited")
	if err := os.MkdirAll(base, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(base, time.Now().Format("2006-01-02-"))
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, name), nil
}

// move copies when from and to are on different file systems.
func move(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	if target, err := os.Readlink(from); err == nil {
		if err := os.Symlink(target, to); err != nil {
			return err
		}
		return os.Remove(from)
	}
	if err := copyAll(from, to); err != nil {
		return err
	}
	return os.RemoveAll(from)
}

// copyAll copies a folder or a file.
func copyAll(from, to string) error {
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return os.CopyFS(to, os.DirFS(from))
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, info.Mode().Perm())
}
