package checkpoint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

func TestMovedThingsGoBackWhateverTheirSize(t *testing.T) {
	for _, script := range []string{
		"mv dist distsets",
		"mv dist node_modules/../ignored",
		"mv dist old; mkdir dist; echo new > dist/0",
		"rm -r src; mv dist src",
		"mkdir -p far/down; mv dist big nested node_modules far/down",
		"mv big small; mv nested/big big",
		"mv big swap; mv nested/big big; mv swap nested/big",
		"mv dist swap; mv nested dist; mv swap nested",
		"mv nested src/repo; echo more >> src/repo/file",
		"chmod +x big",
		"mv big huge; mv giant big",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, files{
				".gitignore": "/dist/\n/ignored\nnode_modules\n", "src/a": "1", "small": "1", "node_modules/m/index.js": "1",
				"nested/.git/HEAD": "the only history", "nested/file": "1", "dist/own": "1", "giant": "giant",
			})
			s.putMany("dist", 1001)
			s.putLarge("big", "one")
			s.putLarge("nested/big", "two")
			must(os.Truncate(s.path("giant"), 3<<30))
			first := s.state()
			for _, change := range s.run(script) {
				if change.Unrestorable {
					t.Errorf("%s is said to be unrestorable", change.Path)
				}
			}
			second := s.state()
			for range 2 {
				s.leaves(s.do(undo))
				s.is(first)
				s.leaves(s.do(redo))
				s.is(second)
			}
			if size := s.storeSize(); size > 1<<20 {
				t.Errorf("the store has %d bytes", size)
			}
		})
	}
}

func (s site) storeSize() (size int64) {
	for _, name := range s.stored("*") {
		info, err := os.Stat(name)
		must(err)
		size += info.Size()
	}
	return size
}

func TestBothEndsOfAMoveGoTogether(t *testing.T) {
	s := newSite(t, nil)
	s.putLarge("big", "one")
	s.run("mv big moved; echo 1 > other")
	s.do(s.revert("moved"))
	s.holds("big moved other", "large:one - 1")
	s.do(s.keep("big"))
	s.holds("big moved", "- large:one")

	s.put(files{"big": "mine"})
	outcome, err := s.answering(undo, false)
	must(err)
	s.leaves(outcome, "big", "moved")
	s.holds("big moved other", "mine large:one -")
}

func TestAMoveThatCannotGoBackYetCanLater(t *testing.T) {
	for _, c := range []struct{ obstruct, clear string }{
		{"mkdir node_modules; touch node_modules/new", "rm -r node_modules"},
		{"mv moved elsewhere", "mv elsewhere moved"},
	} {
		s := newSite(t, files{".gitignore": "node_modules", "node_modules/a": "1"})
		s.run("mv node_modules moved; echo 1 > other")
		s.sh(c.obstruct)
		if outcome := s.force(undo); len(outcome.Left) == 0 {
			t.Error("nothing is said to be left")
		}
		s.holds("other node_modules/a", "- -")
		s.sh(c.clear)
		s.do(checkpoint.Request{Kind: checkpoint.KindUndo, ID: 1})
		s.holds("node_modules/a moved", "1 -")
	}
}

func TestBulkGoesBackThroughTasksThatSawInsideIt(t *testing.T) {
	s := newSite(t, files{".gitignore": "node_modules", "node_modules/a": "1"})
	first := s.state()
	s.run("mv node_modules one")
	s.run("mv one two")
	s.run("rm -r two")
	s.do(undo)
	s.do(undo)
	s.asks(undo, "one")
	s.force(undo)
	s.is(first)
}

func TestChangesInsideBulkAreNoticed(t *testing.T) {
	t.Parallel()
	s := newSite(t, files{".gitignore": "data", "data/x/deep/a": "1", "data/x/named": "1"})
	s.putMany("data/x", checkpoint.MaxIgnoredEntries/2)
	s.putMany("data/y", checkpoint.MaxIgnoredEntries/2)
	s.run("echo 1 > first")
	s.reports(s.run("true"))

	task := s.begin("chat")
	s.destroy(task, "echo 2 > data/x/named", "data/x/nam*")
	s.reports(s.end(task), "modified data/x/named +1 -1")
	s.do(undo)
	s.holds("data/x/named", "1")

	task = s.begin("chat")
	s.command(task, func() { s.sh("mkdir moved; mv data/x/* moved") }, "data/x/*", "moved")
	s.end(task)
	s.leaves(s.do(undo), "data/")
	s.holds("data/x/named data/x/deep/a moved", "1 1 -")

	time.Sleep(20 * time.Millisecond) // A folder's time moves in ticks.
	task = s.begin("chat")
	s.command(task, func() { s.sh("rm data/x/deep/a") })
	s.reports(s.end(task), "modified data/ +0 -0 binary unrestorable")
	if !s.asks(undo).Futile {
		t.Error("the undo is not said to be futile")
	}
	s.leaves(s.force(undo), "data/")
	s.holds("first", "1")
}

