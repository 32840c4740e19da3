package library

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// Found is a folder that may be a skill. It goes by its folder's name.
type Found struct {
	Name  string
	Dir   string
	Scope Scope
	// Linked reports that Dir is a link.
	Linked bool

	// dataDir has the receipts.
	dataDir string
}

// Find lists the folders in places. Of two with one name the nearer hides the other, unless
// only that is a skill. No other folder is opened, so that it stays quick with thousands.
func Find(places []Place) []Found {
	var all []Found
	seen := map[string]Found{}
	for _, place := range places {
		entries, _ := os.ReadDir(place.Dir) // Most of these folders do not exist.
		for _, entry := range entries {
			found := Found{
				Name: entry.Name(), Dir: place.Dir + string(filepath.Separator) + entry.Name(), Scope: place.Scope,
				Linked: entry.Type()&fs.ModeSymlink != 0, dataDir: place.dataDir,
			}
			key := skill.Name(strings.ToLower(found.Name)).Key()
			if strings.HasPrefix(found.Name, ".") || !isFolder(entry, found.Dir) {
				continue
			}
			if nearer, taken := seen[key]; taken {
				if nearer.IsSkill() || !found.IsSkill() {
					continue
				}
				all = slices.DeleteFunc(all, func(f Found) bool { return f == nearer })
			}
			seen[key] = found
			all = append(all, found)
		}
	}
	return all
}

func isFolder(entry fs.DirEntry, path string) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Is reports whether the folder goes by one of names, in any letter case.
func (f Found) Is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return sameName(name, f.Name) })
}

// Read returns what the skill says about itself, or skill.ErrNotASkill.
func (f Found) Read() (skill.Info, error) {
	if !f.IsSkill() {
		return skill.Info{}, skill.ErrNotASkill
	}
	return skill.Read(os.DirFS(f.Dir), f.Name)
}

// IsSkill reports whether the folder has a SKILL.md or a skill.py. One that is a link must
// lead to a file of its own kind, or a cloned project could have any file put in the prompt.
func (f Found) IsSkill() bool {
	entries, _ := os.ReadDir(f.Dir) // An unreadable folder is no skill.
	marked := false
	for _, entry := range entries {
		if entry.IsDir() || !skill.Marks(entry.Name()) {
			continue
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := filepath.EvalSymlinks(filepath.Join(f.Dir, entry.Name()))
			if err != nil || !strings.EqualFold(filepath.Ext(target), filepath.Ext(entry.Name())) {
				return false
			}
		}
		marked = true
	}
	return marked
}

// Manual reports whether only the person may start the skill.
func (f Found) Manual() bool { return skill.IsManual(os.DirFS(f.Dir)) }

// HasCode reports whether the folder has a skill.py.
func (f Found) HasCode() bool {
	info, err := os.Stat(f.Dir + string(filepath.Separator) + skill.CodeFile)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	// Where letter case does not count, that may be a Skill.py, which no scan takes for a skill's code.
	entries, _ := os.ReadDir(f.Dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == skill.CodeFile })
}

// CodeFiles lists the Python files of a skill with code. Bytecode is not among them, since it never runs.
func (f Found) CodeFiles() []string {
	var files []string
	if f.HasCode() {
		_ = fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, entry fs.DirEntry, _ error) error { // What cannot be listed cannot be imported.
			if entry != nil && !entry.IsDir() && slices.Contains([]string{".py", ".so", ".pyd"}, strings.ToLower(filepath.Ext(name))) {
				files = append(files, filepath.Join(f.Dir, filepath.FromSlash(name)))
			}
			return nil
		})
	}
	return files
}

// Changes says how a skill differs from what was signed. It is nil for one that is intact,
// or that did not come from a registry. A project's must be asked of its own library.
func (l *Library) Changes(f Found) error {
	if name, err := skill.ParseName(f.Name); err == nil {
		installed, err := l.Get(name)
		if err == nil && installed.Ref != "" && workspace.Resolve(l.dir, installed.Path) == workspace.Resolve(l.dir, f.Dir) {
			return installed.Check()
		}
		if err != nil && f.Scope == Global && !errors.Is(err, ErrNotInstalled) {
			return err
		}
	}
	return nil
}

// WithDisabled returns the list of disabled skills with name in it, or not.
func WithDisabled(disabled []string, name string, disable bool) []string {
	disabled = slices.DeleteFunc(append([]string{}, disabled...), func(other string) bool { return sameName(other, name) })
	if disable {
		return append(disabled, name)
	}
	return disabled
}
