package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// move takes a checkout to a handoff's branch and commits. A branch only ever moves forward.
type move struct {
	repo     git.Repo
	folder   string
	from, to git.Head
	// tip is where the branch is now, or empty if there is none.
	tip string
	// ahead says that the branch here has the handed-over commits and more, and so stays at its tip.
	ahead bool
	// The trees are those of from, of to, and of the handed-over commit.
	fromTree, toTree, sentTree tree
	// leftTrees are those of the commits that the latest applies have moved HEAD away from.
	leftTrees []tree
	// handed has the paths that the handoff's files decide. others are the rest of those at which from
	// and to differ, and git changes them. Both start at the top of the repository.
	handed map[string]bool
	others []string
	// log has a line for each commit that the branch gains.
	log string
}

// takenError says why a branch here cannot have the work, which one of another name could.
type takenError struct{ why string }

func (e takenError) Error() string { return e.why }

func taken(format string, args ...any) error { return takenError{fmt.Sprintf(format, args...)} }

func isTaken(err error) bool {
	_, is := errors.AsType[takenError](err)
	return is
}

// planMove finds where the checkout has to go.
func planMove(ctx context.Context, repo git.Repo, folder string, checkout Checkout) (m *move, err error) {
	if err := checkout.check(ctx, repo); err != nil {
		return nil, err
	}
	if err := checkout.unpack(ctx, repo); err != nil {
		return nil, err
	}
	m = &move{repo: repo, folder: folder, to: checkout.Head}
	m.from, err = readHead(ctx, repo)
	if err != nil {
		return nil, err
	}
	if err := m.findBranch(ctx); err != nil {
		return nil, err
	}
	if err := m.checkLeaving(ctx); err != nil {
		return nil, err
	}
	var fromErr, toErr, sentErr error
	m.fromTree, fromErr = readTree(ctx, repo, m.from.Commit)
	m.toTree, toErr = readTree(ctx, repo, m.to.Commit)
	m.sentTree = m.toTree
	if m.ahead {
		m.sentTree, sentErr = readTree(ctx, repo, checkout.Commit)
	}
	return m, cmp.Or(fromErr, toErr, sentErr, m.readLeftTrees(ctx), m.listCommits(ctx))
}

// findBranch compares the handed-over branch with the one of its name here.
func (m *move) findBranch(ctx context.Context) error {
	branch := m.to.Branch
	if branch == "" {
		return nil
	}
	top, _, _ := strings.Cut(branch, "/")
	found, err := m.repo.Feed(ctx, nil, "for-each-ref",
		"--format=%(refname:lstrip=2) %(objectname) %(worktreepath)", git.BranchPrefix+top)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(found)) {
		name, about, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		tip, worktree, _ := strings.Cut(about, " ")
		switch {
		case name == branch:
			return m.compareWith(ctx, tip, worktree)
		case strings.HasPrefix(name, branch+"/") || strings.HasPrefix(branch, name+"/"):
			return taken("git cannot have a branch %s beside %s.", branch, name)
		}
	}
	return nil
}

// compareWith takes note of the branch's tip here, and of the worktree, if any, that has it checked out.
func (m *move) compareWith(ctx context.Context, tip, worktree string) error {
	m.tip = tip
	switch {
	case worktree != "" && m.from.Branch != m.to.Branch:
		return taken("the branch %s is checked out in %s.", m.to.Branch, worktree)
	case contains(ctx, m.repo, m.to.Commit, tip):
	case contains(ctx, m.repo, tip, m.to.Commit):
		m.to.Commit, m.ahead = tip, true
	default:
		return taken("the branch %s has commits here that the handed-over one lacks.", m.to.Branch)
	}
	return nil
}

// checkLeaving refuses to move HEAD away from what only it holds on to.
func (m *move) checkLeaving(ctx context.Context) error {
	if m.from == m.to {
		return nil
	}
	gitFolder := workspace.GitFolder(git.Top(m.repo.Dir))
	marks := []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"}
	for _, mark := range marks {
		if _, err := os.Lstat(filepath.Join(gitFolder, mark)); err == nil {
			return errors.New("git is in the middle of a merge, a rebase or the like\n" +
				"Finish or abort that, and apply again.")
		}
	}
	if m.from.Commit == "" {
		return nil
	}
	shared, err := firstLine(ctx, m.repo, "merge-base", m.from.Commit, m.to.Commit)
	if err != nil {
		return err
	}
	if shared == "" {
		return errors.New("its commits share no history with this checkout\nApply it in a clone of the same repository.")
	}
	loose, err := firstLine(ctx, m.repo,
		"rev-list", "-1", m.from.Commit, "--not", m.to.Commit, "--branches", "--tags", "--remotes", "--")
	if err == nil && loose != "" {
		return fmt.Errorf("commit %.10s is checked out and on no branch\n"+
			"Give it one (git branch NAME), and apply again.", loose)
	}
	return err
}

