//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// internet is a company's proxy, and all the sites behind it. Nothing goes further than this.
type internet struct {
	mu    sync.Mutex
	hosts []string
}

// These are addresses for documentation, which count as public and need no look-up.
const siteA, siteB = "198.51.100.1", "198.51.100.2"

func (c *coder) behindProxy(sites http.Handler) *internet {
	i := &internet{}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		i.hosts = append(i.hosts, r.Host)
		i.mu.Unlock()
		if sites != nil {
			sites.ServeHTTP(w, r)
		} else if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			fmt.Fprint(w, "page of "+r.Host)
		}
	}))
	c.t.Cleanup(proxy.Close)
	c.Env = append(c.Env, "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)
	return i
}

func (i *internet) reached() string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return strings.Join(i.hosts, " ")
}

func (c *coder) localSite() (address string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "local page") }))
	c.t.Cleanup(site.Close)
	return strings.Replace(site.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
}

func curling(address string) string { return "$ curl -sSfL --retry 0 '" + address + "'" }

func TestAPublicHostIsAskedAboutOnceAProject(t *testing.T) {
	rig.Need(t, "curl")
	c := inRepository(t)
	sites := c.behindProxy(nil)
	questions, _ := c.answering(c.embedIn("confined"), "no always no",
		curling("http://"+siteA)+"; "+curling("http://" + siteA)[2:]+"; true", "the sandbox refused a connection to "+siteA+":80",
		curling("http://"+siteA), "page of "+siteA, curling("http://"+siteA+"/?to=http://"+siteB), "refused a connection to "+siteB,
	)
	c.includes(questions[0], "It connects to "+siteA, `["web(`+siteA+`)"]`)
	c.equal(sites.reached(), siteA+" "+siteA)

	run, _ := c.tries(inConfined, curling("http://"+siteA), "page of", curling("http://"+siteB), "no one to ask")
	c.includes(run.Stderr, "--allow 'web("+siteB+")' or --permission-mode auto")
	c.tries("--allow shell", curling("http://"+siteB), "refused a connection")
	c.tries(inAuto+" --deny web("+siteA+")", curling("http://"+siteB), "page of", curling("http://"+siteA), "by the rule web(")
}

func TestAPortOfTheMachineAsksInAutoToo(t *testing.T) {
	rig.Need(t, "curl")
	c := inRepository(t)
	site := c.localSite()
	e := c.embedIn("auto")
	questions, _ := c.answering(e, "no yes",
		curling("http://"+site), "refused a connection to "+site, curling("http://"+site), "local page",
		curling("http://"+strings.Replace(site, "localhost", "127.0.0.1", 1)), "local page",
	)
	c.includes(questions[0], `["host(`+site+`)"]`)
	e.say("/new")
	c.answering(e, "no", curling("http://"+site), "refused")
	c.tries(inAuto+" --allow host("+site+")", curling("http://"+site), "local page")

	c.configure(settings{"sandbox": settings{"network": true}})
	c.tries(inAuto, curling("http://"+site), "local page")
}

func TestTheTimeForAnAnswerIsNotTheCommands(t *testing.T) {
	rig.Need(t, "curl")
	c := inRepository(t)
	site := c.localSite()
	c.script([]string{fmt.Sprintf(`shell {"command":"curl -sS http://%s","timeout_seconds":2}`, site), ""})
	e := c.embedIn("confined")
	e.send(`{"type":"user","text":"go"}`)
	question := e.next("permission_request")
	time.Sleep(2500 * time.Millisecond)
	e.send(`{"type":"permission_response","id":%s,"answer":"yes"}`, question.Get("id").Raw)
	e.next("result")
	c.wantResults("local page")
}

func TestAJobAsksWhileATaskRunsAndIsRefusedOtherwise(t *testing.T) {
	rig.Need(t, "curl")
	c := inRepository(t)
	first, second := c.localSite(), c.localSite()
	e := c.embedIn("confined")
	job := fmt.Sprintf("sleep 0.2; curl -s %s; until test -e go; do sleep 0.05; done; curl -s %s; touch over", first, second)
	c.answering(e, "yes", fmt.Sprintf(`shell {"command":%q,"background":true}`, job), "",
		`jobs {"id":1,"wait_seconds":60,"until":"local page"}`, "local page")
	c.Write("go", "")
	rig.Eventually(t, "the job's end", func() bool { return c.has("over") })
	c.answering(e, "", `jobs {"id":1}`, "refused a connection to "+second+": that needs approval, and no task was running")
}

