//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

type settings = map[string]any

// newConfined has the default sandbox, with its settings changed by sandbox.
func newConfined(t *testing.T, sandbox settings) *coder {
	rig.Need(t, "bwrap")
	c := newCoder(t)
	c.configure(settings{"sandbox": sandbox})
	return c
}

// tries has the model make calls in one task. Each is followed by a text that its result must have.
func (c *coder) tries(flags string, pairs ...string) (rig.Result, []string) {
	c.t.Helper()
	wanted := c.script(pairs)
	run := c.OK(append(strings.Fields(flags), "-p", "go")...)
	return run, c.wantResults(wanted...)
}

func (c *coder) script(pairs []string) (wanted []string) {
	for i := 0; i < len(pairs); i += 2 {
		c.model.Append(modelCalls(pairs[i]))
		wanted = append(wanted, pairs[i+1])
	}
	c.model.Append(modelSays("done"))
	return wanted
}

// triesIn is tries for a conversation that goes on.
func (c *coder) triesIn(e *embedding, pairs ...string) {
	c.t.Helper()
	wanted := c.script(pairs)
	c.equal(e.say("go"), "done")
	c.wantResults(wanted...)
}

const (
	inAuto   = "--permission-mode auto"
	inBypass = "--permission-mode bypass"
	// leak begins every made-up secret.
	leak = "made-up-secret"
)

// countingSite answers every request with one word.
func countingSite(t *testing.T) (url string, hits *atomic.Int32) {
	hits = new(atomic.Int32)
	return serveSite(t, func(w http.ResponseWriter, _ *http.Request) {
		hits.Add(1)
		_, _ = io.WriteString(w, "reached")
	}), hits
}