func (m *move) listCommits(ctx context.Context) error {
	args := []string{"log", "--max-count=50", "--no-show-signature", "--format=  %h %s", m.to.Commit, "--not", "--remotes"}
	if m.tip != "" {
		args = append(args, m.tip)
	}
	log, err := m.repo.Feed(ctx, nil, append(args, "--")...)
	m.log = string(log)
	return err
}

// divide returns the files that the plan writes, and leaves the other paths to git.
// Where commits made here have changed a file again, they win over the handed-over commits, and
// conflict with work that was not committed.
func (m *move) divide(ctx context.Context, root *os.Root, sentFiles []File, earlier versions) (files []File, err error) {
	m.handed = map[string]bool{}
	for _, file := range sentFiles {
		name := path.Join(m.folder, file.Path)
		sent, here := m.sentTree[name], m.toTree[name]
		if sent != here && file.is(sent) {
			continue
		}
		if sent != here && !earlier.haveID(file.Path, here.id) {
			return nil, taken("commits on %s here change %s, as the handed-over work does.", m.to.Branch, file.Path)
		}
		files, m.handed[name] = append(files, file), true
	}
	for _, name := range m.undonePaths(root) {
		file, err := m.committedFile(ctx, name)
		if err != nil {
			return nil, err
		}
		files, m.handed[name] = append(files, file), true
	}
	m.others = slices.DeleteFunc(git.Differences(m.fromTree, m.toTree), func(name string) bool { return m.handed[name] })
	slices.Sort(m.others)
	return files, nil
}

// isCommitted reports whether a file is as in the commit that is checked out, or in one that an apply
// has left. Those stay in the history.
func (m *move) isCommitted(have File) bool {
	name := path.Join(m.folder, have.Path)
	return have.hasID(m.fromTree[name].id) || slices.ContainsFunc(m.leftTrees, func(t tree) bool { return have.is(t[name]) })
}

// checkWork refuses if git's part of the move would overwrite work, in the files or in the index.
func (m *move) checkWork(ctx context.Context, root *os.Root) error {
	if m.from.Commit == m.to.Commit {
		return nil
	}
	status, err := m.repo.Feed(ctx, nil,
		"status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return err
	}
	var conflicts []string
	for _, line := range splitAtNUL(status) {
		staged, edited, name := line[0] != ' ', line[1] != ' ', line[3:]
		_, isOther := slices.BinarySearch(m.others, name)
		// What is staged as it is in a handed-over file is judged with that file.
		if isOther || staged && (edited || !m.handed[name]) {
			conflicts = append(conflicts, name)
		}
	}
	for _, name := range m.others {
		local, inside := below(m.folder, name)
		if !inside {
			return fmt.Errorf("going to %s would change %s, which is outside the workspace\n"+
				"Switch to that branch and pull with git, and apply again.", m.to.Name(), name)
		}
		if err := checkPath(local); err != nil {
			return err
		}
		if m.fromTree[name] == (entry{}) && m.untrackedAt(root, local) {
			conflicts = append(conflicts, name)
		}
	}
	return conflictError(conflicts)
}

// untrackedAt reports whether a new file would displace one that git does not track. Git itself
// would overwrite one that it ignores.
func (m *move) untrackedAt(root *os.Root, name string) (found bool) {
	untracked := func(name string) bool { return m.fromTree[path.Join(m.folder, name)] == entry{} }
	for _, dir := range slices.Backward(foldersAbove(name)) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return untracked(dir)
		}
	}
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return err == nil
	}
	err := fs.WalkDir(root.FS(), name, func(name string, e fs.DirEntry, err error) error {
		found = found || err == nil && !e.IsDir() && untracked(name)
		return err
	})
	return found || err != nil
}

// otherFiles gives the paths in the workspace that git changes.
func (m *move) otherFiles() (names []string) {
	for _, name := range m.others {
		if m.fromTree[name].mode != submoduleMode && m.toTree[name].mode != submoduleMode {
			local, _ := below(m.folder, name)
			names = append(names, local)
		}
	}
	return names
}

func (m *move) describe() string {
	var text strings.Builder
	switch {
	case m.from == m.to:
	case m.to.Branch == "":
		fmt.Fprintf(&text, "Checks out commit %s, on no branch.\n", m.to.Name())
	case m.from.Branch == m.to.Branch:
		fmt.Fprintf(&text, "Moves the branch %s forward to %s.\n", m.to.Branch, m.to.ShortCommit())
	default:
		fmt.Fprintf(&text, "Switches from %s to the branch %s, at %s.\n", m.from.Name(), m.to.Branch, m.to.ShortCommit())
	}
	if m.log != "" {
		text.WriteString("New commits:\n" + m.log)
	}
	if len(m.others) > 0 {
		text.WriteString("These change with the commit:\n  " + strings.Join(m.others, "\n  ") + "\n")
	}
	return text.String()
}
