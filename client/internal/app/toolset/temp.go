package toolset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// inSandboxTemp returns the file that commands have at a path below /tmp, if that is the one that is meant.
// A file that only the machine's /tmp has stays what it is, since the person may have named it.
func (ts *Set) inSandboxTemp(path string) string {
	path = filepath.Clean(path)
	name, isTemporary := strings.CutPrefix(path+"/", "/tmp/")
	if !isTemporary || ts.isSameInSandbox(path) {
		return path
	}
	enforced, confines := ts.runner.Enforced()
	if !confines || enforced.Temp == "" {
		return path
	}
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	// Of the two, the one that has more of the path is meant.
	for part := filepath.Clean(name); part != "."; part = filepath.Dir(part) {
		onMachine := filepath.Join("/tmp", part)
		if exists(filepath.Join(enforced.Temp, part)) && !ts.leadsToShown(onMachine) {
			break
		}
		if exists(onMachine) {
			return path
		}
	}
	return filepath.Join(enforced.Temp, name)
}

// shown lists the machine's folders that a sandbox has at their own paths, also below /tmp.
func (ts *Set) shown() []string {
	paths := ts.Settings.Paths
	folders := append([]string{ts.Root, git.Top(ts.Root), paths.Home, paths.Data, paths.Config}, ts.Gate.Policy().Added...)
	return slices.DeleteFunc(folders, func(dir string) bool { return dir == "" })
}

func (ts *Set) isSameInSandbox(path string) bool {
	return slices.ContainsFunc(ts.shown(), func(dir string) bool {
		_, inside := workspace.Within(dir, path)
		return inside
	})
}

// leadsToShown reports whether the sandbox has a folder only as the way to one of those.
func (ts *Set) leadsToShown(path string) bool {
	return slices.ContainsFunc(ts.shown(), func(dir string) bool {
		_, holds := workspace.Within(path, dir)
		return holds
	})
}
