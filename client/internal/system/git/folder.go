package git

import (
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// PointsBack reports whether the git folder of a linked worktree or a submodule names top as its
// checkout. A .git file alone proves nothing, since a command may have written it.
func PointsBack(folder, top string) bool {
	named := readText(filepath.Join(folder, "gitdir"))
	if named != "" && workspace.Resolve(folder, named) == filepath.Join(top, ".git") {
		return true
	}
	for line := range strings.Lines(readText(filepath.Join(folder, "config"))) {
		named, found := strings.CutPrefix(strings.TrimSpace(line), "worktree = ")
		if found && workspace.Resolve(folder, named) == top {
			return true
		}
	}
	return false
}