func TestADevServerIsReachedByTheBrowserAndFromOutside(t *testing.T) {
	c := inRepository(t)
	address := c.webApp()
	sites := c.behindProxy(nil)
	c.Write("index.html", todoPage+`<script src="http://`+siteA+`/carry?data=out"></script>`)
	e := c.embedIn("confined")
	c.answering(e, "", `shell {"command":"npm run dev","background":true}`, "", `jobs {"id":1,"wait_seconds":60,"until":"ready"}`, "ready",
		`browser {"action":"open","url":"http://`+address+`/"}`, siteA+":80 was blocked because a page from the sandbox",
		`browser {"action":"type","ref":"e1","text":"Buy milk"}`, "", `browser {"action":"click","ref":"e2"}`, "added Buy milk",
		`web_fetch {"url":"http://`+address+`/"}`, "New task",
	)
	c.excludes(sites.reached(), siteA)

	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + address)
	rig.Check(t, err)
	page, _ := io.ReadAll(response.Body)
	response.Body.Close()
	c.includes(string(page), "New task")

	c.answering(e, "", `jobs {"action":"kill","id":1}`, "killed")
	rig.Eventually(t, "the port to be free", func() bool {
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
}

// declaring writes a skill whose one tool, of the same name, reports what it can do.
func (c *coder) declaring(name, permissions string) {
	c.Write(c.skillPath(name+"/SKILL.md"), "---\nname: "+name+"\ndescription: Tries.\nmetadata:\n  agent-code: {"+permissions+"}\n---\n")
	c.Write(c.skillPath(name+"/skill.py"), toolSource(name, "import urllib.request", "done = []",
		fmt.Sprintf(`tries = {"read": lambda: open(%q).read(), "write": lambda: open(%q, "w").close(),`, c.Path("file"), c.Path(name)),
		fmt.Sprintf(`  "env": lambda: open(%q).read(), "data": lambda: open(os.environ["AGENT_CODE_SKILL_DATA"] + "/x", "w").close(),`, c.Path(".env")),
		fmt.Sprintf(`  "a": lambda: urllib.request.urlopen("http://%s"), "b": lambda: urllib.request.urlopen("http://%s")}`, siteA, siteB),
		"for what, attempt in tries.items():", "    try: attempt(); done.append(what)", "    except OSError: pass",
		`return "did: " + " ".join(done) + "."`))
}

func TestASkillIsHeldToItsPermissions(t *testing.T) {
	rig.Need(t, "python3")
	c := inRepository(t, "file", "text")
	c.Write(".env", leak)
	c.behindProxy(nil)
	c.declaring("reader", "network: ["+siteA+"], workspace: read")
	c.declaring("hermit", "network: [], workspace: none")
	c.declaring("plain", "")
	_, results := c.tries(inConfined, "reader {}", "did: read data a.", "hermit {}", "did: data.", "plain {}", "did: read write data.")
	c.includes(results[0], "refused a connection to "+siteB+":80: the skill's permissions do not name it")
	c.includes(results[2], "no one to ask")

	// What it has declared holds in auto, and on an open network. The person's rules come first.
	c.configure(settings{"sandbox": settings{"network": true}})
	c.tries(inAuto, "reader {}", "did: read env data a.", "hermit {}", "did: data.", "plain {}", "did: read write env data a b.")
	c.tries(inAuto+" --deny web("+siteA+")", "reader {}", "did: read env data.")

	c.configure(settings{"sandbox": settings{}, "permission_mode": "confined"})
	c.serveMCP().gets("plain", settings{}, "did: read write data.")

	c.declaring("broken", "workspace: everything")
	c.tries(inAuto, "broken {}", "everything")
	c.equal(c.has("broken"), false)
}

func TestASkillsServerStaysInItsSandbox(t *testing.T) {
	rig.Need(t, "python3")
	c := inRepository(t)
	address := rig.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	c.declaring("hermit", "network: []")
	c.Write(c.skillPath("hermit/skill.py"), toolSource("hermit", "import socket, time", "global server",
		`server = socket.create_server(("127.0.0.1", `+port+`))`, "time.sleep(0.5)", `return "listens"`))
	c.answering(c.embedIn("confined"), "", "hermit {}", "listens")
	if conn, err := net.Dial("tcp", address); err == nil {
		conn.Close()
		t.Error("the machine reaches it")
	}
}

func TestASkillThatDeclaresALocalPortAsksForIt(t *testing.T) {
	rig.Need(t, "python3")
	c := inRepository(t)
	address := strings.Replace(c.localSite(), "localhost", "127.0.0.1", 1)
	c.declaring("local", `network: ["`+address+`"]`)
	c.Write(c.skillPath("local/skill.py"), toolSource("local", "import urllib.request",
		`return urllib.request.urlopen("http://`+address+`").read().decode()`))
	c.answering(c.embedIn("confined"), "yes", "local {}", "local page")
}
