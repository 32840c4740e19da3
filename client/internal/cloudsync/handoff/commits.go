package handoff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/shared/scan"
)

// Checkout is what git had checked out where a handoff was made.
type Checkout struct {
	// Head has the handoff's base as its commit if the unpushed ones stayed behind.
	git.Head
	// Commits counts the unpushed commits. Pack has them in git's pack format, with all of their
	// trees and files that the remote lacks.
	Commits int    `json:"commits,omitempty"`
	Pack    []byte `json:"pack,omitempty"`
}

// staysError says why the unpushed commits cannot travel. A commit keeps its id only if it is
// whole, so one file that must stay keeps them all back.
type staysError struct{ why string }

func (e staysError) Error() string { return e.why }

func stays(format string, args ...any) error { return staysError{fmt.Sprintf(format, args...)} }

// packCommits returns the checkout with the commits that no remote has.
func (c collector) packCommits(ctx context.Context, head git.Head) (Checkout, error) {
	unpushed := func(flags ...string) ([]string, error) {
		args := slices.Concat([]string{"rev-list"}, flags, []string{head.Commit, "--not", "--remotes", "--"})
		output, err := c.repo.Feed(ctx, nil, args...)
		return strings.Fields(string(output)), err
	}
	commits, err := unpushed()
	if err != nil || len(commits) == 0 {
		return Checkout{Head: head}, err
	}
	if c.base == "" {
		shallow, err := firstLine(ctx, c.repo, "rev-parse", "--is-shallow-repository")
		if err != nil {
			return Checkout{}, err
		}
		if shallow == "true" {
			return Checkout{}, stays("this clone lacks the start of their history")
		}
	}
	ids, err := unpushed("--objects", "--no-object-names")
	if err != nil {
		return Checkout{}, err
	}
	if err := c.checkSize(ctx, ids); err != nil {
		return Checkout{}, err
	}
	if err := c.checkContent(ctx, commits, ids); err != nil {
		return Checkout{}, err
	}
	// Given a list, git packs just what was checked.
	pack, err := c.repo.Feed(ctx, asLines(ids), "pack-objects", "--stdout", "--quiet", "--delta-base-offset")
	return Checkout{Head: head, Commits: len(commits), Pack: pack}, err
}

func (c collector) checkSize(ctx context.Context, ids []string) error {
	sizes, err := c.repo.Feed(ctx, asLines(ids), "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	total := 0
	for text := range strings.FieldsSeq(string(sizes)) {
		size, err := strconv.Atoi(text)
		if err != nil {
			return errGitOutput
		}
		total += size + entryOverhead
		if total > maxSize {
			return stays("they hold over 40 MiB")
		}
	}
	return nil
}

// checkContent judges every version of every file in the commits, also one that a later commit removes.
func (c collector) checkContent(ctx context.Context, commits, ids []string) error {
	changes, err := c.repo.Feed(ctx, asLines(commits),
		"diff-tree", "--stdin", "-z", "--raw", "-r", "-m", "--root", "--no-commit-id", "--no-renames")
	if err != nil {
		return err
	}
	written, err := parseWrites(changes)
	if err != nil {
		return err
	}
	for _, paths := range written {
		for _, path := range paths {
			if _, inside := below(c.folder, path); !inside {
				return stays("they change %s, which is outside the workspace", path)
			}
		}
	}
	contents, err := c.repo.Feed(ctx, asLines(ids), "cat-file", "--batch")
	if err != nil {
		return err
	}
	objects, err := parseObjects(contents)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if err := c.checkObject(o, written[o.id]); err != nil {
			return err
		}
	}
	return nil
}

func (c collector) checkObject(o object, paths []string) error {
	switch {
	case o.kind == "commit":
		if found, _ := scan.FindSecret(bytes.NewReader(o.content)); found != "" {
			return stays("the message of %.10s may hold a secret", o.id)
		}
	case o.kind == "blob" && len(paths) == 0:
		return stays("they hold a file whose name cannot be found")
	}
	for _, path := range paths {
		if c.denies(filepath.Join(git.Top(c.repo.Dir), filepath.FromSlash(path))) {
			return stays("they hold %s, which a rule denies reading", path)
		}
		if secret.Holds(path, bytes.NewReader(o.content)) {
			return stays("they hold a version of %s that may have secrets", path)
		}
	}
	return nil
}

// below turns a path from the top of the repository into one from a folder of it.
func below(folder, path string) (_ string, inside bool) {
	if folder == "" {
		return path, true
	}
	return strings.CutPrefix(path, folder+"/")
}

// check distrusts a checkout, which may have come from an imported file.
func (c Checkout) check(ctx context.Context, repo git.Repo) error {
	malformed := errors.New("the handoff is malformed")
	if !isObjectID(c.Commit) || strings.HasPrefix(c.Branch, "-") || c.Branch == "HEAD" || len(c.Pack) > maxSize {
		return malformed
	}
	if c.Branch == "" {
		return nil
	}
	if _, err := repo.Feed(ctx, nil, "check-ref-format", git.BranchPrefix+c.Branch); err != nil {
		return malformed
	}
	return nil
}

// unpack adds the commits to the repository's objects, where nothing refers to them yet.
func (c Checkout) unpack(ctx context.Context, repo git.Repo) error {
	// In a subfolder, index-pack does not find the objects that are there.
	repo.Dir = git.Top(repo.Dir)
	whole := func() bool {
		_, err := repo.Feed(ctx, nil, "rev-list", "--quiet", "--objects", c.Commit, "--not", "--all", "--")
		return err == nil
	}
	if !whole() {
		var err error
		if len(c.Pack) > 0 {
			_, err = repo.Feed(ctx, c.Pack, "index-pack", "--stdin", "--strict")
		}
		if err != nil || !whole() {
			advice := errors.New("its commits are damaged, or build on some that this checkout does not have\n" +
				"Pull or fetch, and apply again.")
			return errors.Join(advice, err)
		}
	}
	kind, err := firstLine(ctx, repo, "cat-file", "-t", c.Commit)
	if err == nil && kind != "commit" {
		return errors.New("the handoff is malformed")
	}
	return err
}
