//go:build linux

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

const altJ, altT = "\x1bj", "\x1bt"

func (c *coder) onlyTask() string { return rig.JSON[[]listedTask](c.Machine, "task", "list")[0].ChatID }

func TestTerminalThatIsClosedLeavesItsTaskRunning(t *testing.T) {
	c := newCoder(t)
	release := c.held(modelCalls("$ touch made"), modelSays("Finished."))
	term := c.tui().Say("go").See("● shell")
	term.Signal(syscall.SIGHUP)
	term.Wait()
	release()
	id := c.onlyTask()
	c.awaitTask(id, "waiting")

	term = c.Terminal("task", "attach", id).See("> go", "touch made").Approve("y")
	tuiIdle(term, "Finished.").Type(rig.Ctrl('d'))
	c.equal([]any{term.Wait(), c.has("made")}, "[0 true]")
}

func TestTerminalAsksWhatLeavingMeans(t *testing.T) {
	c := newCoder(t, modeltest.Step{Text: "Half", Hang: true})
	term := c.tui().Say("go").See("Half").Say("/exit").See("Leave it running").Answer("l")
	id := c.onlyTask()
	c.equal(term.Wait(), 0)
	term.See("task attach " + id)
	c.awaitTask(id, "running")

	term = c.tui("--continue").See("Half").Say("too late").See("queued: too late").Type(rig.Ctrl('d')).See("Stop it").Answer("s")
	c.equal(term.Wait(), 0)
	term.See("Not sent: too late")
	c.awaitTask(id, "stopped")
}

func TestTerminalShowsAndSwitchesToOtherChats(t *testing.T) {
	c := newCoder(t, modelCalls("$ touch made"), modeltest.Step{Text: "Half", Hang: true}, modelSays("Understood."))
	c.Write("../orchard/a", "")
	c.awaitTask(c.startTask("about pears", "--workspace", "../orchard").ChatID, "waiting")
	term := c.tui().See("1 waiting for you", "orchard: about pears").Say("about plums").See("Half")
	term.Page(toChats).See(c.Path("../orchard"), "needs an answer", "running").Page(toChat)

	term.Type(altJ).See("Go to which chat?").Type(rig.Enter).See("> about pears", "touch made", "1 running", "work: about plums")
	term.Approve("e").Type(rig.Enter).See("What should the agent do instead?").Type("ask first", rig.Enter)
	tuiIdle(term, "Understood.")
	c.includes(c.sent().Last().Text, "ask first")
	term.Type(altT).See("Say what you want done", " orchard ")
}

func TestTerminalKeepsADraftWithItsChat(t *testing.T) {
	c := newCoder(t, modelSays("One."), modelSays("Two."))
	term := tuiIdle(c.tui().Say("about pears"), "One.").Type("half a thought").See("half a thought")
	term.Type(altT).See("Say what you want done").Lose("half a thought")
	tuiIdle(term.Say("about plums"), "Two.").Type(altJ).See("Go to which chat?").Type("pears", rig.Enter).See("One.", "> half a thought")
	c.equal(c.sent().Last().Text[:11], "about plums")
}

func TestTerminalGoesOnTypingWhenAnotherClientAnswers(t *testing.T) {
	c := newCoder(t, modelCalls("$ touch first"), modelCalls("$ touch second"), modelSays("Made."))
	term := c.tui().Say("go").Approve("e").Type(rig.Enter).See("What should the agent do instead?").Type("wh").See("> wh")
	c.OK("task", "answer", c.onlyTask(), "no")
	term.See("touch second", "answer the question").Type("y").See("> why")
	c.equal(c.has("second"), false)

	// A mode that allows the call settles its question.
	term.Type(rig.Tab).See("stop the task").Type(rig.ShiftTab).See("accept-edits")
	term.Type(rig.ShiftTab).See("confined").Type(rig.ShiftTab).See("Made.")
	c.equal([]bool{c.has("first"), c.has("second")}, "[false true]")
}

func TestTerminalMergesAWorktree(t *testing.T) {
	c := newCoder(t, modelCalls("$ echo theirs > a.txt"), modelSays("Changed."))
	c.Write("a.txt", "first\n")
	c.newRepository()
	term := c.Terminal("tui", "--worktree", "--permission-mode", "auto").See("⎇ agent-code/")
	tuiIdle(term.Say("change it"), "Changed.").Say("/worktree").See("a.txt", "theirs", "m merge").Type("m")
	term.See("Merge these changes into").Approve("y").See("Merged into").Lose("⎇")
	c.equal(c.Read("a.txt"), "theirs\n")
}

