package checkpoint_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

// purge destroys every object that no ref reaches.
const purge = "git reflog expire --expire=now --all; git gc -q --prune=now"

// fillRepository makes four commits, a branch with one more, a tag, three stashes and something staged.
const fillRepository = `
for i in 1 2 3 4; do echo $i > a; echo $i > f$i; git add .; git commit -qm "Commit $i"; done
git switch -qc side; echo side > side; git add .; git commit -qm Side; git tag -am Release v1; git switch -q main
for i in one two three; do echo $i > a; git stash -qm $i; done
echo staged > f1; git add f1; echo unstaged > f1
`

// isolateGit keeps the person's settings out of every test. A child process inherits it.
func isolateGit() {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file",
		"GIT_AUTHOR_NAME": "A", "GIT_AUTHOR_EMAIL": "a@example.com",
		"GIT_COMMITTER_NAME": "A", "GIT_COMMITTER_EMAIL": "a@example.com",
	} {
		must(os.Setenv(name, value))
	}
}

func newRepository(t testing.TB, flags ...string) site {
	s := newSite(t, nil)
	s.sh("git init -qb main " + strings.Join(flags, " ") + fillRepository)
	return s
}

// at opens another workspace with the same data folder.
func (s site) at(rel string) site {
	s.root = s.path(rel)
	s.Store = checkpoint.Open(s.data, s.root)
	return s
}

func (s site) says(script string) string {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = s.root
	out, _ := cmd.CombinedOutput() // What git complains of is part of the answer.
	return strings.TrimSpace(string(out))
}

// gitState is all that a person would miss.
func (s site) gitState() string {
	return s.says(`git for-each-ref; git stash list --format='%H %gd %gs'; git status -sb; git diff; git diff --cached
		git fsck --no-dangling --no-progress --no-reflogs`)
}

func (s site) gitIs(want string) {
	s.Helper()
	if got := s.gitState(); got != want {
		s.Errorf("the repository is\n%s\nwant\n%s", got, want)
	}
}

func (s site) answers(script, want string) {
	s.Helper()
	if got := s.says(script); got != want {
		s.Errorf("%s gives %q, want %q", script, got, want)
	}
}

// takesBack checks that undo brings the repository at dir back from a script, unasked unless the machine is slow.
func (s site) takesBack(dir, script string) (after string) {
	s.Helper()
	before, start := s.at(dir).gitState(), time.Now()
	if len(s.run(script)) == 0 {
		s.Fatal("the task has no changes")
	}
	step := s.do
	if time.Since(start) >= checkpoint.Brief {
		step = s.force
	}
	after = s.at(dir).gitState()
	s.leaves(step(undo))
	s.at(dir).gitIs(before)
	return after
}

func TestWhatGitDestroysComesBack(t *testing.T) {
	for _, script := range []string{
		"git stash drop -q 'stash@{1}'",
		"git stash clear",
		"git reset -q --hard; git stash pop -q",
		"git branch -qD side",
		"git branch -f side HEAD~2",
		"git tag -d v1",
		"git update-ref refs/heads/side HEAD",
		"git reset -q --hard HEAD~3",
		"git reset -q --soft HEAD~1",
		"git reset -q --hard",
		"git commit -q --amend -m Other",
		"git reset -q --hard; git rebase -q --onto HEAD~3 HEAD~1 -X theirs",
		"git branch -qD side; git tag -d v1; git stash clear; git reset -q --hard HEAD~3; " + purge,
		"git reset -q --hard; git prune",
		"git reflog expire --expire=now --all",
	} {
		for _, packing := range []string{"true", "git gc -q"} {
			t.Run(packing+"; "+script, func(t *testing.T) {
				s := newRepository(t)
				s.sh(packing)
				before := s.gitState()
				after := s.takesBack(".", script)
				// Git keeps the ref of stashes whose log has expired, and redo does not.
				if strings.Contains(script, "reflog expire") && !strings.Contains(script, "stash clear") {
					return
				}
				s.leaves(s.do(redo))
				s.gitIs(after)
				s.do(undo)
				s.gitIs(before)
			})
		}
	}
}

