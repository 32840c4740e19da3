package handoff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

const submoduleMode = "160000"

var errGitOutput = errors.New("git's answer cannot be read")

// entry is a path in a commit. Its zero value is one that the commit lacks.
type entry struct{ mode, id string }

// tree has a commit's entries by their paths from the top of the repository.
type tree map[string]entry

// readTree gives an empty tree for no commit.
func readTree(ctx context.Context, repo git.Repo, commit string) (tree, error) {
	entries := tree{}
	if commit == "" {
		return entries, nil
	}
	output, err := repo.Feed(ctx, nil, "ls-tree", "-z", "-r", "--full-tree", commit)
	for _, line := range splitAtNUL(output) {
		about, path, _ := strings.Cut(line, "\t")
		mode, _, _ := strings.Cut(about, " ")
		entries[path] = entry{mode, about[strings.LastIndexByte(about, ' ')+1:]}
	}
	return entries, err
}

// kind is empty for a submodule.
func (e entry) kind() Kind {
	return map[string]Kind{"": Absent, "100644": Regular, "100755": Executable, "120000": Link}[e.mode]
}

// is reports whether the file has the content and the kind of a commit's entry.
func (f File) is(e entry) bool { return f.Kind == e.kind() && f.hasID(e.id) }

func splitAtNUL(output []byte) []string {
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
}

func asLines(items []string) []byte { return []byte(strings.Join(items, "\n") + "\n") }

// firstLine runs git for a short answer. It is empty if git finds nothing.
func firstLine(ctx context.Context, repo git.Repo, args ...string) (string, error) {
	output, err := repo.Feed(ctx, nil, args...)
	if git.FoundNothing(err) {
		return "", nil
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return line, err
}

// readHead asks git, which also knows the repositories that git.ReadHead does not.
func readHead(ctx context.Context, repo git.Repo) (git.Head, error) {
	ref, err := firstLine(ctx, repo, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return git.Head{}, err
	}
	commit, err := firstLine(ctx, repo, "rev-parse", "--quiet", "--verify", "HEAD")
	return git.Head{Branch: strings.TrimPrefix(ref, git.BranchPrefix), Commit: commit}, err
}

// contains reports whether ancestor is commit, or leads to it.
func contains(ctx context.Context, repo git.Repo, commit, ancestor string) bool {
	_, err := repo.Feed(ctx, nil, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

func isObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// object is what git stores under an id.
type object struct {
	id, kind string
	content  []byte
}

// parseObjects reads what `git cat-file --batch` prints.
func parseObjects(output []byte) ([]object, error) {
	var objects []object
	for len(output) > 0 {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		fields := strings.Split(string(header), " ")
		if len(fields) != 3 {
			return nil, fmt.Errorf("%w: %.80q", errGitOutput, header)
		}
		size, err := strconv.Atoi(fields[2])
		if err != nil || size < 0 || size >= len(rest) || rest[size] != '\n' {
			return nil, fmt.Errorf("%w: %.80q", errGitOutput, header)
		}
		objects = append(objects, object{fields[0], fields[1], rest[:size]})
		output = rest[size+1:]
	}
	return objects, nil
}

// parseWrites reads what `git diff-tree -z --raw` prints, and gives the paths that each object was written to.
func parseWrites(output []byte) (map[string][]string, error) {
	parts := splitAtNUL(output)
	paths := map[string][]string{}
	for ; len(parts) > 0; parts = parts[2:] {
		fields := strings.Split(parts[0], " ")
		if len(parts) < 2 || len(fields) != 5 {
			return nil, fmt.Errorf("%w: %.80q", errGitOutput, parts[0])
		}
		paths[fields[3]] = append(paths[fields[3]], parts[1])
	}
	return paths, nil
}