func TestIgnoredFilesAreRecordedAndBulkIsNot(t *testing.T) {
	s := newSite(t, files{
		".gitignore": ".env\nlocal/\nnode_modules\n__pycache__\n", ".env": "secret\n", "local/notes": "1\n", "node_modules/m/a": "1", ".git/HEAD": "1\n",
	})
	s.putMany("local/cache", checkpoint.MaxIgnoredEntries)
	s.reports(s.run("echo 2 > local/notes; echo 2 > .git/HEAD; touch node_modules/new; mkdir __pycache__"), "modified local/notes +1 -1")
	s.reports(s.run("rm -r .env local node_modules"), "deleted .env +0 -1", "deleted local/cache/ +0 -0 binary unrestorable",
		"deleted local/notes +0 -1", "deleted node_modules/ +0 -0 binary unrestorable")
	s.leaves(s.do(undo), "local/cache/", "node_modules/")
	s.do(undo)
	s.holds(".env local/notes .git/HEAD", "secret 1 2")
}

func TestAFileToolsChangeIsRecordedAnywhere(t *testing.T) {
	s := newSite(t, files{".gitignore": "node_modules", "node_modules/m/a": "1", ".git/hooks/pre-commit": "1"})
	first := s.state()
	task := s.begin("chat")
	s.command(task, func() {})
	s.edit(task, files{"node_modules/m/a": "2", "node_modules/m/new/b": "2", ".git/hooks/pre-commit": "2"})
	s.command(task, func() { s.put(files{"node_modules/m/a": "3"}) }, "**")
	s.reports(s.end(task), "modified .git/hooks/pre-commit +1 -1", "modified node_modules/m/a +1 -1", "added node_modules/m/new/b +1 -0")
	s.do(undo)
	s.is(first)
}

func TestAFolderThatGrowsTooLargeKeepsWhatWasKnownOfIt(t *testing.T) {
	s := newSite(t, files{".gitignore": "build", "build/edited": "1\n", "build/gone": "1\n"})
	s.reports(s.task("chat", func() {
		s.sh("echo 2 > build/edited; rm build/gone")
		s.putMany("build", 1100)
	}), "modified build/edited +1 -1", "deleted build/gone +0 -1")
	s.do(undo)
	s.holds("build/edited build/gone", "1 1")
}

// destroy runs a script as a command that is known to remove or overwrite something.
func (s site) destroy(task *checkpoint.Task, script, pattern string) {
	effects := checkpoint.Effects{Writes: []string{pattern}, Removes: []string{pattern}}
	must(task.Watch(s.Context(), checkpoint.Command{Effects: effects, Run: func(checkpoint.Cover) bool {
		s.sh(script)
		return false
	}}))
}

func TestALargeFileIsSavedBeforeACommandRemovesIt(t *testing.T) {
	s := newSite(t, nil)
	s.putLarge("dir/big", "one")
	task := s.begin("chat")
	s.command(task, func() { s.sh("mv dir old") }, "**")
	s.destroy(task, "rm -r old", "old")
	s.reports(s.end(task), "deleted dir/big +0 -0 binary")
	s.do(undo)
	s.holds("dir/big", "large:one")

	// With this many files, the scans between the two commands are left out.
	s.putMany("many", 8000)
	task = s.begin("chat")
	s.command(task, func() { s.sh("echo junk > dir/big") }, "**")
	s.destroy(task, "rm dir/big", "dir/big")
	s.reports(s.end(task), "deleted dir/big +0 -0 binary unrestorable")
}

func TestAnUndoThatWouldOnlyMakeAFolderIsFutile(t *testing.T) {
	s := newSite(t, files{".gitignore": "__pycache__", "__pycache__/a.pyc": ""})
	s.putLarge("dir/big", "one")
	s.reports(s.run("rm -r dir __pycache__"), "deleted dir/big +0 -0 binary unrestorable")
	if !s.asks(undo).Futile {
		t.Error("the undo is not said to be futile")
	}
}

func TestLargeFiles(t *testing.T) {
	s := newSite(t, files{"grows": "small\n"})
	s.putLarge("was-large", "lost")
	s.reports(s.task("chat", func() {
		s.put(files{"was-large": "x", "giant": ""})
		s.putLarge("grows", "grown")
		s.putLarge("new", "new")
		must(os.Truncate(s.path("giant"), 1<<30))
	}), "added giant +0 -0 binary unrestorable", "modified grows +0 -0 binary", "added new +0 -0 binary", "modified was-large +0 -0 binary unrestorable")
	s.asks(undo, "new")
	outcome := s.force(undo)
	s.reports(outcome.Changes, "modified grows +0 -0 binary", "deleted new +0 -0 binary")
	s.leaves(outcome, "giant", "was-large")
	s.holds("giant grows new was-large", "large: small - x")
	s.do(redo)
	s.holds("grows new", "large:grown large:new")
	s.asks(undo, "new")
}

