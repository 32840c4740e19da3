package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/shared/skill"
)

type record struct {
	Installed
	Manifest string `json:"manifest"`
}

type receipt struct {
	Current *record `json:"current,omitempty"`
	// Pending is set from just before the folder is swapped until just after.
	Pending *record `json:"pending,omitempty"`
}

func (l *Library) receipt(name skill.Name) statefile.File[receipt] {
	return statefile.File[receipt]{Path: filepath.Join(l.state, "receipts", name.Key()+".json"), Version: 1}
}

func (i *Installed) record() *record {
	if i == nil {
		return nil
	}
	return &record{*i, string(i.manifest)}
}

// Get finds an installed skill by its name here.
func (l *Library) Get(name skill.Name) (Installed, error) {
	stored, err := l.receipt(name).Read()
	if err != nil {
		return Installed{}, err
	}
	for _, r := range []*record{stored.Current, stored.Pending} {
		if r != nil && (r.Name == "" || r.Name.Key() != name.Key()) {
			return Installed{}, fmt.Errorf("%s is damaged: it is not about %s", l.receipt(name).Path, name)
		}
	}
	if pending, exists := l.locate(stored.Pending); exists && (stored.Current == nil || pending.Check() == nil) {
		return pending, nil
	}
	if current, exists := l.locate(stored.Current); exists {
		return current, nil
	}
	return Installed{}, fmt.Errorf("%s %w; see `agent-code manage list`", name, ErrNotInstalled)
}

// getAnyway is Get for a caller that can deal with a damaged receipt. Its only error is ErrNotInstalled.
func (l *Library) getAnyway(name skill.Name) (Installed, error) {
	installed, err := l.Get(name)
	if err == nil || errors.Is(err, ErrNotInstalled) {
		return installed, err
	}
	entries, _ := os.ReadDir(l.dir) // Without a folder, the receipt's name will do.
	if at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return sameName(e.Name(), string(name)) }); at >= 0 {
		name = skill.Name(entries[at].Name())
	}
	installed, _ = l.locate(&record{Installed: Installed{Pin: Pin{Name: name}, Damaged: err.Error()}})
	return installed, nil
}

// locate sets the path anew, since the data folder may have moved.
func (l *Library) locate(r *record) (_ Installed, exists bool) {
	if r == nil {
		return Installed{}, false
	}
	installed := r.Installed
	if installed.Path = filepath.Join(l.Dir(), string(r.Name)); r.Manifest != "" {
		installed.manifest = []byte(r.Manifest)
	}
	installed.Scope, installed.Project = Global, l.project
	if l.project != "" {
		installed.Scope = Project
	}
	// A revoked skill that is in its place was put back, or the move was cut short.
	if _, err := os.Lstat(installed.Path); err == nil || r.Revoked == nil {
		installed.Revoked = nil
		return installed, err == nil
	}
	installed.Path = l.offPath(r.Name)
	return installed, true
}

// List returns the installed skills, sorted by name. A damaged receipt is an error, so that
// its skill is never taken for one that was removed.
func (l *Library) List() ([]Installed, error) { return l.list(l.Get) }

// Survey is List, with the skills whose receipts are damaged marked as such.
func (l *Library) Survey() ([]Installed, error) { return l.list(l.getAnyway) }

func (l *Library) list(get func(skill.Name) (Installed, error)) ([]Installed, error) {
	entries, err := os.ReadDir(filepath.Join(l.state, "receipts"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := []Installed{}
	for _, entry := range entries {
		key, isReceipt := strings.CutSuffix(entry.Name(), ".json")
		if _, err := skill.ParseName(key); !isReceipt || err != nil {
			continue
		}
		installed, err := get(skill.Name(key))
		if err == nil {
			all = append(all, installed)
		} else if !errors.Is(err, ErrNotInstalled) {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b Installed) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return all, nil
}
