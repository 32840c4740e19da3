package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const (
	otherAgentsHomes = "../internal/chat/foreign/testdata"
	claudeSession    = "projects/-home-ada-shop/5e551011-0000-4000-8000-000000000001.jsonl"
)

// usedClaude gives the machine one session of Claude Code's that ran in dir, and returns its file.
func (c *coder) usedClaude(dir string) string {
	c.t.Helper()
	session, err := os.ReadFile(filepath.Join(otherAgentsHomes, "claude", claudeSession))
	rig.Check(c.t, err)
	path := filepath.Join(c.Home, ".claude", claudeSession)
	c.Write(path, strings.ReplaceAll(string(session), "/home/ada/shop", filepath.ToSlash(dir)))
	return path
}

func TestChatsOfOtherAgentsGoOnOverEachProtocol(t *testing.T) {
	c := newCoder(t)
	c.OK("chats", "import", "--from", "codex").Want(t, 0, "Codex has no chats in")
	c.Run("chats", "import").Want(t, 2, "either a FILE")
	c.Run("chats", "import", "--from", "vim").Want(t, 2, "claude or codex")

	codex, err := filepath.Abs(filepath.Join(otherAgentsHomes, "codex"))
	rig.Check(t, err)
	c.Setenv("CODEX_HOME", codex)
	c.git("init")
	c.git("remote", "add", "origin", "https://example.com/ada/shop")
	c.OK("chats", "import", "--from", "codex").Want(t, 0, "3 added")
	c.model.Append(modelSays("Yes."))
	c.OK("--continue", "-p", "Is it done?")
	c.includes(c.sent().Last().Text, "ran in Codex")

	// The branch that was given up has every kind of call and result, with no compaction after them.
	c.usedClaude(c.Dir)
	c.OK("chats", "import", "--from", "claude").Want(t, 0, "1 added")
	id := c.OK("chats", "search", "café").Stdout[:16]
	branch := gjson.Get(c.OK("--json", "chats", "show", id).Stdout, "branches.1.ref").Str
	for _, protocol := range []string{"chat", "responses", "anthropic"} {
		c.configure(map[string]any{"openai_api": protocol})
		c.model.Append(modelSays("Yes."))
		c.OK("--resume", branch, "-p", "Is it done?")
		c.equal(c.sent().Protocol, protocol)
		c.wantResults("FAIL", "", "In sum.go")
		c.includes(string(c.sent().Body), "go test", "ran in Claude Code")
		c.excludes(string(c.sent().Body), "Look first.", "c2ln")
	}
}

func TestImportingAgainAddsOnlyWhatIsNew(t *testing.T) {
	c := newCoder(t)
	path := c.usedClaude(c.Dir)
	broken := filepath.Join(filepath.Dir(path), "0.jsonl")
	c.Write(broken, "not JSON\n")
	c.Run("chats", "import", "--from", "claude").Want(t, 1, "1 added", "0.jsonl: ", "line 1")
	rig.Check(t, os.Remove(broken))
	c.OK("chats", "import", "--from", "claude").Want(t, 0, "0 added, 0 extended, 1 unchanged")

	more := `{"type":"user","parentUuid":"a9","uuid":"u8","message":{"role":"user","content":"One more thing"}}` + "\n"
	c.Write(path, c.Read(path)+more[:40])
	c.OK("chats", "import", "--from", "claude").Want(t, 0, "1 unchanged", "half written")
	c.Write(path, c.Read(path)+more[40:])
	c.OK("chats", "import", "--from", "claude").Want(t, 0, "1 extended")
	c.model.Append(modelSays("Done."))
	id := c.result(0, "--continue", "-p", "And now?").ChatID
	c.includes(c.sent().Messages, "The cart is fixed and taxed.", "Taxed.", "One more thing")
	c.equal(c.OK("chats", "import", path).Stdout, id+"\n")

	c.OK("chats", "delete", "--yes", id)
	c.OK("chats", "import", "--from", "claude").Want(t, 0, "0 added", "Left out 1")
	c.OK("chats", "import", path)
	c.OK("chats", "list").Want(t, 0, "The cart")
}

func TestAFileFromElsewhereChoosesNoFolder(t *testing.T) {
	c := newCoder(t)
	c.Write("theirs.jsonl", c.Read(c.usedClaude(t.TempDir())))
	c.equal(gjson.Get(c.OK("--json", "chats", "import", "theirs.jsonl").Stdout, "workspace"), "")
}

func TestOneSessionImportedOnTwoMachinesIsOneChat(t *testing.T) {
	_, home, work := twoLaptops(t)
	sameProject(home, work)
	home.usedClaude(home.Dir)
	work.usedClaude(t.TempDir())
	for _, l := range []laptop{home, work} {
		l.OK("sync", "off")
		l.OK("chats", "import", "--from", "claude")
	}
	home.OK("sync", "on")
	work.OK("sync", "on")
	syncAll(home, work, home)

	work.equal(work.chatTitles(), `["The cart"]`)
	id := work.get("0.id", "chats", "list")
	work.equal(work.get("0.project", "chats", "list"), "remote:example.com/alice/app")
	work.equal(work.get("branches.#", "chats", "show", id), 2)
	work.equal(work.export(id), home.export(id))
	work.equal(work.get("set_aside", "sync", "status"), 0)
}

func TestTrainingDataFollowsUndo(t *testing.T) {
	c := newCoder(t, modelCalls(`write {"path":"a.txt","content":"tabs"}`), modelSays("With tabs."),
		modelCalls(`write {"path":"a.txt","content":"spaces"}`), modelSays("With spaces."))
	c.Run("chats", "export").Want(t, 2, "name a CHAT")
	id := c.result(0, "--permission-mode", "auto", "-p", "Write a.txt").ChatID
	c.OK("chats", "export", id, "--format", "sft").Want(t, 0, "With tabs.")
	c.OK("undo", "--yes")
	c.equal(c.OK("chats", "export", "--format", "sft").Want(t, 0, "no example").Stdout, "")

	c.auto("Use spaces", "--continue")
	// The chat itself knows of the undo, as it must on another machine.
	rig.Check(t, os.RemoveAll(filepath.Join(c.Data, "checkpoints")))
	c.OK("chats", "export", "--format", "dpo", "-o", "pairs.jsonl").Want(t, 0, "written: 1")
	pair := c.Read("pairs.jsonl")
	c.includes(gjson.Get(pair, "preferred_output.0.tool_calls").Raw, "spaces")
	c.includes(gjson.Get(pair, "non_preferred_output.0.tool_calls").Raw, "tabs")
	c.Run("chats", "export", "ffff", "--format", "dpo", "-o", "pairs.jsonl").Want(t, 1, "no such chat")
	c.equal(c.Read("pairs.jsonl"), pair)
	c.excludes(c.OK("chats", "export", "--format", "sft").Want(t, 0, "With spaces.").Stdout, "tabs")
}

func TestTrainingDataKeepsAStopHookApartFromThePerson(t *testing.T) {
	c := newCoder(t, modelSays("Too early."), modelSays("Done."))
	const hook = `grep -q '"stop_hook_active":true' || { echo Test it >&2; exit 2; }`
	c.configure(map[string]any{"hooks": map[string]any{
		"Stop": []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": hook}}}},
	}})
	c.auto("Go")
	example := c.OK("chats", "export", "--format", "sft").Stdout
	c.equal(gjson.GetMany(example, "messages.#.role", "messages.1.weight"), `[["user","assistant","system","assistant"] 0]`)
}
