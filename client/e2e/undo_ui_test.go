//go:build linux

package e2e

import (
	"regexp"
	"testing"

	"github.com/go-rod/rod"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestTerminalReviewsEachTaskAndRewinds(t *testing.T) {
	c := newCoder(t, threeTasks()...)
	term := c.tui("--permission-mode", "auto")
	card := regexp.MustCompile(`/diff [0-9a-f]{8}`).FindString(tuiIdle(term.Say("write one"), "Wrote one.", "Changed 1 file").Screen())
	tuiIdle(term.Say("write two"), "Wrote two.")
	tuiIdle(term.Say("write three"), "Wrote three.")

	term.Say(card).See("“write one” changed 1 file", "▸ one.txt").Type("r").See("Reverted 1 file.", "It is undone.")
	c.holds("one.txt two.txt three.txt", "- two three")
	term.Type("l").See("“write two” changed").Type("h").See("History", "revert of task 1").Type("r").See("Brought back 1 file.")
	c.holds("one.txt", "one")

	term.Page(toChat).Say("/rewind").See("before which message?").Type("two").Lose("3  write three").Answer(rig.Enter)
	tuiIdle(term, "Rewound to before “write two”", "Took back task 3").Lose("Wrote two.").See("Wrote one.", "> write two")
	c.holds("two.txt three.txt", "- -")
}

func windowRewind(t *testing.T, browser *rod.Browser) {
	c := newCoder(t, threeTasks()...)
	w := openWindow(t, browser, c.Machine, "--permission-mode", "auto")
	for _, name := range []string{"one", "two", "three"} {
		w.say("write "+name).See("#log", "Wrote "+name+".", name+".txt").Lose("#stop")
	}
	w.Click(".changes", "Review").See("#page-head", "“write one” changed 1 file")
	w.Click("#page-head", "Undo the task").See("#file-0 .tag", "reverted")
	c.holds("one.txt two.txt three.txt", "- two three")
	w.Click("#page-head", "Redo the task").See("#page-head", "Undo the task")
	w.Click("#page-head", "History").See("#page", "redo of task 1", "write three")

	w.Click("#sidebar", "Workspace")
	w.say("/rewind").Click("dialog", "2 write two").See("#log", "Rewound to before “write two”").See("textarea", "write two")
	c.holds("one.txt two.txt three.txt", "one - -")
}

func TestAGuessedCommandChangesNothingUnasked(t *testing.T) {
	c := newCoder(t, modelSays("Let me look at the stash."), modelSays("I would remove it."))
	c.Write("notes.txt", "mine")
	term := c.tui("--permission-mode", "bypass")
	tuiIdle(term.Say("ls -la"), "notes.txt")

	term.Say("git stash broke everything").See("Run this as a shell command?").Approve("s")
	tuiIdle(term, "Let me look at the stash.")
	term.Say("rm notes.txt").See("Run this as a shell command?").Approve(rig.Enter)
	tuiIdle(term, "Cancelled")
	c.holds("notes.txt", "mine")

	term.Say("rm notes.txt").See("Run this as a shell command?").Approve("y")
	tuiIdle(term, "/undo takes it back")
	c.holds("notes.txt", "-")
	tuiIdle(term.Say("/undo"), "Took back task 1 “rm notes.txt”")

	tuiIdle(term.Say("/plan"), "Plan Mode is on")
	tuiIdle(term.Say("rm notes.txt").See("Approve and go").Answer(rig.Escape), "I would remove it.")
	c.holds("notes.txt", "mine")
}
