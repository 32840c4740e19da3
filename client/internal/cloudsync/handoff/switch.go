package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

const reflogReason = "agent-code apply"

// switcher carries out a move, and keeps the git commands that take each step back.
type switcher struct {
	*move
	back [][]string
}

// around makes the move and then calls changeFiles. If either fails, the move is taken back.
func (m *move) around(ctx context.Context, root *os.Root, changeFiles func() error) error {
	now, err := readHead(ctx, m.repo)
	if err == nil && now != m.from {
		err = errors.New("git's HEAD has moved since the diff was shown")
	}
	if err == nil {
		err = m.checkWork(ctx, root)
	}
	s := switcher{move: m}
	if err == nil {
		err = s.switchTree(ctx)
	}
	if err == nil {
		err = s.switchHead(ctx)
	}
	if err == nil {
		err = changeFiles()
	}
	if err == nil {
		return nil
	}
	for _, command := range slices.Backward(s.back) {
		if _, failure := m.repo.Feed(ctx, nil, command...); failure != nil {
			return fmt.Errorf("%w\nGit could not be put back as it was; see git status: %w", err, failure)
		}
	}
	return err
}

func (s *switcher) run(ctx context.Context, command, back []string) error {
	if _, err := s.repo.Feed(ctx, nil, command...); err != nil {
		return err
	}
	s.back = append(s.back, back)
	return nil
}

// switchTree makes the index that of the new commit, and changes the files that were not handed over.
// The others are staged first as the new commit has them, so that git sees nothing to do there.
func (s *switcher) switchTree(ctx context.Context) error {
	if s.from.Commit == s.to.Commit {
		return nil
	}
	before, err := firstLine(ctx, s.repo, "write-tree")
	if err != nil {
		return err
	}
	s.back = append(s.back, []string{"read-tree", "--reset", "-i", before})
	var entries []byte
	for name := range s.handed {
		e := s.toTree[name]
		none := strings.Repeat("0", len(s.to.Commit))
		entries = fmt.Appendf(entries, "%s %s\t%s\x00", cmp.Or(e.mode, "0"), cmp.Or(e.id, none), name)
	}
	if _, err := s.repo.Feed(ctx, entries, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	between, err := firstLine(ctx, s.repo, "write-tree")
	if err != nil {
		return err
	}
	// A file that was only touched would count as edited.
	if _, err := firstLine(ctx, s.repo, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	merge := func(from, to string) []string {
		return []string{"read-tree", "-m", "-u", "--no-recurse-submodules", from, to}
	}
	return s.run(ctx, merge(between, s.to.Commit), merge(s.to.Commit, between))
}

// switchHead moves or makes the branch, unless someone else has meanwhile, and checks it out.
func (s *switcher) switchHead(ctx context.Context) error {
	if s.to.Branch != "" && s.tip != s.to.Commit {
		ref := git.BranchPrefix + s.to.Branch
		back := []string{"update-ref", "-m", reflogReason, ref, s.tip, s.to.Commit}
		if s.tip == "" {
			back = []string{"update-ref", "-d", ref, s.to.Commit}
		}
		if err := s.run(ctx, []string{"update-ref", "-m", reflogReason, ref, s.to.Commit, s.tip}, back); err != nil {
			return err
		}
	}
	if s.from.Name() == s.to.Name() {
		return nil
	}
	return s.run(ctx, s.to.PointingCommand(reflogReason), s.from.PointingCommand(reflogReason))
}
