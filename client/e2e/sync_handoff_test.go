//go:build linux

package e2e

import (
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestSyncHandsABranchOverAndUndoGoesBack(t *testing.T) {
	registry, home, work := twoLaptops(t)
	old := newReleasedLaptop(t, registry)
	origin := t.TempDir()
	commit := func(path, content string) {
		home.Write(path, content)
		home.git("add", ".")
		home.git("commit", "-m", "Write "+path)
	}
	head := func(l laptop) string {
		return l.inBash("git branch --show-current; git rev-parse HEAD; git status --short").Want(t, 0).Stdout
	}
	home.git("init", "--bare", "--initial-branch=main", origin)
	home.git("clone", origin, ".")
	commit("src/main.go", "one\n")
	home.git("push", "origin", "HEAD:main")
	work.git("clone", origin, ".")
	old.git("clone", origin, ".")
	start := head(work)

	id := home.ask("Begin")
	home.git("switch", "-c", "feature")
	commit("src/main.go", "two\n")
	home.Write("notes.txt", "not committed")
	home.OK("chats", "handoff", id).Want(t, 0, "2 files and 1 commit, on the branch feature")
	syncAll(work, old)
	work.OK("chats", "apply", id, "--yes").Want(t, 0, "Switches from main", "Write src/main.go", "undo goes back to main")
	work.equal(head(work), head(home))
	work.OK("undo", "--yes").Want(t, 0, "Switched from feature to main")
	work.equal(head(work), start)
	work.OK("redo", "--yes")
	work.equal(head(work), head(home))

	old.OK("chats", "apply", id, "--yes")
	old.equal(old.Read("src/main.go")+old.Read("notes.txt"), "two\nnot committed")

	commit("src/main.go", "three\n")
	home.OK("chats", "handoff", id)
	work.OK("sync")
	work.OK("chats", "apply", id, "--yes").Want(t, 0, "undo takes the files back, and leaves the commits")
	work.equal(head(work), head(home))
	work.OK("undo", "--yes").Want(t, 0, "Undo leaves commits")
	work.equal(work.Read("src/main.go"), "two\n")

	commit(".env", "KEY=1\n")
	home.OK("chats", "handoff", id).Want(t, 0, "The unpushed commits stay here", ".env")
	home.excludes(home.get("events.@reverse.0.data.checkout", "chats", "export", id), "pack")
}

// newReleasedLaptop runs version 0.1.0, until its Client is emptied.
func newReleasedLaptop(t *testing.T, registry *rig.Registry) laptop {
	l := signedOutLaptop(t, registry)
	l.Client = rig.Need(t, "agent-code-0.1.0")
	l.Login("alice")
	l.OK("sync", "on")
	return l
}
