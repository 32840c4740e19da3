//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

// watchedTask edits a file, starts a server, runs a command until the file "go" is there, and is then told to wait.
func watchedTask(t *testing.T) *coder {
	code := fmt.Sprintf("package main\n\nfunc main() {\n%s}\n", strings.Repeat("\tprintln(\"again\")\n", 20))
	return newCoder(t,
		modelCalls(fmt.Sprintf(`write {"path":"main.go","content":%q}`, code),
			`edit {"path":"main.go","old_string":"main() {","new_string":"start() {"}`,
			`shell {"command":"echo listening on $((40+2)); sleep 600","background":true}`,
			`$ seq -f 'step %g' 300; until [ -e go ]; do sleep 0.01; done`),
		modeltest.Step{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "50"}})
}

func TestTerminalShowsTheWorkAsItHappens(t *testing.T) {
	c := watchedTask(t)
	c.Write("a shot.png", "\x89PNG\r\n\x1a\n")
	term := c.tui("--permission-mode", "bypass")
	term.Resize(100, 50)
	term.Paste("'" + c.Path("a shot.png") + "' ").See("with 1 image").Say("go")
	term.See("+ package main", "12 more lines", "- func main() {", "+ func start() {", "│ step 300", "  running ", "1 job")
	c.equal(len(c.sent().Messages[0].Images), 1)
	c.Write("go", "")
	term.See("Waiting to try again", "s left").Lose("step 300")
	term.Say("/jobs").See("Job 1: echo listening").Type(rig.Enter).See("listening on 42")
	term.Page(toChat).See("Esc stop").Type(rig.Escape).See("Stopped.").Say("/exit").See("Leave, and end 1 background job?")
	c.equal(term.Answer("l").Wait(), 0)
}

func windowWatching(t *testing.T, browser *rod.Browser) {
	c := watchedTask(t)
	w := openWindow(t, browser, c.Machine, "--permission-mode", "bypass")
	w.say("go").See(".edit", "package main", "12 more lines").See(".tail", "step 300").See(".running .outcome", "running ")
	w.Click(".edit", "12 more lines").See(".edit .rest", "again")
	c.Write("go", "")
	w.See("#progress", "Waiting to try again", "s left").Lose(".tail")

	// The browser asks before the window goes, and the person stays.
	asked, answer := w.HandleDialog()
	w.MustEval(`() => void setTimeout(() => location.reload())`)
	c.equal(asked().Type, proto.PageDialogTypeBeforeunload)
	rig.Check(t, answer(&proto.PageHandleJavaScriptDialog{}))
	w.See("#toast", "ends a background job")

	w.Click("#status", "1 job").See("#page", "Job 1")
	w.Click("#page", "Job 1: echo listening on $((40+2)); sleep 600").See("#page", "listening on 42").Click("#page", "Stop").See("#page", "stopped by the person")
}

func windowReopened(t *testing.T, browser *rod.Browser) {
	reads := []string{`write {"path":"first.txt","content":"run it\n"}`, `$ seq 500; echo run it; seq 500`}
	for i := range 100 {
		reads = append(reads, fmt.Sprintf(`glob {"pattern":"%d"}`, i))
	}
	c := newCoder(t, modelCalls(reads...), modelSays("Now **run** `it`, or run\nit later."))
	c.OK("--permission-mode", "bypass", "-p", "go")
	w := openWindow(t, browser, c.Machine, "--continue")
	w.See(".answer", "Now run").Await("the first call in the panel", `() => {
		document.querySelector("aside").scrollTop = 1e6;
		return document.querySelectorAll("#activity button").length === 102;
	}`)

	w.Press(input.ControlLeft, input.KeyF).See("#finder input:focus").MustInsertText("run it")
	for i, within := range []string{".answer", ".answer", "pre:not(.input)", ".input", ".edit", ".input"} {
		w.See("#finder", fmt.Sprint(6-i, " of 6")).Await("the match to be in view in "+within, `(within) => {
			const [match] = CSS.highlights.get("current") ?? [];
			if (match?.toString().replace("\n", " ") !== "run it") return false;
			const { left, top } = match.getClientRects()[0];
			return Boolean(document.elementFromPoint(left + 2, top + 4)?.closest(within));
		}`, within)
		w.Press(input.Enter)
	}
}

func TestAnEditorAndAScriptGetOutputAsItComes(t *testing.T) {
	waits := modelCalls("$ echo $((40+2)) so far; sleep 600")
	c := newCoder(t, waits, waits)
	editor := c.openEditor("--permission-mode", "bypass")
	end := editor.begin("go")
	editor.await("tool_call_update", "content.0.content.text", "42 so far")
	editor.cancel()
	<-end

	script := c.embed()
	script.send(`{"type":"user","text":"go"}`)
	started := script.next("tool_started").Get("call_id").Raw
	c.equal(script.next("tool_output").Get("[call_id,text]").Raw, "["+started+`,"42 so far"]`)
}
