package checkpoint

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// A record tells of a repository by values, not by files, since git moves the same refs and objects
// from file to file. Each has a path below the name of its git folder: a ref, HEAD and the index
// have their own, a stash has one below that of the stash ref, and lostObjects stands for all objects.
const (
	lostObjects = "objects"
	packedRefs  = "packed-refs"
	stashLog    = "logs/" + git.StashRef
)

func isStash(rel string) bool { return below(rel, git.StashRef) }

// gitState is a git folder at one moment. It reads the saved copies, and only those that are asked for.
type gitState struct {
	gitFolder
	store *objects
	files tree
	// size counts the saved bytes that take up room.
	size       int64
	submodules []gitFolder

	// These are nil until they are needed.
	packed  map[string]string
	stashes map[string]stash
}

// stash is an entry of the stash list. The oldest has the position 0.
type stash struct {
	line     git.LogEntry
	position int
}

// holdsValue reports whether values are read from the file.
func (f gitFolder) holdsValue(name string) bool {
	if strings.HasPrefix(name, "objects/") {
		return false
	}
	return git.IsRefName(name) || name == packedRefs || name == stashLog || name == f.head() || name == f.index()
}

// content is empty for what has no copy.
func (s *gitState) content(name string) []byte {
	data, _ := s.store.get(s.files[name])
	return data
}

func (s *gitState) packedRefs() map[string]string {
	if s.packed == nil {
		s.packed = git.ParsePackedRefs(s.content(packedRefs))
	}
	return s.packed
}

// ref returns the value of a ref or a HEAD, or "".
func (s *gitState) ref(name string) string {
	if s.files[name].kind == file {
		return git.RefValue(s.content(name))
	}
	return s.packedRefs()[name]
}

// branch returns the full name of the branch that is checked out, or "".
func (s *gitState) branch() string {
	if name, symbolic := strings.CutPrefix(s.ref(s.head()), "ref: "); symbolic {
		return name
	}
	return ""
}

// commit returns the one that is checked out, or "".
func (s *gitState) commit() string {
	if branch := s.branch(); branch != "" {
		return s.ref(branch)
	}
	return s.ref(s.head())
}

// checkedOutElsewhere returns the HEAD files of the other checkouts, by the branches that they name.
func (s *gitState) checkedOutElsewhere() map[string]string {
	heads := map[string]string{}
	for name := range s.files {
		isHead := name == "HEAD" || strings.HasSuffix(name, "/HEAD") && path.Dir(path.Dir(name)) == "worktrees"
		if isHead && name != s.head() {
			heads[strings.TrimPrefix(s.ref(name), "ref: ")] = name
		}
	}
	return heads
}

// stashList returns the stashes by their paths.
func (s *gitState) stashList() map[string]stash {
	if s.stashes != nil {
		return s.stashes
	}
	s.stashes = map[string]stash{}
	if s.ref(git.StashRef) == "" {
		return s.stashes
	}
	counts := map[string]int{}
	for i, line := range git.ParseLog(s.content(stashLog)) {
		name := git.StashRef + "/" + line.ID()[:10]
		counts[name]++
		if counts[name] > 1 {
			name = fmt.Sprint(name, "-", counts[name])
		}
		s.stashes[name] = stash{line, i}
	}
	return s.stashes
}

// idDigits is the length of the repository's object ids.
func (s *gitState) idDigits() int {
	if len(s.commit()) == 64 || bytes.Contains(s.content("config"), []byte("objectformat = sha256")) {
		return 64
	}
	return 40
}

// staged reads an index of this repository.
func (s *gitState) staged(index entry) (entries []git.Staged, ok bool) {
	data, _ := s.store.get(index) // What is lost is no index.
	return git.ParseIndex(data, s.idDigits())
}

// sameValue is same, but overlooks what git only caches in the index, which even `git status` rewrites.
func (s *gitState) sameValue(rel string, a, b entry) bool {
	if a.same(b) || rel != s.index() {
		return a.same(b)
	}
	first, firstOK := s.staged(a)
	second, secondOK := s.staged(b)
	return firstOK && secondOK && slices.Equal(first, second)
}

// entry returns a value as a record has it. The caller must seal the store's objects.
func (s *gitState) entry(rel string) (entry, error) {
	switch {
	case rel == s.index() && s.files[rel].kind == file:
		return entry{kind: gitValue, size: s.files[rel].size, object: s.files[rel].object}, nil
	case isStash(rel):
		e, err := s.store.putValue(string(s.stashList()[rel].line))
		e.modified = int64(s.stashList()[rel].position)
		return e, err
	}
	return s.store.putValue(s.ref(rel))
}

// putValue stores a line of text. "" is no value.
func (o *objects) putValue(text string) (entry, error) {
	if text == "" {
		return entry{kind: gitNone}, nil
	}
	object, err := o.put([]byte(text + "\n"))
	return entry{kind: gitValue, size: int64(len(text) + 1), object: object}, err
}

// value is the reverse of putValue, and gives "" for what is lost.
func (o *objects) value(e entry) string {
	data, _ := o.get(e)
	return strings.TrimSuffix(string(data), "\n")
}

// changesTo lists the values that differ in a later state.
func (s *gitState) changesTo(now *gitState) []string {
	names := pathSet{}
	for _, files := range []tree{s.files, now.files} {
		for name := range files {
			if was, is := s.files[name], now.files[name]; was.object != is.object && s.holdsValue(name) {
				names[name] = true
			}
		}
	}
	if names[packedRefs] {
		for _, name := range git.Differences(s.packedRefs(), now.packedRefs()) {
			names[name] = true
		}
	}
	var changed []string
	if names[stashLog] || names[git.StashRef] {
		changed = slices.DeleteFunc(git.Differences(s.stashList(), now.stashList()), func(name string) bool {
			return s.stashList()[name].line == now.stashList()[name].line
		})
	}
	if names[s.index()] && !s.sameValue(s.index(), s.files[s.index()], now.files[s.index()]) {
		changed = append(changed, s.index())
	}
	for _, name := range []string{packedRefs, stashLog, git.StashRef, s.index()} {
		delete(names, name)
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool { return isStash(name) || s.ref(name) == now.ref(name) })
	return slices.AppendSeq(changed, maps.Keys(names))
}

// isWrecked reports whether git would no longer take the folder for a repository.
func (s *gitState) isWrecked() bool {
	return s.files["HEAD"].kind != file || s.ref(s.head()) == "" ||
		s.files["objects"].kind != folder || s.files["refs"].kind != folder
}

// keep adds to kept the files that it lacks, except those that values are read from.
func (s *gitState) keep(kept tree) {
	for name, e := range s.files {
		if kept[name].kind != file && (e.kind == file || e.beyondSaving()) && !s.holdsValue(name) {
			kept[name] = e
		}
	}
}