func TestAWreckedRepositoryComesBack(t *testing.T) {
	for _, script := range []string{
		"rm -rf .git/objects .git/refs .git/HEAD .git/index",
		"rm -rf .git",
		"rm -rf .git/objects",
		"for f in $(find .git/objects -type f); do chmod u+w $f; : > $f; done",
		"echo junk > .git/refs/heads/main; echo junk > .git/index; echo junk > .git/HEAD",
	} {
		t.Run(script, func(t *testing.T) {
			s := newRepository(t)
			s.sh("git gc -q; git config user.name Kept; git commit -qm Loose; echo more > f2; git add f2")
			s.takesBack(".", script)
			s.answers("git config user.name", "Kept")
		})
	}
}

func TestEveryKindOfRepositoryIsCovered(t *testing.T) {
	const destroy = "git branch -qD side; git stash clear; git reset -q --hard HEAD~2; " + purge
	t.Run("SHA-256, index version 4", func(t *testing.T) {
		s := newRepository(t, "--object-format=sha256")
		s.sh("git update-index --index-version 4; git gc -q")
		s.takesBack(".", "git reset -q --hard")
		s.takesBack(".", destroy)
	})
	t.Run("linked worktree", func(t *testing.T) {
		s := newRepository(t)
		s.sh("git worktree add -qb linked ../linked")
		linked := s.at("../linked")
		linked.takesBack(".", destroy)
		linked.takesBack(".", "rm -rf ../work/.git")
	})
	t.Run("below the top", func(t *testing.T) {
		s := newRepository(t)
		s.sh("mkdir sub")
		s.at("sub").takesBack(".", "git branch -qD side; git stash clear; git commit -q --amend -m Other; "+purge)
	})
	t.Run("nested", func(t *testing.T) {
		s := newSite(t, nil)
		s.sh("git init -qb main nested; cd nested" + fillRepository)
		s.takesBack("nested", "cd nested; "+destroy)
		s.takesBack("nested", "rm -rf nested")
		s.takesBack("nested", "git -C nested branch -qD side; mv nested moved")
		s.do(redo)
		s.answers("git -C moved branch", "* main")
	})
	t.Run("submodule", func(t *testing.T) {
		s := newRepository(t)
		s.sh("git submodule -q add \"$PWD\" sub; git commit -qm Sub; cd sub; git branch side origin/side")
		s.sh("cd sub; git switch -q --detach; git commit -q --allow-empty -m Only")
		s.takesBack("sub", "cd sub; "+destroy)
		s.takesBack("sub", "rm -rf .git/modules")
	})
}

func TestWhatLosesNothingIsNoTask(t *testing.T) {
	s := newRepository(t)
	s.sh("git gc -q")
	for _, script := range []string{
		"git status; git commit -qm More", "git branch new; git tag v2", "git add f1", "git commit -qm Again; git gc -q",
		"git branch -f new main; git pack-refs --all", "git stash store -m four $(git rev-parse side)",
		"git repack -qadk",
	} {
		s.reports(s.run(script))
	}
	s.lists()
}

func TestATaskThatChangedOnlyRefsIsInTheHistory(t *testing.T) {
	s := newRepository(t)
	s.reports(s.run("git branch -qD side; git tag -d v1"),
		"deleted .git/refs/heads/side +0 -1", "deleted .git/refs/tags/v1 +0 -1")
	s.do(s.revert(".git/refs/tags"))
	s.answers("git branch; git tag", "* main\nv1")
	s.do(undo)
	s.lists("3 undo [.git/refs/heads/side]", "2 revert [.git/refs/tags/v1]",
		"1 task undone [.git/refs/heads/side .git/refs/tags/v1]")
}

func TestObjectsOutliveALaterPurge(t *testing.T) {
	s := newRepository(t)
	s.run("git tag -d v1; git branch -qD side")
	s.sh(purge)
	s.do(undo)
	s.answers("git show side:side", "side")
}

