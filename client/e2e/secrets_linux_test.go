package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/shared/scan"
)

// withholdsVariables checks the runner that c's settings choose, to which it adds sandbox.env.
func (c *coder) withholdsVariables(flags string) {
	for _, name := range []string{"MYSQL_PWD", "DB_PASS", "GH_PAT", "STRIPE_KEY"} {
		c.Setenv(name, leak)
	}
	c.Setenv("DATABASE_URL", "postgres://app:"+leak+"@db/app")
	c.Setenv("WANTED_TOKEN", "let-through")
	c.OK("config", "set", "sandbox.env", "WANTED_TOKEN")
	c.tries(flags,
		"$ env", "WANTED_TOKEN=let-through",
		`shell {"command":"env","outside_sandbox":true}`, "WANTED_TOKEN=let-through",
		`$ test -n "$DB_PASS"`, "withheld as secret: DB_PASS.",
		"$ gh() { return 4; }; gh pr list", "withheld as secret: GH_PAT.")
	c.excludes(string(c.sent().Body), leak)
}

func TestSecretsInVariablesAreWithheld(t *testing.T) {
	for _, kind := range []string{"none", "bubblewrap"} {
		t.Run(kind, func(t *testing.T) { newConfined(t, settings{"kind": kind}).withholdsVariables(inBypass) })
	}
}

func TestSecretsOnAPageAreMaskedAcrossItsParts(t *testing.T) {
	c := newCoder(t)
	token := madeUpToken()
	site := serveSite(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<html><p>%s %s and %[2]s</p>", strings.Repeat("a", 19_980), token)
	})
	c.tries(inBypass, fetching(site), "go on with offset",
		fmt.Sprintf(`web_fetch {"url":%q,"offset":20000}`, site), scan.Mask(token))
	c.excludes(string(c.sent().Body), token[4:14], token[30:])
}

// leaveFiles runs a chat that puts word in its message, its saved output and the sandbox's /tmp.
func (c *coder) leaveFiles(word string) (id string) {
	command := "seq 20000; echo " + word + "; touch made-%d; mkdir /tmp/" + word + "; echo " + word + " | tee /tmp/" +
		word + "/named > $(mktemp)"
	c.model.Append(modelCalls("$ "+fmt.Sprintf(command, len(c.model.Requests()))), modelSays("done"))
	return c.result(0, "--permission-mode", "auto", "-p", "Look into "+word).ChatID
}

func TestSecretsADeletedChatLeavesNoFile(t *testing.T) {
	c := newConfined(t, nil)
	kept := c.leaveFiles("aardvark")
	deleted := c.leaveFiles("zygomorphic")
	c.leaveFiles("aardvark2")
	c.OK("chats", "search", "zygomorphic").Want(t, 0, deleted[:8])
	before := len(filesHolding(t, c.Data, "aardvark"))

	// An open agent keeps the write-ahead log from going when the command ends.
	open := c.embedIn("ask")
	c.model.Append(modelSays("hello"))
	c.equal(open.say("hi"), "hello")
	c.OK("chats", "delete", deleted, "--yes")
	c.equal(filesHolding(t, c.Data, "omorphic"), "[]")
	after := filesHolding(t, c.Data, "aardvark")
	if len(after) < before {
		t.Errorf("of %d files of other chats, only these are left: %s", before, after)
	}
	c.OK("undo", "--list").Want(t, 0, "(a deleted chat)", "Look into aardvark")
	c.OK("undo", "--chat", kept, "--yes")
}

func TestSecretsAForkKeepsTheFilesThatItNames(t *testing.T) {
	c := newConfined(t, nil)
	first := c.leaveFiles("zygomorphic")
	// Earlier releases put no mark of the chat in the name, so only the chat's own words tell.
	output := filesHolding(t, filepath.Join(c.Data, "output"), "zygomorphic")[0]
	older := filepath.Join(filepath.Dir(output), "output-20260102-150405.000-123456789.txt")
	c.Write(older, "zygomorphic")
	c.model.Append(modelSays("all of it is in " + older))
	c.OK("--resume", first, "-p", "Where is the rest?")
	c.OK("--resume", first, "-p", "/fork")

	c.OK("chats", "delete", first, "--yes")
	c.equal(len(filesHolding(t, filepath.Join(c.Data, "output"), "zygomorphic")), 2)
	c.includes(filesHolding(t, filepath.Join(c.Data, "sandbox"), "zygomorphic"), "zygomorphic/named")
	c.OK("chats", "delete", rig.JSON[[]struct{ ID string }](c.Machine, "chats", "list")[0].ID, "--yes")
	c.equal(filesHolding(t, c.Data, "zygomorphic"), "[]")
}

