package worktree

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Git's modes.
const (
	modeRegular    = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// entry is a file as git stores it. Its zero value is a file that does not exist.
type entry struct{ mode, id string }

func (e entry) exists() bool { return e != entry{} }

func (e entry) isRegular() bool { return e.mode == modeRegular || e.mode == modeExecutable }

// tree has entries by their slash paths.
type tree map[string]entry

// readTree lists the files of a commit or a tree.
func (s *scratch) readTree(ctx context.Context, id string) (tree, error) {
	lines, err := s.git.list(ctx, nil, "ls-tree", "-r", "-z", "--full-tree", id)
	if err != nil {
		return nil, err
	}
	t := make(tree, len(lines))
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, type, id
		t[path] = entry{fields[0], fields[2]}
	}
	return t, nil
}

// index is the content of one of git's indexes.
type index struct {
	entries tree
	// unwatched has the paths of which git does not say whether they have changed, or that have a conflict.
	unwatched map[string]bool
	// sparse has those that are left out of the checkout on purpose.
	sparse map[string]bool
}

func readIndex(ctx context.Context, run runner) (index, error) {
	lines, err := run.list(ctx, nil, "ls-files", "--stage", "-v", "-z")
	if err != nil {
		return index{}, err
	}
	x := index{make(tree, len(lines)), map[string]bool{}, map[string]bool{}}
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // tag, mode, id, stage
		x.entries[path] = entry{fields[1], fields[2]}
		if fields[0] != "H" {
			x.unwatched[path] = true
		}
		if strings.EqualFold(fields[0], "S") {
			x.sparse[path] = true
		}
	}
	return x, nil
}

// setEntries puts entries into run's index, and takes out those that do not exist.
func setEntries(ctx context.Context, run runner, entries tree) error {
	var removed, added []string
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		if e := entries[path]; e.exists() {
			added = append(added, e.mode+" "+e.id+"\t"+path)
		} else {
			removed = append(removed, path)
		}
	}
	if len(removed) > 0 {
		if _, err := run.list(ctx, removed, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if len(added) == 0 {
		return nil
	}
	_, err := run.list(ctx, added, "update-index", "-z", "--index-info")
	return err
}

// readBlobs returns contents by their ids. It checks each, because a task can overwrite an object,
// and could so hide a change from the diff.
func (s *scratch) readBlobs(ctx context.Context, entries []entry) (map[string]string, error) {
	blobs := map[string]string{}
	var ids []string
	for _, e := range entries {
		if e.exists() {
			ids = append(ids, e.id)
		}
	}
	if len(ids) == 0 {
		return blobs, nil
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	output, err := s.git.run(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		header, rest, _ := strings.Cut(output, "\n")
		size, err := strconv.Atoi(strings.TrimPrefix(header, id+" blob "))
		if err != nil || size >= len(rest) || !hasID(rest[:size], id) {
			return nil, fmt.Errorf("git's object %s is missing or damaged", id)
		}
		blobs[id], output = rest[:size], rest[size+1:]
	}
	return blobs, nil
}

func hasID(content, id string) bool {
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00%s", len(content), content)
	return fmt.Sprintf("%x", hash.Sum(nil)) == id
}

// isBinary judges as git does.
func isBinary(content string) bool {
	return strings.Contains(content[:min(len(content), 8000)], "\x00")
}
