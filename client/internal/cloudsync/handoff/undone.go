package handoff

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// Undoing an apply takes its files back and leaves its commits. Git then sees those files as edits,
// which a move would keep. So the next apply writes them itself.

// readLeftTrees follows HEAD's log back for as long as only applies have moved it.
func (m *move) readLeftTrees(ctx context.Context) error {
	if m.from.Commit == "" {
		return nil
	}
	log, err := m.repo.Feed(ctx, nil,
		"log", "--walk-reflogs", "--max-count=10", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	for ; len(lines) > 1 && strings.HasSuffix(lines[0], " "+reflogReason); lines = lines[1:] {
		commit, _, _ := strings.Cut(lines[1], " ")
		left, err := readTree(ctx, m.repo, commit)
		if err != nil {
			return err
		}
		m.leftTrees = append(m.leftTrees, left)
	}
	return nil
}

// undonePaths gives those that were not handed over, and whose files are as they were before an apply.
func (m *move) undonePaths(root *os.Root) (names []string) {
	for _, left := range m.leftTrees {
		for _, name := range git.Differences(left, m.fromTree) {
			local, inside := below(m.folder, name)
			isSubmodule := m.fromTree[name].mode == submoduleMode || m.toTree[name].mode == submoduleMode
			if !inside || isSubmodule || m.handed[name] {
				continue
			}
			if have, err := read(root, local); err == nil && have.is(left[name]) && !have.is(m.fromTree[name]) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// committedFile gives a path of the workspace as the commit that the move goes to has it.
func (m *move) committedFile(ctx context.Context, name string) (file File, err error) {
	e := m.toTree[name]
	file.Path, _ = below(m.folder, name)
	file.Kind = e.kind()
	if file.Kind != Absent {
		file.Content, err = m.repo.Feed(ctx, nil, "cat-file", "blob", e.id)
	}
	return file, err
}