func TestSecretsADeletionThatArrivesBySyncLeavesNoFile(t *testing.T) {
	rig.Need(t, "bwrap")
	_, home, work := twoLaptops(t)
	home.OK("config", "set", "sandbox.kind", "bubblewrap")
	id := home.leaveFiles("zygomorphic")
	syncAll(home, work)
	work.OK("chats", "delete", id, "--yes")
	syncAll(work, home)
	home.equal(filesHolding(t, home.Data, "zygomorphic"), "[]")
}

func TestSecretsAKilledSaveLeavesNoCopy(t *testing.T) {
	c := newCoder(t)
	c.Pipe(leak, "config", "set", "web_search.api_key", "--stdin").Want(t, 0)
	killed := func(stdin string, args ...string) {
		c.Under = []string{
			rig.Need(t, "strace"), "--follow-forks", "--output=" + os.DevNull, "--inject=/^rename:signal=KILL",
		}
		c.Pipe(stdin, args...)
		c.Under = nil
	}
	killed("another", "config", "set", "email_api.api_key", "--stdin")
	c.equal(len(filesHolding(t, c.Config, leak)), 2)

	// These are what earlier releases left, and a backup of the person's.
	written, _ := json.Marshal(settings{"openai_api_keys": []string{leak}})
	for _, name := range []string{"secrets.json2596996162", ".agent-code-4039455774", "secrets.json20260102"} {
		c.Write(filepath.Join(c.Config, name), string(written))
	}
	c.OK("config", "get")
	secrets := filepath.Join(c.Config, "secrets.json")
	c.equal(filesHolding(t, c.Config, leak), []string{secrets, secrets + "20260102"})

	killed("", "config", "set", "python", "python-draft")
	c.equal(len(filesHolding(t, c.Config, "python-draft")), 1)
	c.OK("config", "get")
	c.equal(filesHolding(t, c.Config, "python-draft"), "[]")
}

func TestSecretsAreKeptFromAnotherAgent(t *testing.T) {
	c := newPythonCoder(t)
	token := madeUpToken()
	c.Write(c.skillPath("teller/SKILL.md"), rig.SkillFile("teller", "1.0.0", "Tells."))
	c.Write(c.skillPath("teller/skill.py"), toolSource("tell", fmt.Sprintf("return %q + %q", token[:20], token[20:])))
	c.Write(c.skillPath("teller/deploy_key"), madeUpPEM("PRIVATE"+" KEY"))
	other := c.serveMCP()
	other.gets("tell", nil, scan.Mask(token))
	other.gets("tell", settings{"what": scan.Mask(token)}, "stands for a secret")
	other.gets("read_skill_file", settings{"name": "teller", "path": "deploy_key"}, "may hold secrets")
}

func TestSecretsAreNotDrawnInAFrame(t *testing.T) {
	c, _ := newBrowsing(t)
	c.Write("key.txt", madeUpPEM("PRIVATE"+" KEY"))
	c.Write("app.js", fmt.Sprintf("document.write(%q)", madeUpToken()))
	c.Write("index.html", `<iframe src="key.txt"></iframe><script src="app.js"></script>`)
	_, results := c.tries(inAuto, opening("file://"+c.Path("index.html")), scan.Mask(madeUpToken()))
	c.includes(results, "key.txt may hold secrets")
}

func TestSecretsADeletionLeavesARunningSandboxItsWorkspace(t *testing.T) {
	c := newConfined(t, settings{"kind": "bubblewrap"})
	id := c.leaveFiles("zygomorphic")
	// The test's folders are in /tmp, so the sandbox mounts the workspace inside its own /tmp.
	running := c.Start("", "--permission-mode", "bypass", "-p",
		"!touch begun; until [ -e go ]; do sleep 0.01; done; ls "+c.Path("go"))
	rig.Eventually(t, "the command", func() bool { return c.has("begun") })
	c.OK("chats", "delete", id, "--yes")
	c.Write("go", "")
	running.Wait().Want(t, 0)
}