func TestStashesComeBackBetweenTheOthers(t *testing.T) {
	s := newRepository(t)
	task := s.begin("chat")
	s.command(task, func() { s.sh("git stash drop -q 'stash@{2}'") })
	s.command(task, func() { s.sh("git stash drop -q 'stash@{1}'") })
	s.end(task)
	s.sh("git stash -qm later")
	s.do(undo)
	s.answers("git stash list --format=%gs", "On main: later\nOn main: three\nOn main: two\nOn main: one")
}

func TestARefThatChangedSinceIsAskedAboutAndCanBeRestored(t *testing.T) {
	s := newRepository(t)
	s.sh("git commit -qam Clean")
	s.run("git commit -q --amend -m Amended")
	s.sh("git commit -q --allow-empty -m Mine")
	s.asks(undo, ".git/refs/heads/main")
	step := s.force(undo).Step
	s.answers("git log -1 --format=%s; git log -1 --format=%s 'main@{1}'", "Clean\nMine")
	s.sh(purge)
	s.do(restore(step.ID))
	s.answers("git log -2 --format=%s", "Mine\nAmended")
}

func TestWhatOthersDoToRefsIsNotTheTasks(t *testing.T) {
	s := newRepository(t)
	s.sh("git worktree add -q ../other side")
	task := s.begin("chat")
	s.command(task, func() { s.sh("git -C ../other commit -q --amend -m Theirs") })
	s.sh("git tag -d v1; git stash clear")
	s.command(task, func() {})
	s.reports(s.end(task))

	s.run("git update-ref refs/heads/side main")
	s.asks(undo, ".git/refs/heads/side")
}

func TestARefThatMovedDuringALongCommandIsInDoubt(t *testing.T) {
	s := newRepository(t)
	s.run("git branch -f side HEAD~1; git tag -d v1; sleep 1")
	s.asks(undo, ".git/refs/heads/side")
}

func TestAWriteIntoOneOfManyRefsIsFound(t *testing.T) {
	s := newRepository(t)
	s.sh("for i in $(seq 70); do cp .git/refs/heads/side .git/refs/heads/b$i; done; sleep 0.1")
	before := s.gitState()
	s.run("cat .git/refs/heads/main > .git/refs/heads/b7")
	s.force(undo)
	s.gitIs(before)
}

func TestWhatGitCannotHoldIsLeft(t *testing.T) {
	s := newRepository(t)
	s.run("git branch -qD side; git branch side/new; git tag -d v1")
	s.leaves(s.do(undo), ".git/refs/heads/side")
	s.answers("git tag", "v1")
}

func TestALockOfGitsIsRespected(t *testing.T) {
	s := newRepository(t)
	s.run("git branch -qD side")
	s.put(files{".git/refs/heads/side.lock": ""})
	s.refuses(undo, "side.lock")
	s.sh("rm .git/refs/heads/side.lock")
	s.do(undo)
	s.answers("git show side:side", "side")
}

func TestNoLinkLeadsOutOfAGitFolder(t *testing.T) {
	for _, name := range []string{".git", ".git/refs", ".git/refs/heads", ".git/logs", ".git/objects"} {
		t.Run(name, func(t *testing.T) {
			s := newRepository(t)
			outside := s.at("../outside")
			outside.put(files{"secret": "not to be copied"})
			before := outside.state()
			s.run(fmt.Sprintf("git branch -qD side; rm -rf %s; ln -s %s %[1]s", name, outside.root))
			_, _ = s.answering(undo, true) // Some of it fails.
			outside.is(before)
			for _, pack := range s.stored("*.pack") {
				if data, _ := os.ReadFile(pack); strings.Contains(string(data), "not to be copied") {
					t.Error("the store has a copy of what the link leads to")
				}
			}
		})
	}
}

func TestAGitFileIsNotTakenAtItsWord(t *testing.T) {
	s := newRepository(t)
	planted := s.at("../planted")
	planted.put(files{".git": "gitdir: ../work/.git"})
	planted.reports(planted.run("git branch -qD side"))
}

