package worktree

import (
	"context"
	"maps"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// fastForward is the move of the origin's branch to the task's commits.
type fastForward struct {
	// obstacle says why there is none, as the end of a sentence.
	obstacle string
	// before and after have the entries of the origin's index that it changes.
	before, after tree
}

// planFastForward is for a branch with new commits. It must see the origin's files before they are merged.
func (s *sides) planFastForward(ctx context.Context, h history) (fastForward, error) {
	switch {
	case h.origin.Branch == "" || h.origin.Commit == "":
		return fastForward{obstacle: "your checkout is on no branch"}, nil
	case s.repo.isMidway():
		return fastForward{obstacle: "your checkout is in the middle of a merge or a rebase"}, nil
	case h.work.Commit != h.tip:
		return fastForward{obstacle: "the task had moved away from it"}, nil
	}
	for _, pair := range [][2]string{{s.record.Start, h.origin.Commit}, {h.origin.Commit, h.tip}} {
		if inLine, err := s.isAncestor(ctx, pair[0], pair[1]); !inLine {
			return fastForward{obstacle: h.origin.Branch + " has moved since the worktree was made"}, err
		}
	}
	old, err := s.scratch.readTree(ctx, h.origin.Commit)
	if err != nil {
		return fastForward{}, err
	}
	next, err := s.scratch.readTree(ctx, h.tip)
	if err != nil {
		return fastForward{}, err
	}
	f := fastForward{before: tree{}, after: tree{}}
	paths := git.Differences(old, next)
	for _, name := range paths {
		if old[name].mode == modeSubmodule || next[name].mode == modeSubmodule {
			return fastForward{obstacle: "the task has committed a change to a submodule"}, nil
		}
		f.before[name], f.after[name] = old[name], next[name]
	}
	if disturbs, err := s.disturbsOrigin(ctx, old, paths); disturbs || err != nil {
		return fastForward{obstacle: "you have uncommitted changes to the same files"}, err
	}
	return f, nil
}

// disturbsOrigin reports whether the person has staged or unstaged work at, above or below one of paths.
func (s *sides) disturbsOrigin(ctx context.Context, head tree, paths []string) (bool, error) {
	versions, err := s.origin.read(ctx, paths, head)
	if err != nil {
		return false, err
	}
	folders := map[string]bool{}
	for name, v := range versions {
		if v.entry != head[name] || s.origin.index.unwatched[name] {
			return true, nil
		}
		for _, dir := range foldersAbove(name) {
			folders[dir] = true
		}
	}
	isChanged := func(name string) bool {
		_, changed := versions[name]
		return changed
	}
	return slices.ContainsFunc(git.Differences(head, s.origin.index.entries), func(staged string) bool {
		return isChanged(staged) || folders[staged] || slices.ContainsFunc(foldersAbove(staged), isChanged)
	}), nil
}

// fastForward moves the origin's index and branch, or neither. It leaves the files as they are.
func (s *sides) fastForward(ctx context.Context, h history, f fastForward) error {
	// As it writes an index, git may read any tracked file.
	if err := s.origin.checkFoldersAbove(slices.Collect(maps.Keys(s.origin.index.entries))); err != nil {
		return err
	}
	err := setEntries(ctx, s.origin.git, f.after)
	if err == nil {
		err = s.repo.setRef(ctx, git.BranchPrefix+h.origin.Branch, h.tip, h.origin.Commit)
	}
	if err != nil {
		_ = setEntries(ctx, s.origin.git, f.before) // At worst the merged changes are left staged.
	}
	return err
}