func windowManyChats(t *testing.T, browser *rod.Browser) {
	c := newCoder(t, modelCalls("$ touch made"), modelSays("Made."), modeltest.Step{Text: "Half", Hang: true})
	c.Write("../orchard/a", "")
	id := c.startTask("about pears", "--workspace", "../orchard").ChatID
	w := openWindow(t, browser, c.Machine)
	w.See("#chat-list [data-state=waiting]", "about pears").See("#chat-list h2", "orchard").Click("#chat-list", "about pears")
	w.See("#folder", "orchard")

	// A terminal shows the same chat, and either may answer.
	term := c.Terminal("task", "attach", id).See("touch made")
	w.answer(input.KeyY, "touch made")
	tuiIdle(term, "Made.").Say("from the terminal")
	w.See(".bubble", "from the terminal").See("#chat-list [data-state=running]")
	w.say("from the window")
	term.See("queued: from the window").Type(rig.F5).See("Stopped before it was sent").Lose("─\n> from the window")
	w.Await("the message to come back", `() => document.querySelector("textarea").value === "from the window"`)
}

func windowDrafts(t *testing.T, browser *rod.Browser) {
	c := newCoder(t, modelSays("One."), modelCalls("$ touch made"), modelSays("Understood."))
	c.Write("../zoo/a", "")
	w := openWindow(t, browser, c.Machine)
	composes := func(text string) {
		w.Await("the draft "+text, fmt.Sprintf(`() => document.querySelector("textarea").value === %q`, text))
	}
	w.say("about pears")
	w.finish("One.").MustElement("textarea").MustInput("half a thought")
	id := c.startTask("about zebras", "--workspace", "../zoo").ChatID
	w.See("#chat-list [data-state=waiting]").See("#chat-list h2:first-child", "zoo").Click("#chat-list", "about zebras")
	w.See("#approval", "touch made")
	composes("")

	w.Click("#approval", "No, explain").See("#approval input").MustElement("#approval input").MustInput("why not")
	c.OK("task", "answer", id, "no")
	composes("why not")
	w.finish("Understood.").See("#chat-list h2:first-child", "work").Click("#chat-list", "about pears")
	composes("half a thought")
}

func windowTwoWindows(t *testing.T, browser *rod.Browser) {
	c := newCoder(t, modelSays("One."), modeltest.Step{Text: "Half", Hang: true})
	first := openWindow(t, browser, c.Machine)
	first.say("earlier")
	first.finish("One.")
	first.say("go").See(".answer", "Half")
	first.MustElement(".said [data-do=edit]").MustEval(`() => this.click()`)
	first.See("#editing").Enter("textarea", "edited").See("#queue", "edited")

	_, address := c.Serve()
	second := rig.NewWindow(t, browser, address)
	second.See("#queue", "edited").Click("#composer", "Stop").Lose("#stop")
	c.equal(second.MustElement("textarea").MustProperty("value").Str(), "")
	second.Press(input.AltLeft, input.KeyT).See("#greeting")

	// It is still an edit, and the first window still has its chat.
	first.MustActivate()
	first.See("#editing").See(".answer", "Half").Await("the edit", `() => document.querySelector("textarea").value.endsWith("edited")`)
}

func windowWorktree(t *testing.T, browser *rod.Browser) {
	c := newCoder(t, modeltest.Step{Hang: true}, modelCalls("$ echo theirs > a.txt"), modelSays("Changed."))
	c.Write("a.txt", "first\n")
	c.newRepository()
	c.startTask("busy here")
	rig.Eventually(t, "the request", func() bool { return len(c.model.Requests()) == 1 })
	w := openWindow(t, browser, c.Machine, "--permission-mode", "auto")
	w.See("#chat-list", "busy here")
	w.say("change it")
	w.answer(input.KeyY, "worktree of its own", "busy here")
	w.finish("Changed.").See("#status", "agent-code/").MustElement("#status [data-page=worktree]").MustEval(`() => this.click()`)
	w.See("#page-body", "a.txt", "theirs").Click("#page-head", "Discard")
	w.answer(input.KeyY, "not merged", "a.txt").See("#rows", "Discarded")
	c.equal([]string{c.Read("a.txt"), c.git("branch", "--list", "agent-code/*")}, "[first\n ]")
}
