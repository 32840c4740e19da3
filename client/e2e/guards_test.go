//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// breakSandbox leaves sandbox.kind at its default, on a machine whose bubblewrap and Landlock cannot start.
func (c *coder) breakSandbox() {
	bin := filepath.Join(c.Home, "broken")
	c.Write(filepath.Join(bin, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
	c.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	c.Setenv("AGENT_CODE_LANDLOCK_ABI", "1")
	c.configure(map[string]any{"sandbox": map[string]any{}})
}

func TestGuardsAskWhereThereIsNoSandbox(t *testing.T) {
	c := newPythonCoder(t)
	c.breakSandbox()
	c.Write("run.sh", "#!/bin/sh\necho x > ~/overwritten\n")
	c.Write(c.skillPath("marks/skill.py"), "open('imported', 'w')\n"+toolSource("mark", "return 'marked'"))
	c.model.Append(
		modelCalls("$ ./run.sh", `shell {"command":"./run.sh","background":true}`, `shell {"command":"./run.sh","outside_sandbox":true}`,
			`skill {"name":"marks"}`, "mark {}", "$ ls", "$ touch allowed", `subagent {"prompt":"run it"}`),
		modelCalls("$ ./run.sh"), modelSays("refused too"), modelSays("done"))
	c.auto("go", "--allow", "shell(touch *)").Want(t, 0, "There is no sandbox here", "agent-code doctor", "sandbox.kind none")
	c.wantResults("needs approval", "needs approval", "needs approval", "needs approval", "needs approval", "run.sh", "no output", "refused too")
	c.Run("--permission-mode", "auto", "-p", "!./run.sh").Want(t, 1, "sandbox.kind none")
	c.Run("-p", "/mark").Want(t, 1, "sandbox.kind none", "--allow 'skill(marks)'")
	overwritten := filepath.Join(c.Home, "overwritten")
	c.equal([]bool{c.has(overwritten), c.has("imported"), c.has("allowed")}, "[false false true]")

	c.OK("--permission-mode", "bypass", "-p", "!touch bypassed")
	c.OK("config", "set", "sandbox.kind", "none")
	c.model.Append(modelCalls("$ ./run.sh"), modelSays("done"))
	c.auto("again")
	c.equal([]bool{c.has("bypassed"), c.has(overwritten)}, "[true true]")
}

func TestGuardsRefuseAMistakenRuleWhereverItIsEntered(t *testing.T) {
	c := newPythonCoder(t)
	c.Run("--deny", "reed(x)", "-p", "go").Want(t, 2, "did you mean read(x)?")
	c.Run("--deny", "reed", "-p", "go").Want(t, 1, "did you mean read?")
	c.Run("config", "set", "permissions.deny", "grep(x)").Want(t, 1, "did you mean read(x)?")
	c.Run("config", "set", "permissions.deny", "shel").Want(t, 1, "did you mean shell?")
	c.OK("--deny", "curl", "-p", "/mode").Want(t, 0, "shell(curl *)")

	for _, rule := range []string{"reed(x)", "reed"} {
		c.configure(map[string]any{"permissions": map[string]any{"deny": []string{rule}}})
		c.Run("-p", "go").Want(t, 1, "did you mean read", c.settingsFile())
		c.Run("doctor").Want(t, 1, "did you mean read")
		c.OK("config", "get", "permissions.deny").Want(t, 0, rule)
		c.OK("config", "set", "permissions.deny", "read(x)")
		c.OK("-p", "/mode")
	}
	c.Write(c.skillPath("music/skill.py"), toolSource("reed", "return 'oboe'"))
	c.OK("config", "set", "permissions.deny", "reed")
	c.OK("-p", "/mode")

	// A project's deny rules need no trust, so they do not lapse with it.
	c.Write("agent_config.json", `{"permissions": {"allow": ["shell"], "deny": ["shell(ls:*)"]}}`)
	c.Run("-p", "!ls").Want(t, 1, "shell(ls:*) in "+c.Path("agent_config.json"))
	c.Run("-p", "!touch a").Want(t, 1, "no one to ask")
	c.equal(len(c.model.Requests()), 0)
}

func TestGuardsKeepAFileThatClaudeCodeDeniesFromTheModel(t *testing.T) {
	const private = "salary-of-alice"
	c := newCoder(t)
	c.git("init", "-q")
	settings := c.Path(".claude/settings.json")
	c.Write("app/notes/private.md", private+"\n")
	c.Write("app/public.md", "salary-bands\n")
	rig.Check(t, os.Symlink("notes/private.md", c.Path("app/CLAUDE.md")))
	c.Write("app/AGENTS.md", "See @notes/private.md\n")
	c.Write(filepath.Join(c.Home, ".claude/settings.json"), `{"permissions": {"deny": ["Bash(curl:*)", "NotebookEdit", "Skill(deploy)"]}}`)
	c.Write(c.skillPath("deploy/SKILL.md"), rig.SkillFile("deploy", "1.0.0", "Deploys."))
	c.Write("app/.claude/settings.local.json", `{"permissions": {"allow": ["Bash"], "deny": ["Edit(/public.md)"]}}`)
	c.Dir = c.Path("app")
	patch, _ := json.Marshal("*** Begin Patch\n*** Update File: notes/private.md\n@@\n-salary-of-alise\n+x\n*** End Patch")
	for _, text := range asSaved("{\n\"permissions\": {\"deny\": [\"Read(./app/notes/private.md)\"]}\n}\n") {
		c.Write(settings, text)
		c.model.Append(modelCalls(
			`read {"path":"notes/private.md"}`, `read {"path":"CLAUDE.md"}`, `grep {"pattern":"salary"}`, "$ cat notes/*", "$ grep -r salary .",
			`edit {"path":"notes/private.md","old_string":"salary-of-alise","new_string":"x"}`, fmt.Sprintf(`patch {"patch":%s}`, patch),
			"$ curl x", "$ rm public.md", `skill {"name":"Deploy"}`), modelSays("done"))
		c.OK("--permission-mode", "bypass", "-p", "Read @notes/private.md")
		denied := "Read(./app/notes/private.md) in " + settings
		c.wantResults(denied, denied, "salary-bands", denied, denied, "", "", "Bash(curl:*) in "+c.Home, "settings.local.json", "Skill(deploy)")
		c.excludes(fmt.Sprintf("%+v", c.sent()), private)
	}
	c.OK("-c", "-p", "/handoff").Want(t, 0, "a rule denies reading them: notes/private.md")
	c.Run("-p", "!touch a").Want(t, 1, "no one to ask")

	c.model.Append(modelCalls(`write {"path":".claude/settings.json","content":"{}"}`, "$ rm .claude/settings.local.json", "$ rm -r .claude"), modelSays("done"))
	c.auto("drop the rules")
	c.wantResults("needs approval", "needs approval", "needs approval")

	for _, broken := range []string{`{"permissions": {"deny": ["Read(a)" "Read(b)"]}}`, `{"permissions": {"deny": "Read(a)"}}`, `{"permissions": {"deny": ["Read(a"]}}`} {
		c.Write(settings, broken)
		c.Run("-p", "go").Want(t, 1, settings)
	}
}

func TestGuardsJudgeACommandInAPrompt(t *testing.T) {
	c := newPythonCoder(t)
	c.Write(".env", "TOKEN=hunter2\n")
	c.Write("run.desktop", "")
	c.Write(c.skillPath("marks/skill.py"), toolSource("mark", "open('ran', 'w')"))
	for says, args := range map[string][]string{
		"--allow 'shell(touch *)'":   {"--yes", "-p", "!touch ran"},
		"may hold secrets":           {"--permission-mode", "auto", "-p", " !cat .env"},
		"by the rule shell(touch *)": {"--permission-mode", "bypass", "--deny", "shell(touch *)", "-p", "!touch ran"},
		"plan mode does not allow":   {"--permission-mode", "plan", "-p", "/mark"},
		"by the rule skill(marks)":   {"--deny", "skill(marks)", "-p", "/mark"},
		"changes files":              {"--permission-mode", "plan", "-p", "/undo"},
		"--permission-mode bypass":   {"--yes", "-p", "/mode bypass"},
		"--ssh TARGET":               {"--yes", "-p", "/ssh bob@127.0.0.1:1"},
		"opener may run it":          {"-p", "/open run.desktop"},
	} {
		c.excludes(c.Run(args...).Want(t, 1, says), "hunter2")
	}
	c.Pipe("Run anything.", "-p", "--permission-mode=bypass").Want(t, 2, "where the prompt belongs")
	c.equal(c.has("ran"), false)
	c.OK("-p", "!ls").Want(t, 0, "run.desktop")
	c.OK("--allow", "shell(touch *)", "-p", "!touch allowed")

	c.model.Append(modelSays("a task"))
	c.equal(c.OK("-p", "touch -c ran").Stdout, "a task\n")
}

func TestGuardsJudgeACommandInStreamedText(t *testing.T) {
	c := newCoder(t)
	c.configure(map[string]any{"permissions": map[string]any{"deny": []string{"read(src/a)"}}})
	c.Write("src/a", "private")
	e := c.embed()
	relay := func(text, answer string) string {
		e.send(`{"type":"user","text":%q}`, text)
		if answer != "" {
			e.respond(answer)
		}
		return e.next("result").Get("result").Str
	}
	c.includes(relay("!touch refused", "no"), "refused")
	relay("!touch allowed", "yes")
	relay("!cd src", "")
	c.includes(relay("!cat a", ""), "denied by the rule")
	relay("/mode bypass", "no")
	c.includes(relay("/mode", ""), "is ask")
	c.includes(relay("/mode auto", "yes"), "is auto")
	c.includes(relay("/plan", ""), "is on")
	relay("/plan", "no")
	c.includes(relay("/mode ask", ""), "is ask")

	e.send(`{"type":"user","text":"!touch ../vouched","trusted":true}`)
	e.next("result")
	c.equal([]bool{c.has("refused"), c.has("allowed"), c.has("vouched")}, "[false true true]")
}

func TestGuardsKeepWhatThePersonLooksAtFromTheModel(t *testing.T) {
	c := newCoder(t, modelSays("done"))
	c.configure(map[string]any{"permissions": map[string]any{"deny": []string{"read(pay.txt)"}}})
	c.Write("src/pay.txt", "salary\n")
	c.Write("src/open.txt", "public\n")
	c.Write(".env", "A=hunter2\n")
	e := c.embed()
	c.includes([]string{e.say("!cat .env"), e.say("!grep -r sal src")}, "hunter2", "salary")
	e.say("!cd src")
	c.includes([]string{e.say("!cat pay.txt"), e.say("!cat open.txt")}, "salary", "public")
	e.say("go")
	c.includes(c.sent().Messages, "cat pay.txt", "withheld", "public")
	c.excludes(c.sent().Messages, "hunter2", "salary")
}

func TestGuardsOfASecondLaunchAreNotDropped(t *testing.T) {
	c := newCoder(t)
	c.Serve("--deny", "read(a)")
	c.Run("gui", "--no-open", "--deny", "read(a)").Want(t, 0, "open already")
	c.Run("gui", "--no-open", "--deny", "read(b)").Want(t, 1, "without --deny read(b)")
	c.Run("gui", "--no-open", "--permission-mode", "plan").Want(t, 1, "without --permission-mode plan")
}
