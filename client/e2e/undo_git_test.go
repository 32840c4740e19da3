package e2e

import "testing"

func TestUndoBringsBackRefsAndStashes(t *testing.T) {
	c := newCoder(t)
	c.git("init", "--initial-branch", "main")
	c.Write("a", "main")
	c.commitAll()
	c.git("switch", "--create", "feature")
	c.Write("a", "feature")
	c.commitAll()
	c.Write("a", "stashed")
	c.git("stash", "--message", "An idea")
	state := func() string {
		return c.git("for-each-ref") + c.git("stash", "list") + c.git("status", "--short", "--branch")
	}
	before := state()

	c.runs("git stash clear")
	c.OK("undo", "--list").Want(t, 0, "standing", ".git/refs/stash/")
	c.OK("undo").Want(t, 0, "Took back task 1", ".git/refs/stash/")
	c.equal(state(), before)

	c.runs("git switch main && git branch -D feature && git stash drop && " +
		"git reflog expire --expire=now --all && git gc --prune=now")
	after := state()
	c.OK("undo", "--yes").Want(t, 0, "Switched from main to feature", ".git/refs/heads/feature")
	c.equal(state(), before)
	c.holds("a", "feature")
	c.OK("redo", "--yes")
	c.equal(state(), after)
}
