package personal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/source"
	"github.com/agent-code/agent-code/shared/bundle"
)

// skillFolder is a name in the global library.
type skillFolder struct {
	machine *Machine
	// entry is what has the name, or nil.
	entry fs.DirEntry
	dir   string
	// receipt has no name if the skill has none.
	receipt library.Installed
	bundled bool
}

// folders has every name in the library, by its key.
type folders map[string]*skillFolder

// listFolders fails rather than take a library that it cannot read for an empty one.
func (m *Machine) listFolders() (folders, error) {
	entries, err := os.ReadDir(m.Library.Dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := folders{}
	for _, entry := range entries {
		key := skillKey(entry.Name())
		if _, seen := all[key]; !seen && !strings.HasPrefix(entry.Name(), ".") && !entry.Type().IsRegular() {
			all[key] = &skillFolder{machine: m, entry: entry, dir: filepath.Join(m.Library.Dir(), entry.Name())}
		}
	}
	receipts, err := m.Library.Survey()
	for _, receipt := range receipts {
		key := skillKey(string(receipt.Name))
		all[key] = all.find(m, key)
		all[key].receipt = receipt
	}
	for _, f := range all {
		f.bundled = f.entry != nil && f.receipt.Name == "" && m.Library.SourceOf(f.entry.Name()) == library.FromBundle
	}
	return all, err
}

// skillKey is never that of the instructions, whatever a folder is called.
func skillKey(folder string) string { return keyOf(strings.ToLower(folder)) }

func (all folders) find(m *Machine, key string) *skillFolder {
	if found, exists := all[key]; exists {
		return found
	}
	return &skillFolder{machine: m, dir: filepath.Join(m.Library.Dir(), key)}
}

// ownKeys has those of the hand-made skills.
func (all folders) ownKeys() (keys []string) {
	for key, f := range all {
		if f.name() != "" && (library.Found{Dir: f.dir}).IsSkill() {
			keys = append(keys, key)
		}
	}
	return keys
}

func (f *skillFolder) path() string { return f.dir }

func (f *skillFolder) name() string {
	if f.entry == nil || f.taken() != nil {
		return ""
	}
	return f.entry.Name()
}

func (f *skillFolder) taken() error {
	switch {
	case f.receipt.Ref != "":
		return fmt.Errorf("here its name is that of %s, which is never overwritten; "+
			"rename yours on the machine that has it, or run `agent-code manage remove %s`", f.receipt.Ref, f.receipt.Name)
	case f.bundled:
		return fmt.Errorf("here its name is that of the bundled skill in %s, which is never overwritten; "+
			"rename yours on the machine that has it", f.dir)
	}
	return nil
}

func (f *skillFolder) open() (listing, error) {
	switch {
	case f.receipt.Damaged != "":
		return listing{}, errors.New(f.receipt.Damaged)
	case !f.entry.IsDir():
		return listing{}, fmt.Errorf("%s is a link, and sync keeps to the library's own folders", f.dir)
	case f.name() == Instructions:
		return listing{}, errors.New("give its folder another name")
	case !(library.Found{Dir: f.dir}).IsSkill():
		return listing{}, fmt.Errorf("%s has no SKILL.md; add one, or remove the folder", f.dir)
	}
	if err := checkName(f.name()); err != nil {
		return listing{}, err
	}
	tree, err := source.Open(f.machine.Env, f.dir, nil)
	if err != nil {
		return listing{}, err
	}
	defer tree.Close()
	view := tree.Skills[0]
	if view.Err != nil {
		return listing{}, view.Err
	}
	paths, err := listPaths(view.FS)
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%w; list its large files in a %s", err, source.IgnoreFile)
	}
	scan := func() (bundle.Manifest, error) { return bundle.Scan(view.FS) }
	return listing{files: view.FS, leftOut: view.LeftOut, paths: append(paths, view.LeftOut...), scan: scan}, err
}

func (f *skillFolder) setAside(ctx context.Context) (string, error) {
	return f.machine.Library.SetAside(ctx, f.name())
}
