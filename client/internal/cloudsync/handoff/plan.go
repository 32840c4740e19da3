package handoff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/agent-code/agent-code/client/internal/system/filechange"
	"github.com/agent-code/agent-code/client/internal/system/git"
)

// Plan is what applying a handoff would change.
type Plan struct {
	// DataDir is the program's data folder, where Apply keeps its locks and its journal.
	DataDir string
	// Record, if set, runs Apply's change to the files at paths and to git's HEAD, so that it can be undone.
	Record func(ctx context.Context, paths []string, change func() error) error
	// Remark says why the work does not come on the handoff's branch, if it does not.
	Remark string

	dir   string
	steps []step
	// move is nil if only files change.
	move *move
}

type step struct{ from, to File }

// Prepare checks the last of a chat's handoffs against the workspace. A file there may be replaced
// only if nothing is lost by it: if it is as in the base, in an earlier handoff, or in the commit that
// the checkout leaves. Prepare adds the handoff's commits to git's objects, and changes nothing else.
//
// If the handoff's branch has gone another way here, the work comes on a branch beside it, and where
// git cannot move at all, as files. A checkout that belongs to one branch names that as ownBranch.
func Prepare(ctx context.Context, repo git.Repo, all []Handoff, ownBranch string) (*Plan, error) {
	if len(all) == 0 {
		return nil, errors.New("this chat has no handoff; make one with /handoff on the machine that has the work, and sync")
	}
	root, err := os.OpenRoot(repo.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	p := planner{repo: repo, root: root, Handoff: all[len(all)-1], versions: versionsIn(all), ownBranch: ownBranch}
	plan, err := p.plan(ctx)
	if err != nil {
		return nil, fmt.Errorf("nothing was applied: %w", err)
	}
	return plan, nil
}

// versions has, by its path, each file as the chat's handoffs have had it.
type versions map[string][]File

func versionsIn(all []Handoff) versions {
	byPath := versions{}
	for _, h := range all {
		for _, file := range h.Files {
			byPath[file.Path] = append(byPath[file.Path], file)
		}
	}
	return byPath
}

// know reports whether a file is as in a handoff, or as in the base of one.
func (v versions) know(have File) bool {
	return slices.ContainsFunc(v[have.Path], func(file File) bool { return have.holds(file) || have.hasID(file.BaseID) })
}

func (v versions) haveID(name, id string) bool {
	return slices.ContainsFunc(v[name], func(file File) bool { return file.hasID(id) })
}

// planner tries the ways in which a handoff can arrive.
type planner struct {
	Handoff
	repo      git.Repo
	root      *os.Root
	versions  versions
	ownBranch string
}

func (p planner) plan(ctx context.Context) (*Plan, error) {
	switch {
	case p.Folder != git.Subfolder(p.repo.Dir):
		return nil, fmt.Errorf("the handoff was made in the folder %q of the repository\n"+
			"Open the chat in that folder, and apply again.", cmp.Or(p.Folder, "."))
	case p.Checkout.Commit == "":
		return p.asFiles(ctx, "")
	case git.Top(p.repo.Dir) == "":
		return p.asFiles(ctx, "The commits come only as files, because the workspace is in no git repository.")
	}
	moving, moveErr := p.onBranch(ctx, cmp.Or(p.ownBranch, p.Checkout.Branch))
	if moveErr == nil {
		return moving, nil
	}
	files, filesErr := p.asFiles(ctx, "The work comes as files, without its branch, because "+moveErr.Error())
	hasCommits := len(p.Checkout.Pack) > 0
	// Only commits are worth another branch, while the files fit on this one.
	if filesErr == nil && !hasCommits {
		return files, nil
	}
	if isTaken(moveErr) && p.ownBranch == "" {
		moving, moveErr = p.onAnotherBranch(ctx, moveErr)
	}
	switch {
	case moveErr == nil:
		return moving, nil
	case filesErr == nil:
		return files, nil
	case hasCommits && !isTaken(moveErr):
		return nil, moveErr
	}
	return nil, filesErr
}

func (p planner) asFiles(ctx context.Context, remark string) (*Plan, error) {
	if err := checkBase(ctx, p.repo, p.Base); err != nil {
		return nil, err
	}
	plan := &Plan{dir: p.repo.Dir, Remark: remark}
	conflicts, err := plan.addSteps(p.root, p.Files, p.versions)
	return plan, cmp.Or(err, conflictError(conflicts))
}

func (p planner) onBranch(ctx context.Context, branch string) (*Plan, error) {
	checkout := p.Checkout
	checkout.Branch = branch
	m, err := planMove(ctx, p.repo, p.Folder, checkout)
	if err != nil {
		return nil, err
	}
	files, err := m.divide(ctx, p.root, p.Files, p.versions)
	if err != nil {
		return nil, err
	}
	plan := &Plan{dir: p.repo.Dir, move: m}
	conflicts, err := plan.addSteps(p.root, files, p.versions)
	return plan, cmp.Or(err, conflictError(conflicts), m.checkWork(ctx, p.root))
}

// onAnotherBranch takes the first of NAME-handoff, NAME-handoff-2 and so on that is free, or has room for the work.
func (p planner) onAnotherBranch(ctx context.Context, why error) (*Plan, error) {
	// With a slash, every such name could lie below a branch that exists.
	first := strings.ReplaceAll(p.Checkout.Branch, "/", "-") + "-handoff"
	branch := first
	for n := 2; ; n++ {
		plan, err := p.onBranch(ctx, branch)
		if err == nil {
			plan.Remark = fmt.Sprintf("The work comes on the branch %s, because %v", branch, why)
		}
		if !isTaken(err) {
			return plan, err
		}
		branch = fmt.Sprintf("%s-%d", first, n)
	}
}

// addSteps returns the files whose replacement would lose something.
func (p *Plan) addSteps(root *os.Root, files []File, earlier versions) (conflicts []string, err error) {
	for _, want := range files {
		if err := checkPath(want.Path); err != nil {
			return nil, err
		}
		have, err := read(root, want.Path)
		if err != nil {
			return nil, err
		}
		if have.Kind == want.Kind && bytes.Equal(have.Content, want.Content) {
			continue
		}
		if err := checkWritable(root, want.Path); err != nil {
			return nil, err
		}
		p.steps = append(p.steps, step{have, want})
		committed := p.move != nil && p.move.isCommitted(have)
		if !committed && !earlier.know(have) {
			conflicts = append(conflicts, want.Path)
		}
	}
	// Removals go first: a file may be making way for a folder of its name, or the reverse.
	slices.SortStableFunc(p.steps, func(a, b step) int { return removalFirst(a) - removalFirst(b) })
	return conflicts, nil
}

// conflictError is nil for no paths.
func conflictError(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("these files have changes here that the handoff does not know of:\n  %s\n"+
		"Set those changes aside (git stash -u), and apply again.", strings.Join(paths, "\n  "))
}

func removalFirst(s step) int {
	if s.to.Kind == Absent {
		return 0
	}
	return 1
}

// checkBase refuses a checkout that is behind: the files that did not travel would be old ones.
func checkBase(ctx context.Context, repo git.Repo, base string) error {
	if base == "" {
		return nil
	}
	if strings.Trim(base, "0123456789abcdef") != "" {
		return errors.New("the handoff is malformed")
	}
	if _, err := repo.Output(ctx, "merge-base", "--is-ancestor", base, "HEAD"); err != nil {
		return fmt.Errorf("the handoff builds on commit %.12s, which this checkout does not have\nPull, or check out the branch that has it, and apply again.", base)
	}
	return nil
}

// checkPath distrusts a handoff, which may have come from an imported file.
func checkPath(name string) error {
	inGit := slices.ContainsFunc(strings.Split(strings.ToLower(filepath.ToSlash(name)), "/"), func(part string) bool {
		return strings.TrimRight(part, ". ") == ".git" || part == "git~1"
	})
	if !fs.ValidPath(name) || !filepath.IsLocal(name) || name == "." || inGit {
		return fmt.Errorf("the handoff names %q, which is no file of the workspace", name)
	}
	return nil
}

func checkWritable(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && linkAbove(root, name) == "" {
		if err := filechange.Writable(filepath.Join(root.Name(), name), info); err != nil {
			return fmt.Errorf("%s: %w\nMake it writable, and apply again.", name, err)
		}
	}
	return nil
}

// Empty reports that the workspace is as the handoff has it already.
func (p *Plan) Empty() bool {
	return len(p.steps) == 0 && (p.move == nil || p.move.from == p.move.to)
}

// Moves returns what git has checked out before and after the plan. They are equal if that stays.
func (p *Plan) Moves() (from, to git.Head) {
	if p.move == nil {
		return from, to
	}
	return p.move.from, p.move.to
}

// Diff shows the plan.
func (p *Plan) Diff() string {
	var out strings.Builder
	if p.move != nil {
		out.WriteString(p.move.describe())
	}
	for _, s := range p.steps {
		binary := bytes.IndexByte(s.from.Content, 0) >= 0 || bytes.IndexByte(s.to.Content, 0) >= 0
		if s.from.Kind != s.to.Kind || binary {
			fmt.Fprintf(&out, "%s: %s -> %s, %d bytes\n", s.to.Path, s.from.Kind, s.to.Kind, len(s.to.Content))
		}
		if !binary {
			out.Write(diff.Diff("a/"+s.to.Path, s.from.Content, "b/"+s.to.Path, s.to.Content))
		}
	}
	return out.String()
}
