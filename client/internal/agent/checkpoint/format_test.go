package checkpoint_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

var (
	saveFixture    = flag.Bool("fixture", false, "save a store of this build as testdata/v3")
	saveGitFixture = flag.Bool("git-fixture", false, "save a store with a repository as testdata/v3-git")
)

// openFixture lays out a saved store and its workspace. Never change one: people have stores like it.
func openFixture(t *testing.T, version string) site {
	s := newSite(t, nil)
	root, err := filepath.EvalSymlinks(s.root)
	must(err)
	id := sha256.Sum256([]byte(root))
	store := filepath.Join(s.data, "checkpoints", strings.TrimSuffix(version, "-git"), fmt.Sprintf("%x", id[:12]))
	must(os.CopyFS(store, os.DirFS("testdata/"+version+"/store")), os.CopyFS(s.root, os.DirFS("testdata/"+version+"/work")))
	must(filepath.WalkDir(s.root, func(path string, d fs.DirEntry, _ error) error {
		if d.IsDir() {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	}))
	return s
}

// All fixtures have this history, which ends in a task that was killed.
func makeFixture(t *testing.T) {
	s := newSite(t, files{"a": "a0\n", "b": "b0\n", "c": "c0\n"})
	s.task("one", func() { s.put(files{"a": "a1\n", "dir/new": "new1\n"}) })
	s.task("one", func() { s.put(files{"a": "a2\n", "b": "b2\n"}) })
	s.do(checkpoint.Request{Kind: checkpoint.KindRevert, ID: 2, Paths: []string{"b"}})
	s.task("two", func() { s.put(files{"c": "c4\n"}) })
	s.put(files{"c": "an edit that an undo overwrote\n"})
	s.force(undo)
	task := s.begin("three")
	s.command(task, func() {
		s.put(files{"crashed": "crashed\n"})
		must(os.CopyFS("testdata/v3/work", os.DirFS(s.root)))
		must(os.CopyFS("testdata/v3/store", os.DirFS(filepath.Dir(s.stored("cache")[0]))))
	})
	s.end(task)
}

// The store in testdata/v3-git has one task, which dropped a stash and then deleted the whole repository.
func TestAStoreWithARepositoryOpensWhole(t *testing.T) {
	if *saveGitFixture {
		s := newSite(t, files{"a": "a0\n"})
		s.sh("git init -qb main --template=; git add a; git commit -qm First; echo a1 > a; git stash -qm Idea")
		s.run("git stash drop -q; rm -rf .git")
		must(os.CopyFS("testdata/v3-git/work", os.DirFS(s.root)))
		must(os.CopyFS("testdata/v3-git/store", os.DirFS(filepath.Dir(s.stored("cache")[0]))))
	}
	s := openFixture(t, "v3-git")
	s.do(undo)
	s.answers("git log --format=%s; git stash list; git show stash:a; git status -s",
		"First\nstash@{0}: On main: Idea\na1")
}

func TestEveryFormatOpensWhole(t *testing.T) {
	if *saveFixture {
		makeFixture(t)
	}
	for _, version := range []string{"v1", "v2", "v3"} {
		t.Run(version, func(t *testing.T) {
			s := openFixture(t, version)
			s.lists("6 task standing [crashed]", "5 undo [c]", "4 task undone [c]", "3 revert [b]", "2 task partly undone [a b]", "1 task standing [a dir/new]")
			s.asks(undo, "crashed")
			s.force(undo)
			s.do(undo)
			s.holds("a b c dir/new crashed", "a1 b0 c0 new1 -")
			s.do(undo)
			s.holds("a dir", "a0 -")
			s.do(redo)
			s.do(redo)
			s.do(restore(5))
			s.holds("a b c dir/new", "a2 b2 an edit that an undo overwrote new1")
		})
	}
}
