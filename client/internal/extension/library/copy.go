package library

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// CopyState is how a folder in the library compares with a skill that could be copied there.
type CopyState string

// The states of a copy.
const (
	Absent    CopyState = "available"
	Identical CopyState = "installed"
	Different CopyState = "differs"
)

// Compare looks at the library's folder called name.
func (l *Library) Compare(name string, files fs.FS) (CopyState, error) {
	for _, found := range Find([]Place{{l.dir, Global, l.dataDir}}) {
		if !found.Is(name) {
			continue
		}
		want, err := bundle.Scan(files)
		if err != nil {
			return "", err
		}
		if have, err := bundle.Scan(withoutLitter{os.DirFS(found.Dir), want}); err == nil && have.Digest() == want.Digest() {
			return Identical, nil
		}
		return Different, nil
	}
	return Absent, nil
}

// Copy adds a skill that comes from no registry, unless the name is taken. The files are at from,
// which is a folder's real path or FromBundle. It returns the state that it found.
func (l *Library) Copy(ctx context.Context, name string, files fs.FS, from string) (CopyState, error) {
	if !filepath.IsLocal(name) || name != filepath.Base(name) {
		return "", errors.New("a skill's name cannot be a path")
	}
	staging, unlock, err := l.lockNames(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	state, err := l.Compare(name, files)
	if err == nil && (state == Absent || state == Identical && from == FromBundle) {
		err = l.RecordSource(name, files, from)
	}
	if err != nil || state != Absent {
		return state, err
	}
	staged := filepath.Join(staging, "skill")
	if err := os.CopyFS(staged, files); err != nil {
		return "", err
	}
	// A receipt can outlive a folder that was deleted by hand, and would claim this one.
	if slug := skill.Slug(name); sameName(string(slug), name) {
		if err := os.RemoveAll(l.receipt(slug).Path); err != nil {
			return "", err
		}
	}
	return Absent, os.Rename(staged, filepath.Join(l.Dir(), name))
}
