package instructions

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/config"
)

const (
	agentsFile = "AGENTS.md"
	claudeFile = "CLAUDE.md"
	localFile  = "CLAUDE.local.md"
	// overrideFile takes the place of the agentsFile beside it, as it does for Codex.
	overrideFile = "AGENTS.override.md"
	rulesFolder  = "rules"

	// maxRuleEntries bounds the walk through a folder of rules.
	maxRuleEntries = 2000
)

// folder is a listing, in which names are found in any letter case.
type folder struct {
	dir     string
	entries []fs.DirEntry
}

func list(dir string) folder {
	entries, _ := os.ReadDir(dir) // What cannot be listed has no instructions.
	return folder{dir, entries}
}

func (f folder) named(name string) (paths []string) {
	for _, entry := range f.entries {
		if strings.EqualFold(entry.Name(), name) {
			paths = append(paths, filepath.Join(f.dir, entry.Name()))
		}
	}
	return paths
}

func (f folder) agents() []string {
	hasText := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	}
	if override := f.named(overrideFile); slices.ContainsFunc(override, hasText) {
		return override
	}
	return f.named(agentsFile)
}

// claude lists the files of a folder that is laid out as ~/.claude is.
func (f folder) claude() []string {
	paths := f.named(claudeFile)
	for _, dir := range f.named(rulesFolder) {
		left := maxRuleEntries
		paths = append(paths, rulesIn(dir, &left)...)
	}
	return paths
}

// rulesIn follows links, by which people share rules between projects. A circle ends when no entries are left.
func rulesIn(dir string, left *int) (paths []string) {
	for _, entry := range list(dir).entries {
		if *left--; *left < 0 {
			break
		}
		path := filepath.Join(dir, entry.Name())
		if strings.EqualFold(filepath.Ext(path), ".md") {
			paths = append(paths, path)
		} else if !entry.Type().IsRegular() {
			paths = append(paths, rulesIn(path, left)...)
		}
	}
	return paths
}

// ownFiles lists the person's, with ours last, so that they have the last word.
func ownFiles(paths config.Paths) []string {
	ours := list(paths.Config)
	return slices.Concat(list(paths.Codex).agents(), list(paths.Claude).claude(), ours.agents(), ours.named(claudeFile))
}

// projectFiles lists a folder's. Git brings no ignored file to a worktree, so those of the main checkout fill in.
func (s *Set) projectFiles(dir string) []string {
	paths := filesIn(dir)
	if !s.worktree.Exists() {
		return paths
	}
	for _, path := range filesIn(s.worktree.InMain(dir)) {
		if _, err := os.Lstat(s.worktree.FromMain(path)); err != nil {
			paths = append(paths, path)
		}
	}
	isCalled := func(name string) func(string) bool {
		return func(path string) bool { return strings.EqualFold(filepath.Base(path), name) }
	}
	if slices.ContainsFunc(paths, isCalled(overrideFile)) {
		paths = slices.DeleteFunc(paths, isCalled(agentsFile))
	}
	return paths
}

func filesIn(dir string) []string {
	here := list(dir)
	paths := slices.Concat(here.agents(), here.named(claudeFile))
	for _, claude := range here.named(".claude") {
		paths = append(paths, list(claude).claude()...)
	}
	return append(paths, here.named(localFile)...)
}

// ToAddTo returns the file of a folder to which a new instruction belongs: the one that is read
// there, or else an AGENTS.md that is yet to be made.
func ToAddTo(dir string) string {
	here := list(dir)
	return slices.Concat(here.agents(), here.named(claudeFile), []string{filepath.Join(dir, agentsFile)})[0]
}