func TestUndoAsksBeforeItRemovesWhatMayBeTheOnlyCopy(t *testing.T) {
	s := newSite(t, files{"a": "1"})
	s.putLarge("big", "one")
	s.putLarge("program", "one")
	s.run("echo rebuilt >> program; echo 1 > source")
	s.leaves(s.do(undo), "program")

	s.run("head -c 3 big > big.gz; rm big; echo 2 > a")
	if concerns := s.asks(undo, "big.gz"); !slices.Equal(concerns.Backups, []string{"big.gz"}) || !slices.Equal(concerns.Lost, []string{"big"}) {
		t.Errorf("got %+v", concerns)
	}
	_, err := s.answering(undo, false)
	must(err)
	s.holds("a big.gz", "1 one")

	s.run("head -c 20000 program > program.gz; echo 1 > source")
	s.run("rm program")
	s.force(undo)
	s.asks(undo, "program.gz")
}

func TestAFileThatWasMovedInIsLeft(t *testing.T) {
	s := newSite(t, files{".gitignore": "node_modules", "node_modules/patched": "inside", "../download": "outside", "own": "own"})
	if !checkpoint.KnowsBirth(s.path("own")) {
		t.Skip("this file system does not say when a file was created")
	}
	time.Sleep(60 * time.Millisecond)
	s.run("mv node_modules/patched ../download .; mv own renamed; echo more >> renamed; cp -p download copy")
	s.leaves(s.do(undo), "download", "patched")
	s.holds("download patched own renamed copy", "outside inside own - -")
}

func TestGigabytesOfDataDoNotCrowdOutTheCode(t *testing.T) {
	s := newSite(t, files{"main.go": "1\n", "src/a.go": "1\n", "data/load.py": "1\n"})
	for i := range 200 {
		name := fmt.Sprint("data/raw/", i)
		s.put(files{name: ""})
		must(os.Truncate(s.path(name), 10<<20))
	}
	first := s.state()
	changes := s.run("for f in main.go src/a.go data/load.py; do echo 2 > $f; done; mv data/raw data/moved")
	if len(changes) != 403 || s.storeSize() > 1<<20 {
		t.Errorf("there are %d changes, and %d bytes in the store", len(changes), s.storeSize())
	}
	s.leaves(s.do(undo))
	s.is(first)
}

func TestTooManyFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, files{"app/code": "0"})
	s.run("echo 1 > first")
	s.putMany("app/data", checkpoint.MaxEntries)
	gapOf := func(task *checkpoint.Task) string {
		summary, err := task.End(t.Context())
		must(err)
		return summary.Gap
	}

	// One folder is to blame, and only that is left out.
	task := s.begin("chat")
	s.command(task, func() { s.sh("echo 2 > app/code") }, "**")
	if gap := gapOf(task); !strings.Contains(gap, "inside app/data/") {
		t.Errorf("the gap is %q", gap)
	}
	if outcome := s.do(undo); outcome.Gap == "" {
		t.Error("the undo does not tell of the gap")
	}
	s.holds("app/code", "0")

	// With none to blame, commands are not recorded, and undo does not get past them.
	s = site{t, checkpoint.Open(s.data, s.path("app/data")), s.path("app/data"), s.data}
	task = s.begin("chat")
	s.edit(task, files{"first": "1"})
	s.end(task)
	task = s.begin("chat")
	s.command(task, func() { s.put(files{"by-command": "2"}) })
	s.edit(task, files{"by-tool": "2"})
	if gap := gapOf(task); !strings.Contains(gap, "too much for undo") {
		t.Errorf("the gap is %q", gap)
	}
	s.do(undo)
	if _, err := s.answering(undo, true); err == nil || !strings.Contains(err.Error(), "task 2 cannot be undone") {
		t.Errorf("got %v", err)
	}
	s.holds("first by-command by-tool", "1 2 -")
	s.do(checkpoint.Request{Kind: checkpoint.KindUndo, ID: 1})
	s.holds("first", "-")
}

func TestNothingChangesThatCannotEvenBeNoted(t *testing.T) {
	s := newSite(t, nil)
	must(os.MkdirAll(s.data, 0o755), os.WriteFile(filepath.Join(s.data, "checkpoints"), nil, 0o644))
	task, ran := s.begin("chat"), false
	editErr := task.Edit(t.Context(), []string{s.path("a")}, func() error { ran = true; return nil })
	watchErr := task.Watch(t.Context(), checkpoint.Command{Run: func(checkpoint.Cover) bool {
		ran = true
		return false
	}})
	if ran || editErr == nil || watchErr == nil {
		t.Errorf("ran: %v, with %v and %v", ran, editErr, watchErr)
	}
}
