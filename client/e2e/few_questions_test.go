//go:build linux

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model"
)

// inBothModes runs a task in ask, where the rules that are offered must be these, and in confined,
// where nothing is asked.
func inBothModes(t *testing.T, task func(c *coder, mode string) (rules []string), want string) {
	t.Parallel()
	t.Run("ask", func(t *testing.T) {
		c := newCoder(t)
		c.equal(task(c, "ask"), want)
	})
	t.Run("confined", func(t *testing.T) {
		c := newConfined(t, settings{})
		c.equal(task(c, "confined"), "[]")
	})
}

// replay has the model make the calls, one an answer. The person answers each question for the chat.
// It returns the rules that were offered.
func (c *coder) replay(mode string, calls ...string) (rules []string) {
	c.t.Helper()
	for _, call := range calls {
		c.model.Append(modelCalls(call))
	}
	c.model.Append(modelSays("done"))
	e := c.embedIn(mode)
	e.send(`{"type":"user","text":"go"}`)
	for read, ended := e.read, false; !ended; read++ {
		rig.Eventually(c.t, "the next line", func() bool { return strings.Count(e.Stdout(), "\n") > read })
		line := gjson.Parse(strings.Split(e.Stdout(), "\n")[read])
		if line.Get("type").Str == "permission_request" {
			rules = append(rules, line.Get("rules").Raw)
			e.send(`{"type":"permission_response","id":%s,"answer":"chat"}`, line.Get("id").Raw)
		}
		if line.Get("is_error").Bool() {
			c.t.Fatalf("a step failed: %s", line.Raw)
		}
		ended = line.Get("type").Str == "result"
	}
	return rules
}

func writing(path, content string) string {
	return fmt.Sprintf(`write {"path":%q,"content":%q}`, path, content)
}

func TestAGoTaskAsksOnceForEachKindOfAction(t *testing.T) {
	inBothModes(t, goTask, `[["edit(**)"] ["shell(gofmt *)"] ["shell(go vet *)"] ["shell(go test *)"]]`)
}

func goTask(c *coder, mode string) []string {
	cache, err := exec.Command(rig.Need(c.t, "go"), "env", "GOCACHE").Output()
	rig.Check(c.t, err)
	c.Env = append(c.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false")
	c.Write("go.mod", "module sum\n\ngo 1.22\n")
	c.Write("sum.go", "package sum\n\nfunc Of(a, b int) int { return a - b }\n")
	rules := c.replay(mode,
		`read {"path":"sum.go"}`, `edit {"path":"sum.go","old_string":"a - b","new_string":"a+b"}`,
		writing("doc.go", "// Package sum adds.\npackage sum\n"), writing("README.md", "# sum\n"),
		writing("sum_test.go", "package sum\nimport \"testing\"\nfunc TestOf(t *testing.T) { if Of(1, 2) != 3 { t.Fail() } }\n"),
		"$ gofmt -w sum.go sum_test.go", "$ go vet ./...", "$ go test ./...", "$ go test -run TestOf -v .", "$ go test -count=1 ./... 2>&1 | tail -5",
	)
	c.wantResults("ok")
	return rules
}

func TestAPythonTaskAsksOnceForEachKindOfAction(t *testing.T) {
	inBothModes(t, pythonTask, `[["shell(python3 -m venv *)"] ["shell(.venv/bin/pip install *)"] ["edit(**)"] `+
		`["shell(.venv/bin/python report.py *)"] ["shell(.venv/bin/python -m unittest *)"]]`)
}

func pythonTask(c *coder, mode string) []string {
	rig.Need(c.t, "python3")
	c.offerWheel()
	rules := c.replay(mode,
		"$ python3 -m venv .venv", "$ .venv/bin/pip install tiny",
		writing("words.py", "import tiny\nWORD = tiny.WORD\n"), writing("report.py", "import sys, words\nprint(words.WORD, sys.argv[1])\n"),
		writing("test_words.py", "import unittest, words\nclass T(unittest.TestCase):\n    def test(self): self.assertTrue(words.WORD)\n"),
		"$ .venv/bin/python report.py one", "$ .venv/bin/python report.py two",
		"$ .venv/bin/python -m unittest", "$ .venv/bin/python -m unittest -v test_words",
	)
	c.wantResults("from the wheel two", "OK", "OK")
	return rules
}

// webApp is a project whose dev server stands in for Vite's, which would have to be downloaded.
func (c *coder) webApp() (address string) {
	rig.Need(c.t, "npm")
	rig.Need(c.t, "chromium")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(c.t, err)
	port := free.Addr().(*net.TCPAddr).Port
	rig.Check(c.t, free.Close())
	c.Env = append(c.Env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	c.Write("package.json", `{"name":"app","scripts":{"dev":"node dev.js","build":"cp index.html built.html"}}`)
	c.Write("dev.js", fmt.Sprintf(`require("http").createServer((_, page) => page.end(require("fs").readFileSync("index.html")))
		.listen(%d, "127.0.0.1", () => console.log("ready"))`, port))
	return fmt.Sprint("localhost:", port)
}

const todoPage = `<!doctype html><label>New task <input id=t></label><button onclick="document.body.append('added ' + t.value)">Add</button>`

func TestAWebAppTaskAsksOnceForEachKindOfAction(t *testing.T) {
	inBothModes(t, webAppTask, `[["shell(npm install *)"] ["edit(**)"] ["shell(npm run dev *)"] ["web(localhost)","host(ADDRESS)"] `+
		`["shell(npm run build *)"] ["shell(git add *)"] ["shell(git commit *)"]]`)
}

func webAppTask(c *coder, mode string) []string {
	address := c.webApp()
	c.git("init", "-q")
	c.git("config", "user.name", "alice")
	c.git("config", "user.email", "alice@example.com")
	rules := c.replay(mode,
		"$ npm install", writing("index.html", todoPage), writing("src/main.js", "//\n"), writing("src/style.css", "/**/\n"),
		`shell {"command":"npm run dev","background":true}`, `jobs {"action":"read","id":1,"wait_seconds":60,"until":"ready"}`,
		fmt.Sprintf(`browser {"action":"open","url":"http://%s/"}`, address),
		`browser {"action":"type","ref":"e1","text":"Buy milk"}`, `browser {"action":"click","ref":"e2"}`,
		"$ npm run build", "$ git add -A", `$ git commit -m "Add a list"`,
	)
	c.wantResults("added Buy milk", "", "", "Add a list")
	for i := range rules {
		rules[i] = strings.ReplaceAll(rules[i], address, "ADDRESS")
	}
	return rules
}

func TestABrowsersQuestionSaysWhatWillHappen(t *testing.T) {
	rig.Need(t, "chromium")
	c := newCoder(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, todoPage) }))
	defer site.Close()
	c.model.Append(modelCalls(
		fmt.Sprintf(`browser {"action":"open","url":"%s/list"}`, site.URL),
		`browser {"action":"type","ref":"e9","text":"x"}`, `browser {"action":"type","ref":"e2","text":"x"}`,
		`browser {"action":"type","ref":"e1","text":"Buy milk","submit":true}`, `browser {"action":"click","text":"Add"}`,
	), modelSays("done"))
	e := c.embedIn("ask")
	e.send(`{"type":"user","text":"go"}`)
	e.respond("yes")
	c.includes(e.respond("yes"), `Type "Buy milk" into the textbox "New task", and press Enter`, "on "+site.URL+"/list")
	c.includes(e.respond("yes"), `Click the button "Add"`)
	e.next("result")
	c.wantResults("is not a ref", "not a text field", "", "added Buy milk")
}

