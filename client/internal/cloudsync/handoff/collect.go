package handoff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// ErrNothing is returned when the remote has everything.
var ErrNothing = errors.New("there is nothing to hand over: the git remote has every file as it is here")

var errTooLarge = errors.New("the unpushed work is over 40 MiB")

// LeftOut is what a handoff does not carry.
type LeftOut struct {
	// Guarded files may hold secrets, by their name or their content. A rule forbids reading the Denied.
	Guarded, Denied []string
	// Commits says why the unpushed commits travel only as files, if they do.
	Commits string
}

type collector struct {
	repo         git.Repo
	folder, base string
	earlier      []Handoff
	denies       func(abs string) bool
}

// Collect reads every file that differs from the last commit that the remote has, and packs the
// commits since. The paths of earlier handoffs, which must be ones that this workspace made or
// applied, go along even if they differ no more, so that undoing a change travels too.
func Collect(ctx context.Context, repo git.Repo, earlier []Handoff, denies func(abs string) bool) (Handoff, LeftOut, error) {
	c := collector{repo: repo, folder: git.Subfolder(repo.Dir), earlier: earlier, denies: denies}
	if git.Top(repo.Dir) == "" {
		return c.collect(ctx, Checkout{})
	}
	head, err := readHead(ctx, repo)
	if err != nil {
		return Handoff{}, LeftOut{}, err
	}
	if head.Commit == "" {
		return c.collect(ctx, Checkout{})
	}
	c.base = pushedBase(ctx, repo)
	h, leftOut, err := c.collectWithCommits(ctx, head)
	staying, commitsStay := errors.AsType[staysError](err)
	if !commitsStay {
		return h, leftOut, err
	}
	head.Commit = c.base
	h, leftOut, err = c.collect(ctx, Checkout{Head: head})
	leftOut.Commits = staying.why
	return h, leftOut, err
}

func (c collector) collectWithCommits(ctx context.Context, head git.Head) (Handoff, LeftOut, error) {
	checkout, err := c.packCommits(ctx, head)
	if err != nil {
		return Handoff{}, LeftOut{}, err
	}
	h, leftOut, err := c.collect(ctx, checkout)
	if errors.Is(err, errTooLarge) && checkout.Commits > 0 {
		err = stays("with the files they are over 40 MiB")
	}
	return h, leftOut, err
}

func (c collector) collect(ctx context.Context, checkout Checkout) (h Handoff, leftOut LeftOut, err error) {
	h = Handoff{Version: formatVersion, Base: c.base, Folder: c.folder}
	if checkout.Commits > 0 || checkout.Branch != "" && checkout.Commit != "" {
		h.Checkout = checkout
	}
	paths, base, err := c.changedPaths(ctx, checkout)
	if err != nil {
		return h, leftOut, err
	}
	root, err := os.OpenRoot(c.repo.Dir)
	if err != nil {
		return h, leftOut, err
	}
	defer root.Close()
	size := len(checkout.Pack)
	for _, path := range paths {
		switch {
		case secret.IsSecretFile(path):
			leftOut.Guarded = append(leftOut.Guarded, path)
			continue
		case c.denies(filepath.Join(c.repo.Dir, filepath.FromSlash(path))):
			leftOut.Denied = append(leftOut.Denied, path)
			continue
		case !utf8.ValidString(path):
			return h, leftOut, fmt.Errorf("the name %q is not UTF-8; rename the file, or add it to .gitignore", path)
		}
		file, err := read(root, path)
		if err != nil {
			return h, leftOut, err
		}
		if file.Kind != Absent && secret.Holds(path, bytes.NewReader(file.Content)) {
			leftOut.Guarded = append(leftOut.Guarded, path)
			continue
		}
		size += len(file.Content) + len(path) + entryOverhead
		if size > maxSize {
			return h, leftOut, fmt.Errorf("with %s %w; push some of it, or add what is generated to .gitignore", path, errTooLarge)
		}
		file.BaseID = base[path].id
		h.Files = append(h.Files, file)
	}
	switch {
	case len(h.Files) > 0 || checkout.Commits > 0:
		return h, leftOut, nil
	case len(leftOut.Guarded)+len(leftOut.Denied) > 0:
		return h, leftOut, errors.New("there is nothing else to hand over")
	}
	return h, leftOut, ErrNothing
}

// changedPaths returns the paths to send, and the workspace's part of the base.
func (c collector) changedPaths(ctx context.Context, checkout Checkout) (paths []string, base tree, err error) {
	changed := map[string]bool{}
	for _, before := range c.earlier {
		for _, file := range before.Files {
			changed[file.Path] = checkPath(file.Path) == nil
		}
	}
	if git.Top(c.repo.Dir) == "" {
		err = workspace.Walk(ctx, c.repo.Dir, ".", func(entry workspace.Entry) error {
			changed[entry.Path] = changed[entry.Path] || !entry.IsDir()
			return entry.Err
		})
	} else {
		base, err = c.gitChanges(ctx, checkout, changed)
	}
	// A name that ends in a slash is a repository inside this one.
	maps.DeleteFunc(changed, func(path string, sent bool) bool { return !sent || strings.HasSuffix(path, "/") })
	return slices.Sorted(maps.Keys(changed)), base, err
}

// pushedBase is the newest ancestor of HEAD that a remote has.
func pushedBase(ctx context.Context, repo git.Repo) string {
	// A repository without a commit has no HEAD, and no base.
	unpushed, err := repo.Output(ctx, "rev-list", "--boundary", "--topo-order", "HEAD", "--not", "--remotes")
	if err != nil {
		return ""
	}
	for commit := range strings.FieldsSeq(string(unpushed)) {
		if base, isBoundary := strings.CutPrefix(commit, "-"); isBoundary {
			return base
		}
	}
	if len(unpushed) > 0 {
		return ""
	}
	head, _ := repo.Output(ctx, "rev-parse", "HEAD")
	return strings.TrimSpace(string(head))
}

// workspaceTree is the part of a commit that lies in the workspace, by its paths there.
func (c collector) workspaceTree(ctx context.Context, commit string) (tree, error) {
	whole, err := readTree(ctx, c.repo, commit)
	part := tree{}
	for path, e := range whole {
		if local, inside := below(c.folder, path); inside && e.mode != submoduleMode {
			part[local] = e
		}
	}
	return part, err
}

func (c collector) gitChanges(ctx context.Context, checkout Checkout, changed map[string]bool) (base tree, err error) {
	base, err = c.workspaceTree(ctx, c.base)
	committed := base
	if err == nil && checkout.Commits > 0 {
		committed, err = c.workspaceTree(ctx, checkout.Commit)
	}
	names := func(args ...string) []string {
		output, failure := c.repo.Output(ctx, args...)
		err = errors.Join(err, failure)
		return splitAtNUL(output)
	}
	// What the commits change goes along even if it is as in the base again.
	found := append(git.Differences(base, committed), names("ls-files", "-z", "--others", "--exclude-standard")...)
	if c.base == "" {
		found = append(found, names("ls-files", "-z")...)
	} else {
		found = append(found, names("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules", "--relative", c.base, "--")...)
	}
	for _, path := range found {
		changed[path] = true
	}
	// A path may have become ignored since an earlier handoff, or have been added by force.
	for _, ignored := range names("ls-files", "-z", "--cached", "--others", "--ignored", "--exclude-standard", "--directory") {
		for path := range changed {
			inCommit := base[path].id != "" || committed[path].id != ""
			if !inCommit && (path == ignored || strings.HasSuffix(ignored, "/") && strings.HasPrefix(path, ignored)) {
				changed[path] = false
			}
		}
	}
	return base, err
}
