package library

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

func knownAgents() []string {
	return []string{"claude", "codex", "copilot", "cursor", "gemini", "opencode", "pi"}
}

// CheckAgents accepts the names of the agents that skills can be linked to.
func CheckAgents(agents []string) error {
	for _, agent := range agents {
		if !slices.Contains(knownAgents(), strings.ToLower(agent)) {
			return fmt.Errorf("%q is not an agent that skills can be linked to; those are %s", agent, strings.Join(knownAgents(), ", "))
		}
	}
	return nil
}

// MergeAgents returns the names in lower case, sorted and once each.
func MergeAgents(lists ...[]string) []string {
	all := slices.Concat(lists...)
	for i := range all {
		all[i] = strings.ToLower(all[i])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// links lists where other agents look for the skill. Most of them read a project's own folder.
func (l *Library) links(i Installed) (paths []string) {
	for _, agent := range i.Agents {
		// Codex, too, reads this folder, whatever CODEX_HOME says.
		folder := filepath.Join(l.Home, ".agents")
		if agent == "claude" {
			folder = cmp.Or(l.Claude, filepath.Join(l.Home, ".claude"))
		}
		path := filepath.Join(folder, "skills", string(i.Name))
		if l.Home != "" && filepath.Dir(path) != l.dir && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// madeLinks is links, with the one that was made while Claude Code's folder was the usual one.
func (l *Library) madeLinks(i Installed) []string {
	usual := *l
	usual.Claude = ""
	return slices.Compact(slices.Sorted(slices.Values(append(l.links(i), usual.links(i)...))))
}

// link never replaces what is there. It returns why it could not, for each place.
func (l *Library) link(i Installed) (problems []string) {
	for _, path := range l.links(i) {
		if err := l.linkOne(i, path); err != nil {
			problems = append(problems, err.Error())
		}
	}
	return problems
}

func (l *Library) linkOne(i Installed, path string) error {
	if _, err := os.Lstat(path); err == nil {
		if workspace.Resolve(l.dir, path) == workspace.Resolve(l.dir, i.Path) || l.isCopy(i, path) {
			return nil
		}
		return fmt.Errorf("%s exists already, and is never overwritten", path)
	}
	folder, target := workspace.Resolve(l.dir, filepath.Dir(path)), i.Path
	if l.project != "" {
		if _, inside := workspace.Within(l.project, folder); !inside {
			return fmt.Errorf("%s leads out of the project", filepath.Dir(path))
		}
		// A relative link works in every clone.
		target, _ = filepath.Rel(folder, i.Path)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if os.Symlink(target, path) == nil {
		return nil
	}
	if err := l.copied(path).Write(true); err != nil {
		return err
	}
	return os.CopyFS(path, os.DirFS(i.Path))
}

// copied remembers that the folder at path was made here, in place of a link.
func (l *Library) copied(path string) statefile.File[bool] {
	return statefile.File[bool]{Path: filepath.Join(l.state, "copies", workspace.Key(path)+".json"), Version: 1}
}

// isCopy reports whether path stands in for a link, and has just the files that were signed.
// A project's copy may have been made on another machine.
func (l *Library) isCopy(i Installed, path string) bool {
	folder := workspace.Resolve(l.dir, filepath.Dir(path))
	ours, _ := l.copied(path).Read() // In doubt, it is the person's.
	if l.project != "" {
		_, ours = workspace.Within(l.project, folder)
	}
	info, err := os.Lstat(path)
	i.Path = path
	return ours && err == nil && info.IsDir() && folder != workspace.Resolve(l.dir, l.dir) && i.Check() == nil
}

// unlinkCopies removes the copies that stand in for links, and would not follow a change.
func (l *Library) unlinkCopies(i Installed) (err error) {
	for _, path := range l.madeLinks(i) {
		if l.isCopy(i, path) {
			err = errors.Join(err, os.RemoveAll(path), os.RemoveAll(l.copied(path).Path))
		}
	}
	return err
}

// unlink takes the skill from other agents, and leaves whatever else has its name there.
func (l *Library) unlink(i Installed) error {
	err := l.unlinkCopies(i)
	ours := workspace.Resolve(l.dir, filepath.Join(l.dir, string(i.Name)))
	for _, path := range l.madeLinks(i) {
		if info, missing := os.Lstat(path); missing == nil && info.Mode()&fs.ModeSymlink != 0 && workspace.Resolve(l.dir, path) == ours {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