// inquiry has more choices, and longer ones, than a screen has room for.
func inquiry() string {
	choices := `"SQLite","Postgres"`
	for i := range 7 {
		choices += fmt.Sprintf(`,"%sstore %d"`, strings.Repeat("yet another ", 15), i)
	}
	return `ask {"question":"Which <b>store</b>?","choices":[` + choices + `]}`
}

func (c *coder) wantCarriedOut() {
	c.t.Helper()
	c.equal(c.Read("a.txt"), "x")
	var results []string
	for _, message := range c.sent().Messages {
		if message.Role == model.Tool {
			results = append(results, message.Text)
		}
	}
	c.includes(results, "answers: Postgres", "answers: plain files")
}

func TestTerminalInquiryAndPlan(t *testing.T) {
	c := newCoder(t, modelCalls(inquiry()), modelCalls(`ask {"question":"And backups?"}`), modelSays("First plan."), modelSays("Second plan."),
		modelCalls(writing("a.txt", "x")), modelCalls("$ mkdir b"), modelSays("Carried out."))
	term := c.tui("--permission-mode", "plan")
	term.Resize(80, 24)
	term.Say("plan it").See("The agent asks: Which <b>store</b>?", "2. Postgres", "your answer")
	term.Approve(rig.Down, rig.Down, rig.Enter).See("And backups?").Approve("plain files", rig.Enter)
	// A message that starts with an answer's letter is no answer.
	term.See("First plan.", "Approve and go").Answer("yes, but shorter", rig.Enter).See("Second plan.", "Approve, and accept its edits")
	term.Answer("a", rig.Enter).See("you allow: shell(mkdir *)").Approve("y")
	tuiIdle(term, "Carried out.")
	c.includes(c.sent().Messages, "yes, but shorter")
	c.wantCarriedOut()
}

func windowInquiryAndPlan(t *testing.T, browser *rod.Browser) {
	c := newCoder(t, modelCalls(inquiry()), modelCalls(`ask {"question":"And backups?"}`), modelSays("The plan."),
		modelCalls(writing("a.txt", "x")), modelSays("Carried out."))
	w := openWindow(t, browser, c.Machine, "--permission-mode", "plan")
	w.say("plan it").See("#approval", "Which <b>store</b>?").Await("the choices to fit", `() => {
		const form = document.querySelector("#approval form");
		return form.scrollWidth <= form.clientWidth && form.scrollHeight <= form.clientHeight;
	}`)
	w.Click("#approval", "Postgres")
	w.See("#approval", "And backups?").Enter("#approval input", "plain files")
	w.See("#approval", "Go ahead with this plan?").Click("#approval", "Approve and go")
	w.See("#approval", "all edits in the workspace").Click("#approval", "Yes, for this chat")
	w.finish("Carried out.")
	c.wantCarriedOut()
}

func TestAnInquiryIsAnsweredInAnEditorOrWithTask(t *testing.T) {
	c := newCoder(t, modelCalls(inquiry(), inquiry(), inquiry()), modelSays("Done."))
	e := c.openEditor()
	end := e.begin("go")
	e.question().choose("Postgres")
	e.question().choose("in a\nmessage")
	q := e.question()
	c.OK("task", "answer", e.chat(), "Plain Files")
	e.awaitWithdrawal(q)
	c.equal(<-end, "end_turn")
	c.wantResults("answers: Postgres", "in my next message", "answers: Plain Files")
}
