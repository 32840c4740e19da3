package personal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/filechange"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/bundle"
)

// write leaves alone what is beside the skill's files and was never sent, such as its .env.
func (f *skillFolder) write(ctx context.Context, now, next contents, keep bool) (keptAt string, err error) {
	if !now.exists() {
		return "", f.create(ctx, next)
	}
	differences := now.manifest.Diff(next.manifest)
	if slices.ContainsFunc(differences, f.isObstructed) {
		return f.replace(ctx, now, next)
	}
	if keep {
		keptAt, err = f.machine.Library.PathAside(now.name)
		if err == nil {
			err = os.CopyFS(keptAt, now.files)
		}
		if err != nil {
			return "", err
		}
	}
	if f.isAsInstalled(now) {
		// A copy that widens the permissions comes here only after a yes.
		request := library.Request{Name: f.receipt.Name, Permit: func(library.Grant) error { return nil }}
		_, err = f.machine.Library.InstallFolder(ctx, next.files, f.receipt.Version, request)
		return keptAt, err
	}
	return keptAt, f.machine.Library.Exclusively(ctx, func() error { return f.edit(ctx, now, next, differences) })
}

// isAsInstalled reports whether a receipt has all that is in the folder, and so should follow the change.
// In a copy of a folder on this machine it must count as an edit, or the next install would overwrite it.
func (f *skillFolder) isAsInstalled(now contents) bool {
	return f.receipt.From == "" && f.receipt.Digest == now.digest() && f.receipt.Check() == nil
}

func (f *skillFolder) create(ctx context.Context, next contents) error {
	lib := f.machine.Library
	found, err := lib.Copy(ctx, next.name, next.files, "")
	if err != nil {
		return err
	}
	if found != library.Absent {
		return errChangedMeanwhile
	}
	f.dir = filepath.Join(lib.Dir(), next.name)
	info, err := os.Lstat(f.dir)
	f.entry = fs.FileInfoToDirEntry(info)
	return err
}

// isObstructed reports whether a file cannot simply be written: a link is on the way, a file
// is where a folder belongs or the reverse, or one that stays on this machine has its name.
func (f *skillFolder) isObstructed(d bundle.Difference) bool {
	look := func(name string) (fs.FileInfo, error) {
		return os.Lstat(filepath.Join(f.dir, filepath.FromSlash(name)))
	}
	for dir := path.Dir(d.Path); dir != "."; dir = path.Dir(dir) {
		if info, err := look(dir); err == nil && !info.IsDir() {
			return true
		}
	}
	info, err := look(d.Path)
	return err == nil && (d.Change == bundle.Added || !info.Mode().IsRegular())
}

// replace sets the whole folder aside, and moves what stays on this machine into the new one where there is room.
func (f *skillFolder) replace(ctx context.Context, now, next contents) (keptAt string, err error) {
	next.name = now.name
	keptAt, err = f.setAside(ctx)
	if err != nil {
		return "", err
	}
	if err := f.create(ctx, next); err != nil {
		return keptAt, err
	}
	for _, name := range now.leftOut {
		if !f.isObstructed(bundle.Difference{Path: name, Change: bundle.Added}) {
			// What cannot be moved is still in the folder that the person is told of.
			_ = os.Rename(filepath.Join(keptAt, name), filepath.Join(f.dir, name))
		}
	}
	if len(f.receipt.Agents) > 0 {
		_, err = f.machine.Library.SetAgents(ctx, f.receipt.Name, f.receipt.Agents, next.digest())
	}
	return keptAt, err
}

// edit changes all the files that differ, or none.
func (f *skillFolder) edit(ctx context.Context, now, next contents, differences []bundle.Difference) error {
	root, err := os.OpenRoot(workspace.Resolve(f.dir, f.dir))
	if err != nil {
		return err
	}
	defer root.Close()
	var changes []filechange.Change
	var paths []string
	for _, d := range differences {
		before, _, beforeErr := now.read(d.Path)
		after, executable, afterErr := next.read(d.Path)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return err
		}
		place := filechange.Place{Root: root, Name: filepath.FromSlash(d.Path)}
		changes = append(changes, filechange.Change{
			Place: place, Label: d.Path, Before: before, After: after, Executable: &executable,
		})
		paths = append(paths, place.Path())
	}
	unlock, err := filechange.Lock(ctx, f.machine.Paths.Data, paths)
	if err != nil {
		return err
	}
	defer unlock()
	if err := filechange.Apply(ctx, f.machine.Paths.Data, changes); err != nil {
		return err
	}
	for _, change := range changes {
		if !change.After.Exists {
			filechange.RemoveEmptyAbove(root, change.Label)
		}
	}
	return nil
}

// read gives one file as the manifest has it.
func (c contents) read(name string) (content filechange.Content, executable bool, err error) {
	at := slices.IndexFunc(c.manifest, func(file bundle.File) bool { return file.Path == name })
	if at < 0 {
		return content, false, nil
	}
	data, err := fs.ReadFile(c.files, name)
	if err != nil || sha256.Sum256(data) != c.manifest[at].SHA256 {
		return content, false, errors.Join(errChangedMeanwhile, err)
	}
	return filechange.Content{Exists: true, Data: data}, c.manifest[at].Executable, nil
}
