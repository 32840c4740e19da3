//go:build linux

package e2e

import (
	"testing"

	"github.com/go-rod/rod"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/shared/protocol"
)

// withoutMode is a coder whose settings name no permission mode.
func withoutMode(t *testing.T, steps ...modeltest.Step) *coder {
	c := newCoder(t, steps...)
	c.configure(settings{"permission_mode": nil})
	return c
}

func modelWrites(name string) modeltest.Step {
	return modelCalls(`write {"path":"` + name + `","content":"x"}`)
}

func TestTheTerminalUIStartsConfined(t *testing.T) {
	c := withoutMode(t, modelWrites("a.txt"), modelSays("Written."), modelCalls("$ touch b.txt"))
	term := tuiIdle(c.tui().See("· confined ·").Say("write"), "Written.")
	c.equal(c.has("a.txt"), true)
	c.includes(c.sent().System, "confined: edits and sandboxed commands run unasked")
	// There is no sandbox here.
	term.Say("run").See("touch b.txt", "No, explain")
	c.equal(c.has("b.txt"), false)
}

func windowStartsConfined(t *testing.T, browser *rod.Browser) {
	c := withoutMode(t, modelWrites("a.txt"), modelSays("Written."))
	w := openWindow(t, browser, c.Machine)
	w.See("[data-do=mode]", "confined")
	w.say("write")
	w.finish("Written.")
	c.equal(c.has("a.txt"), true)
}

func TestAnEditorStartsConfined(t *testing.T) {
	c := withoutMode(t)
	opened := c.startEditor().newSession()
	c.equal(opened.Get("modes.currentModeId"), "confined")
	c.equal(opened.Get("modes.availableModes.#.id"), `["plan","ask","accept-edits","confined","auto","bypass"]`)
}

func TestATaskIsConfinedAndScriptsAskInItsChat(t *testing.T) {
	c := withoutMode(t, modelWrites("a.txt"), modelSays("Written."))
	id := c.startTask("write").ChatID
	c.awaitTask(id, "done")
	c.equal(c.has("a.txt"), true)

	c.tries("--continue", `write {"path":"b.txt","content":"x"}`, "")
	c.equal(c.has("b.txt"), false)
	c.includes(c.sent().Messages, "The permission mode is now ask")

	c.StopDaemon()
	c.model.Append(modelWrites("c.txt"), modelSays("Written."))
	c.OK("task", "send", id, "again")
	rig.Eventually(t, "the task's file", func() bool { return c.has("c.txt") })
}

func TestScriptsStartInAsk(t *testing.T) {
	c := withoutMode(t)
	c.OK("-p", "/mode").Want(t, 0, "mode is ask")
	c.includes(c.embed().say("/mode"), "mode is ask")

	c.OK("daemon", "start")
	status, err := c.Dial().Open(t.Context(), protocol.Opening{Options: protocol.Options{Dir: c.Dir, Env: c.Env}})
	rig.Check(t, err)
	c.equal(status.Mode, "ask")

	unset := c.OK("config", "get", "permission_mode")
	c.equal(unset.Stdout, "\n")
	c.includes(unset.Stderr, "not set", "confined", "ask for -p")
}

func TestAModeInTheSettingsHoldsEverywhere(t *testing.T) {
	c := withoutMode(t)
	c.OK("config", "set", "permission_mode", "Confined")
	c.OK("-p", "/mode").Want(t, 0, "mode is confined")
	c.OK("config", "set", "permission_mode", "ask")
	c.tui().See("· ask ·")
}

func TestAPlanIsCarriedOutInTheDefaultMode(t *testing.T) {
	c := withoutMode(t, modelSays("The plan."), modelWrites("a.txt"), modelSays("Written."))
	term := c.tui("--permission-mode", "plan").Say("plan it").See("Approve and go").Answer("y", rig.Enter)
	tuiIdle(term, "Written.", "· confined ·")
	c.equal(c.has("a.txt"), true)
}
