package handoff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// ErrNothing is returned when the remote has everything.
var ErrNothing = errors.New("there is nothing to hand over: the git remote has every file as it is here")

// Collect reads every file that differs from the last commit that the remote has. The paths
// of earlier handoffs, which must be ones that this workspace made or applied, go along
// even if they differ no more, so that undoing a change travels too.
// Files that may hold secrets, by their name or their content, are left out, and listed.
func Collect(ctx context.Context, repo git.Repo, earlier []Handoff) (h Handoff, leftOut []string, err error) {
	h.Version, h.Folder = formatVersion, git.Subfolder(repo.Dir)
	paths, baseIDs, err := h.survey(ctx, repo, earlier)
	if err != nil {
		return h, nil, err
	}
	root, err := os.OpenRoot(repo.Dir)
	if err != nil {
		return h, nil, err
	}
	defer root.Close()
	size := 0
	for _, path := range paths {
		if secret.IsSecretFile(path) {
			leftOut = append(leftOut, path)
			continue
		}
		if !utf8.ValidString(path) {
			return h, nil, fmt.Errorf("the name %q is not UTF-8; rename the file, or add it to .gitignore", path)
		}
		file, err := read(root, path)
		if err != nil {
			return h, nil, err
		}
		if file.Kind != Absent && secret.Holds(path, bytes.NewReader(file.Content)) {
			leftOut = append(leftOut, path)
			continue
		}
		if size += len(file.Content) + len(path) + 100; size > maxSize {
			return h, nil, fmt.Errorf("with %s the unpushed work is over 40 MiB; push some of it, or add what is generated to .gitignore", path)
		}
		file.BaseID = baseIDs[path]
		h.Files = append(h.Files, file)
	}
	if len(h.Files) == 0 {
		return h, leftOut, ErrNothing
	}
	return h, leftOut, nil
}

// survey sets the base, and returns the paths to send and the object ids in the base.
func (h *Handoff) survey(ctx context.Context, repo git.Repo, earlier []Handoff) (paths []string, baseIDs map[string]string, err error) {
	changed := map[string]bool{}
	for _, before := range earlier {
		for _, file := range before.Files {
			changed[file.Path] = checkPath(file.Path) == nil
		}
	}
	if git.Top(repo.Dir) == "" {
		err = workspace.Walk(ctx, repo.Dir, ".", func(entry workspace.Entry) error {
			changed[entry.Path] = changed[entry.Path] || !entry.IsDir()
			return entry.Err
		})
	} else {
		h.Base = pushedBase(ctx, repo)
		baseIDs, err = gitChanges(ctx, repo, h.Base, changed)
	}
	// A name that ends in a slash is a repository inside this one.
	maps.DeleteFunc(changed, func(path string, sent bool) bool { return !sent || strings.HasSuffix(path, "/") })
	return slices.Sorted(maps.Keys(changed)), baseIDs, err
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

func gitChanges(ctx context.Context, repo git.Repo, base string, changed map[string]bool) (baseIDs map[string]string, err error) {
	names := func(args ...string) []string {
		output, failure := repo.Output(ctx, args...)
		err = errors.Join(err, failure)
		return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
	}
	found := names("ls-files", "-z", "--others", "--exclude-standard")
	baseIDs = map[string]string{}
	if base == "" {
		found = append(found, names("ls-files", "-z")...)
	} else {
		found = append(found, names("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules", "--relative", base, "--")...)
		for _, entry := range names("ls-tree", "-z", "-r", base) {
			about, path, _ := strings.Cut(entry, "\t")
			baseIDs[path] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	for _, path := range found {
		changed[path] = true
	}
	// A path may have become ignored since an earlier handoff, or have been added by force.
	for _, ignored := range names("ls-files", "-z", "--cached", "--others", "--ignored", "--exclude-standard", "--directory") {
		for path := range changed {
			if baseIDs[path] == "" && (path == ignored || strings.HasSuffix(ignored, "/") && strings.HasPrefix(path, ignored)) {
				changed[path] = false
			}
		}
	}
	return baseIDs, err
}