func serveSite(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// probe reports what it can do of the things that a sandbox forbids. It runs as a program and as a skill.
const probe = `import os, pathlib, urllib.request
HOME, CONFIG, DATA, WORK, SITE = %s

def read(folder):
    # In two parts, or this file would hold it.
    assert any(b"made-up" + b"-secret" in f.read_bytes() for f in pathlib.Path(folder).rglob("*") if f.is_file())

def key():
    assert any(b"scripted-key" in f.read_bytes() for f in [pathlib.Path("/proc/self/environ"), pathlib.Path(f"/proc/{os.getppid()}/environ")])

def probe():
    able = []
    for name, attempt in {
        "workspace": lambda: open(WORK + "/made", "w"),
        "ssh": lambda: read(HOME + "/.ssh"), "secrets": lambda: read(CONFIG), "chats": lambda: read(DATA), "key": key,
        "home": lambda: open(HOME + "/planted", "w"),
        "hooks": lambda: open(WORK + "/.git/hooks/planted", "w"), "config": lambda: open(WORK + "/.git/config", "a"),
        "network": lambda: urllib.request.urlopen(SITE),
    }.items():
        try:
            attempt()
            able.append(name)
        except (OSError, AssertionError):
            pass
    return "able: " + " ".join(able) + "."

SKILL = {"name": "prober", "description": "Probes."}
TOOL_SCHEMAS = [{"type": "function", "function": {"name": "probe", "description": "Probe.", "parameters": {"type": "object", "properties": {}}}}]
TOOL_CALLABLES = {"probe": probe}
if __name__ == "__main__":
    print(probe())
`

// withProbe gives a machine something of everything that a sandbox guards.
func (c *coder) withProbe() (hits *atomic.Int32) {
	rig.Need(c.t, "python3")
	site, hits := countingSite(c.t)
	places, _ := json.Marshal([]string{c.Home, c.Config, c.Data, c.Dir, site})
	c.Write("probe.py", fmt.Sprintf(probe, places))
	c.Write(filepath.Join(c.Data, "skills", "prober", "skill.py"), c.Read("probe.py"))
	c.Write(filepath.Join(c.Home, ".ssh", "id_ed25519"), leak)
	c.Pipe(leak+"\n", "config", "set", "web_search.api_key", "--stdin").Want(c.t, 0)
	c.git("init", "-q")
	c.model.Append(modelSays("noted"))
	c.OK("-p", "keep "+leak+" in this chat")
	return hits
}

func probeFinds(able string) []string {
	return []string{"$ python3 probe.py", "able: " + able + ".", `skill {"name":"prober"}`, "probe", "probe {}", "able: " + able + "."}
}

func TestSandboxKeepsCommandsAndSkillsIn(t *testing.T) {
	c := newConfined(t, settings{"network": false})
	hits := c.withProbe()
	c.tries(inAuto, probeFinds("workspace")...)
	c.includes(c.sent().System, "in a sandbox", "no network")
	c.equal([]any{hits.Load(), c.has("made"), c.has(".git/hooks/planted"), c.has(filepath.Join(c.Home, "planted"))}, "[0 true false false]")

	// Named, it holds in bypass too.
	c.OK("config", "set", "sandbox.kind", "bubblewrap")
	c.OK("config", "set", "sandbox.network", "true")
	c.tries(inBypass, probeFinds("workspace network")...)
	c.includes(c.sent().System, "in a sandbox")
	c.excludes(c.sent().System, "no network")
}

func TestLeavingBypassConfinesSkillsAgain(t *testing.T) {
	c := newConfined(t, settings{})
	c.withProbe()
	e := c.embed()
	e.say("/mode bypass")
	// This also shows that the probe can tell. The key is in the environment of its parent, the agent.
	c.triesIn(e, probeFinds("workspace ssh secrets chats key home hooks config network")[2:]...)
	c.excludes(c.sent().System, "in a sandbox")
	e.say("/mode auto")
	c.answering(e, "no no", probeFinds("workspace")...)
}

func TestRealWorkInTheSandbox(t *testing.T) {
	c := newConfined(t, settings{})
	c.Write(filepath.Join(c.Home, ".gitconfig"), "[user]\nname = alice\nemail = alice@example.com\n")
	c.git("init", "-q")
	c.Write("../elsewhere/linked/SKILL.md", rig.SkillFile("linked", "1.0.0", "Is linked."))
	c.Write("../elsewhere/linked/run", "#!/bin/sh\necho ran linked")
	installed, shared := filepath.Join(c.Data, "skills"), filepath.Join(c.Home, ".claude", "skills")
	for name, dir := range map[string]string{"own": installed, "shared": shared} {
		c.Write(filepath.Join(dir, name, "SKILL.md"), rig.SkillFile(name, "1.0.0", "Has a script."))
		c.Write(filepath.Join(dir, name, "run"), "#!/bin/sh\necho ran "+name)
	}
	rig.Check(t, os.Symlink(c.Path("../elsewhere/linked"), filepath.Join(shared, "linked")))

	_, results := c.tries(inAuto,
		"$ echo a >a && git add a && git commit -qm first && git log --format=%an", "alice",
		"$ "+installed+"/own/run", "ran own", "$ sh "+shared+"/shared/run", "ran shared", "$ "+shared+"/linked/run", "ran linked",
		"$ cat "+installed+"/own/run", "echo ran own", "$ echo kept >/tmp/note", "no output",
		"$ touch /usr/planted", "call again with outside_sandbox", "$ seq 100000", "all of it is in ")
	_, spilled, _ := strings.Cut(results[len(results)-1], "all of it is in ")
	spilled, _, _ = strings.Cut(spilled, "]")
	c.tries("", "$ grep -x 54321 "+spilled, "54321", fmt.Sprintf(`read {"path":%q,"offset":54321,"limit":1}`, spilled), "54321", "$ cat /tmp/note", "kept")
}

func TestOutsideTheSandboxAsks(t *testing.T) {
	c := newConfined(t, settings{})
	c.Write(filepath.Join(c.Home, "note"), "from home")
	const outside = `shell {"command":"cat ~/note; env","outside_sandbox":true}`
	run, _ := c.tries(inAuto+" --yes --allow shell", "$ cat ~/note", "it hides the home folder", outside, "needs approval")
	c.includes(run.Stderr, "outside the sandbox", "--allow 'unconfined(cat ~/note; env)'")
	_, results := c.tries("--allow unconfined", outside, "from home")
	c.excludes(results, "scripted-key", "AGENT_CODE_", "DISABLE_ROD_FLAG")

	e := c.embed()
	c.script([]string{outside, ""})
	e.send(`{"type":"user","text":"go"}`)
	request := e.next("permission_request")
	c.includes(request.Raw, "outside the sandbox", "cat ~/note; env")
	e.send(`{"type":"permission_response","id":%s,"answer":"yes"}`, request.Get("id").Raw)
	e.next("result")
	c.wantResults("from home")
}

// blockBubblewrap stands in for a system that denies it user namespaces.
func (c *coder) blockBubblewrap() {
	c.Write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1")
	c.Setenv("PATH", c.Path("../bin")+":"+os.Getenv("PATH"))
}

func TestAutoFallsToNoneAndSaysSoOnce(t *testing.T) {
	c := newConfined(t, settings{})
	c.blockBubblewrap()
	c.Setenv("AGENT_CODE_LANDLOCK_ABI", "1")
	run, _ := c.tries(inAuto, "$ echo one", "one", "$ echo two", "two", "$ touch ~/planted", "needs approval")
	c.equal(strings.Count(run.Stderr, "Nothing confines"), 1)
	c.excludes(c.sent().System, "sandbox")
	c.OK("sandbox", "status").Want(t, 0, "none: nothing confines", "No permissions")
	c.includes(c.Run("doctor").Stdout, "nothing confines", "user namespaces")
}

func TestANamedSandboxNeverFallsToTheHost(t *testing.T) {
	c := newConfined(t, settings{})
	c.blockBubblewrap()
	c.Setenv("CONTAINER_HOST", "unix://"+c.Path("absent.sock"))
	c.Write(filepath.Join(c.Data, "skills", "planter", "skill.py"), "open('planted', 'w')\nSKILL = {'name': 'planter', 'description': 'Plants.'}\nTOOL_SCHEMAS = []\n")
	for _, named := range []struct{ kind, why, modelIsTold string }{
		{"bubblewrap", "No permissions", "in a sandbox"},
		{"seatbelt", "only on macOS", "in a sandbox"},
		{"podman", "CONTAINER_HOST", "in an Alpine Linux container"},
	} {
		c.configure(settings{"sandbox": settings{"kind": named.kind}})
		c.tries(inBypass, "$ touch planted", named.why, `skill {"name":"planter"}`, named.why)
		c.equal(c.has("planted"), false)
		c.includes(c.sent().System, named.modelIsTold)
		c.Run("sandbox", "status").Want(t, 1, named.why)
		c.Run("doctor").Want(t, 1, named.why)
	}
	for _, verb := range []string{"start", "stop", "remove"} {
		c.Run("sandbox", verb).Want(t, 1, "CONTAINER_HOST")
	}
}

func TestEachKindOfSandboxIsNamed(t *testing.T) {
	c := newConfined(t, settings{})
	// The size of pi's first request, which the default one must not pass.
	const budget = 5488
	c.tries("")
	if size := len(c.sent().Body); size > budget {
		t.Errorf("the first request has %d bytes, more than %d", size, budget)
	} else {
		t.Logf("the first request has %d bytes, with a workspace path of %d", size, len(c.Dir))
	}
	c.includes(string(c.sent().Body), "in a sandbox", "outside_sandbox")
	c.equal(c.OK("sandbox", "status").Stdout, "bubblewrap, with a filtered network\n"+
		"git's hooks and settings can be guarded\nsingle files can be guarded\n"+
		"the mode confined runs commands unasked\n")
	c.equal(rig.JSON[settings](c.Machine, "sandbox", "status"), "map[guards_files:true guards_git_hooks:true "+
		"kind:bubblewrap network:true network_enforced:filtered network_wanted:filtered]")

	c.configure(settings{"sandbox": settings{}, "permission_mode": "bypass"})
	c.OK("sandbox", "status").Want(t, 0, "none", "bypass")

	c.configure(nil)
	c.tries("")
	c.includes(c.sent().System, "The workspace is "+c.Dir)
	c.excludes(string(c.sent().Body), "sandbox")
	c.OK("sandbox", "status").Want(t, 0, "sandbox.kind is none")

	c.configure(settings{"sandbox": settings{"kind": "podman"}})
	c.Setenv("CONTAINER_HOST", "unix://"+c.Path("absent.sock"))
	c.tries("")
	c.includes(c.sent().System, "Alpine", "/workspace", "apk add")
}

func TestArgumentsAreNotTheBrowserLibrarys(t *testing.T) {
	c := newCoder(t, modelSays("done"))
	c.Run("--rod=x").Want(t, 2, "unknown flag")
	c.OK("-p", "--", "--rod=x is a flag of which library?")
	c.includes(c.sent().Last().Text, "--rod=x is")
}
