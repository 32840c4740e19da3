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
	// Remark says why the handoff's branch is not checked out, if it is not.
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
func Prepare(ctx context.Context, repo git.Repo, all []Handoff) (*Plan, error) {
	if len(all) == 0 {
		return nil, errors.New("this chat has no handoff; make one with /handoff on the machine that has the work, and sync")
	}
	plan, err := prepare(ctx, repo, all)
	if err != nil {
		return nil, fmt.Errorf("nothing was applied: %w", err)
	}
	return plan, nil
}

func prepare(ctx context.Context, repo git.Repo, all []Handoff) (*Plan, error) {
	h := all[len(all)-1]
	if h.Folder != git.Subfolder(repo.Dir) {
		return nil, fmt.Errorf("the handoff was made in the folder %q of the repository\nOpen the chat in that folder, and apply again.", cmp.Or(h.Folder, "."))
	}
	root, err := os.OpenRoot(repo.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	plan := &Plan{dir: repo.Dir}
	switch {
	case h.Checkout.Commit == "":
	case git.Top(repo.Dir) == "":
		plan.Remark = "The commits come only as files, because the workspace is in no git repository."
	default:
		moving, err := prepareWithMove(ctx, repo, root, all)
		if err == nil || len(h.Checkout.Pack) > 0 {
			return moving, err
		}
		// Without commits, the files are worth more than the branch's name.
		why, _, _ := strings.Cut(err.Error(), "\n")
		plan.Remark = fmt.Sprintf("The work comes without its branch %s, because %s.", h.Checkout.Branch, strings.TrimSuffix(why, ":"))
	}
	if err := checkBase(ctx, repo, h.Base); err != nil {
		return nil, err
	}
	conflicts, err := plan.addSteps(root, h.Files, all)
	return plan, cmp.Or(err, conflictError(conflicts))
}

func prepareWithMove(ctx context.Context, repo git.Repo, root *os.Root, all []Handoff) (*Plan, error) {
	m, err := planMove(ctx, repo, all[len(all)-1])
	if err != nil {
		return nil, err
	}
	plan := &Plan{dir: repo.Dir, move: m}
	files, committed := m.divide(all)
	if len(committed) > 0 {
		return nil, fmt.Errorf("commits that were made here since change the same files as the handed-over work:\n  %s\n"+
			"Give your branch another name (git branch -m %s %[2]s-here), apply again, and then merge.",
			strings.Join(committed, "\n  "), m.to.Branch)
	}
	conflicts, err := plan.addSteps(root, files, all)
	return plan, cmp.Or(err, conflictError(conflicts), m.checkWork(ctx, root))
}

// addSteps returns the files whose replacement would lose something.
func (p *Plan) addSteps(root *os.Root, files []File, all []Handoff) (conflicts []string, err error) {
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
		if !committed && !known(have, all) {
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

func known(have File, all []Handoff) bool {
	for _, h := range all {
		for _, file := range h.Files {
			if file.Path == have.Path && (have.holds(file) || have.hasID(file.BaseID)) {
				return true
			}
		}
	}
	return false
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
