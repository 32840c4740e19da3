package manage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/remote/logcopy"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/protocol"
)

// changeLock reads, changes and saves the lock file while no other process does.
func changeLock(ctx context.Context, lib *library.Library, change func(*lockfile.File)) error {
	return lib.Exclusively(ctx, func() error {
		file, err := lockfile.Read(lib.Project())
		if err != nil {
			return err
		}
		change(file)
		return file.Save()
	})
}

// locked runs an install, and in a project records it in the lock file.
func (s *Store) locked(ctx context.Context, request library.Request, install func(library.Request) (library.Outcome, error)) (library.Outcome, error) {
	root := s.Library.Project()
	if root == "" {
		return install(request)
	}
	file, err := lockfile.Read(root)
	if err != nil {
		return library.Outcome{}, err
	}
	if entry, found := file.Find(request.Name); found {
		if !entry.SameSkill(library.Pin{Ref: request.Release.Ref(), LogKey: request.LogKey.String()}) {
			return library.Outcome{}, protocol.Errorf(protocol.CodeNameTaken,
				"cannot install %s: %s gives the name %s to %s",
				request.Release, lockfile.Name, entry.Name, entry.Ref)
		}
		request.Locked, request.Agents = true, library.MergeAgents(request.Agents, entry.Agents)
		if _, err := s.Library.Get(entry.Name); err != nil && entry.Digest != request.Release.Digest {
			pinned, err := s.pinnedPermissions(ctx, entry.Pin)
			if err != nil {
				return library.Outcome{}, err
			}
			request.PinnedPermissions = &pinned
		}
	}
	checkpoint, _, err := s.Registry.Log.Checkpoint(ctx)
	if err != nil {
		return library.Outcome{}, err
	}
	outcome, err := install(request)
	if err != nil {
		return outcome, err
	}
	if git.Top(root) != "" {
		if changed, err := lockfile.TellGit(root); err != nil {
			s.show(fmt.Sprintf(".gitattributes could not be changed: %v", err))
		} else if changed {
			s.show("Added two lines to .gitattributes, so that git merges " + lockfile.Name + " and leaves the skills' line ends alone. Commit it with the lock file.")
		}
	}
	return outcome, changeLock(context.WithoutCancel(ctx), s.Library, func(file *lockfile.File) {
		file.Put(lockfile.Entry{Pin: outcome.Pin, Agents: outcome.Agents, Checkpoint: string(checkpoint)})
	})
}

// InstallFrozen makes a project's skills exactly those of its lock file, which it never changes.
// Every entry is checked against its log before any is installed.
func (in *Installer) InstallFrozen(ctx context.Context) ([]library.Outcome, error) {
	if !lockfile.Exists(in.Library.Project()) {
		return nil, fmt.Errorf("%s has no %s\nMake one with `agent-code manage install --project REF`.", in.Library.Project(), lockfile.Name)
	}
	entries, err := in.entries()
	if err != nil {
		return nil, err
	}
	requests := make([]library.Request, len(entries))
	witnessed := map[string]bool{}
	for i, entry := range entries {
		store, err := in.storeOf(ctx, entry.Pin)
		if err == nil && !witnessed[entry.Checkpoint] {
			err, witnessed[entry.Checkpoint] = store.witness(ctx, entry), true
		}
		if err == nil {
			requests[i], err = store.pinned(ctx, entry.Pin, append([]string{}, entry.Agents...))
		}
		if err != nil {
			return nil, err
		}
		requests[i].Locked = true
		requests[i].Permit = permitInstall(ctx, in.Asker, in.Tell, entry.String())
		requests[i].Review = func(files fs.FS, manifest bundle.Manifest, _ *library.Installed) error {
			return store.reviewFindings(ctx, entry.String(), files, manifest)
		}
	}
	done, err := each(ctx, "Installing", requests, func(request library.Request) (library.Outcome, error) {
		return despiteEdits(ctx, in.Asker, request.Release.String(), request, func(r library.Request) (library.Outcome, error) { return in.Library.Install(ctx, r) })
	})
	return done, errors.Join(err, in.removeUnpinned(ctx, entries))
}

// witness catches a registry that shows the project's people different logs.
func (s *Store) witness(ctx context.Context, entry lockfile.Entry) error {
	if _, err := s.Registry.LogKey.OpenCheckpoint([]byte(entry.Checkpoint)); err != nil {
		return remote.Unverified("%s failed verification: its checkpoint in %s is damaged (%v)\nRestore the file from git.", entry, lockfile.Name, err)
	}
	err := s.Registry.Log.Witness(ctx, []byte(entry.Checkpoint))
	if errors.Is(err, logcopy.ErrAbandoned) {
		s.show(fmt.Sprintf("%s was locked before the registry was restored. Remove it and install it again to renew its entry.", entry))
		return nil
	}
	return err
}

// removeUnpinned removes what an earlier lock file had this machine install.
func (in *Installer) removeUnpinned(ctx context.Context, entries []lockfile.Entry) error {
	all, err := in.Library.Survey()
	for _, installed := range all {
		if installed.Ref == "" || pins(entries, installed.Name) {
			continue
		}
		keptAt, err := in.Library.Remove(ctx, installed.Name)
		if err != nil {
			return err
		}
		notice := fmt.Sprintf("Removed %s, which is no longer pinned.", installed)
		if keptAt != "" {
			notice += " The copy with your edits is now in " + keptAt + "."
		}
		if in.Show != nil {
			in.Show(notice)
		}
	}
	return err
}