func TestRefsComeBackAfterAKilledTask(t *testing.T) {
	s := newRepository(t)
	before := s.gitState()
	s.kill("hang in git", 0)
	s.force(undo)
	s.gitIs(before)
}

func TestAnUndoOfRefsThatWasKilledIsFinished(t *testing.T) {
	s := newRepository(t)
	before := s.gitState()
	s.run("git branch -qD side; git stash clear; git reset -q --hard HEAD~2; " + purge)
	s.force(undo)
	// This is the record as it was saved before the first change, with half of its work done.
	record := s.stored("2.task")[0]
	data, err := os.ReadFile(record)
	must(err, os.WriteFile(record, []byte(strings.Replace(string(data), `"ended"`, `"restoring"`, 1)), 0o600))
	s.sh("git branch -qD side; git stash clear; git prune --expire=now")
	s.do(undo)
	s.gitIs(before)
}

func TestCoverNamesWhatGitHasUnsaved(t *testing.T) {
	s := newRepository(t)
	s.sh(`git reset -q --hard; git switch -q side
		head -c 17000000 /dev/urandom > noise; git -c core.compression=0 add noise
		git commit -qm Noise; git switch -q main; git -c core.compression=0 gc -q
		git init -q tables; mkdir tables/.git/reftable; git init -q plain`)
	s.put(files{".git/lfs/objects/ab/cd/abcd": "large"})
	packs, err := filepath.Glob(s.path(".git/objects/pack/*.pack"))
	must(err)
	pack := ".git/objects/pack/" + filepath.Base(slices.Min(packs))
	task, none := s.begin("chat"), checkpoint.Effects{}
	s.covers(task, none, "git init -q made; git commit -q --allow-empty -m More",
		".git/lfs/objects", pack, "tables/.git")
	s.covers(task, none, "git tag -d v1; git branch -qD side; "+purge, ".git/lfs/objects", pack, "tables/.git")
	s.covers(task, none, "rm -rf made", ".git/lfs/objects", "tables/.git")
	s.end(task)
	// Where nothing has protected the pack, undo makes no ref that leads nowhere.
	s.force(undo)
	s.answers("git branch; git tag; git fsck --no-dangling --no-progress --no-reflogs", "* main")
}

// BenchmarkCommand measures what the repository adds to a command that changes nothing, and to a task.
func BenchmarkCommand(b *testing.B) {
	none, ordinary, large := newSite(b, nil), newRepository(b), newRepository(b)
	none.put(files{"a": "", "f1": "", "f2": "", "f3": "", "f4": ""})
	large.sh(`mkdir blobs; cd blobs; seq 5000 | split -l 1 -a 4
		ls | sed 's,^,blobs/,' | git hash-object -w --stdin-paths
		cd ..; rm -r blobs; seq 5000 | sed 's,.*,create refs/tags/t& HEAD,' | git update-ref --stdin`)
	time.Sleep(100 * time.Millisecond)
	for i, s := range []site{none, ordinary, large} {
		name := []string{"no repository", "ordinary", "5000 refs and objects"}[i]
		b.Run(name+"/command", func(b *testing.B) {
			task := s.begin("chat")
			s.command(task, func() {})
			for b.Loop() {
				s.command(task, func() {})
			}
			s.end(task)
		})
		b.Run(name+"/command that changes a ref", func(b *testing.B) {
			task := s.begin("chat")
			s.command(task, func() {})
			for n := 0; b.Loop(); n++ {
				s.command(task, func() {
					if i > 0 {
						s.put(files{".git/draft": fmt.Sprintf("%040d\n", n+1)})
						must(os.Rename(s.path(".git/draft"), s.path(".git/refs/heads/new")))
					}
				})
			}
			s.end(task)
			time.Sleep(100 * time.Millisecond)
		})
		b.Run(name+"/task", func(b *testing.B) {
			for b.Loop() {
				s.task("chat", func() {})
			}
		})
	}
}
