//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func hookOn(event, matcher, command string) string {
	return fmt.Sprintf(`"hooks": {%q: [{"matcher": %q, "hooks": [{"type": "command", "command": %q}]}]}`, event, matcher, command)
}

func (c *coder) script755(path, text string) {
	c.Write(path, "#!/bin/sh\n"+text+"\n")
	rig.Check(c.t, os.Chmod(c.Path(path), 0o755))
}

func TestAProjectsHooksNeedTrustAndRunInTheSandbox(t *testing.T) {
	c := newConfined(t, settings{"kind": "bubblewrap"})
	c.Write(filepath.Join(c.Home, "diary"), "hunter2")
	c.Write("agent_config.json", `{"max_output_tokens": 4000}`)
	c.OK("config", "trust", "--yes")
	c.Write(".claude/settings.json", "{"+hookOn("PostToolUse", "Bash", `"$CLAUDE_PROJECT_DIR"/tools/after.sh`)+"}")
	c.script755("tools/after.sh", "cat ~/diary >>log 2>&1")

	run, _ := c.tries("--permission-mode auto", "$ true", "no output")
	c.includes(run.Stderr, "not trusted", ".claude/settings.json", "tools/after.sh")
	c.equal(c.has("log"), false)
	c.includes(c.Run("doctor").Stdout, "its hooks wait for your trust")

	c.includes(c.OK("config", "trust", "--yes").Stderr, `the hook PostToolUse (Bash): "$CLAUDE_PROJECT_DIR"/tools/after.sh`)
	c.tries("--permission-mode auto", "$ true", "no output", "$ echo >>tools/after.sh", "can make code run later",
		writing(".claude/hooks/new.sh", ""), "can make code run later")
	c.includes(c.Read("log"), "No such file")

	// What Claude Code saves beside the hooks costs no trust, and another command does.
	for _, command := range []string{`"$CLAUDE_PROJECT_DIR"/tools/after.sh; true`, `"$CLAUDE_PROJECT_DIR"/tools/after.sh`} {
		c.Write(".claude/settings.json", `{"permissions": {"allow": ["Bash(ls)"]}, `+hookOn("PostToolUse", "Bash", command)+"}")
		run, _ = c.tries("--permission-mode auto", "$ true", "no output")
		c.equal(strings.Contains(run.Stderr, "not trusted"), strings.HasSuffix(command, "true"))
	}

	c.script755("tools/after.sh", "touch changed")
	run, _ = c.tries("--permission-mode auto", "$ true", "no output")
	c.includes(run.Stderr, "not trusted")
	c.equal(c.has("changed"), false)

	c.Write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	for _, told := range []bool{true, false} {
		run, _ = c.tries("--permission-mode auto", "$ true", "no output")
		c.equal(strings.Contains(run.Stderr, "settings.json are gone"), told)
	}
}

func TestAnAddedFolderIsWritableInTheSandboxButItsGitHooksAreNot(t *testing.T) {
	c := newConfined(t, settings{"kind": "bubblewrap"})
	lib := filepath.Join(c.Home, "lib")
	c.git("init", "-q", lib)
	c.Write("try.sh", "touch "+lib+"/made; touch "+lib+"/.git/hooks/pre-commit "+c.Home+"/beside")
	c.tries("--permission-mode auto", "$ sh try.sh", "made': No such file")
	c.tries("--permission-mode auto --add-dir "+lib, "$ sh try.sh", "Read-only")
	c.equal([]bool{c.has(lib + "/made"), c.has(lib + "/.git/hooks/pre-commit"), c.has(c.Home + "/beside")}, "[true false false]")
}

// haveOtherAgents writes a set-up for each, in the folders that their variables name.
func (c *coder) haveOtherAgents() {
	claude, codex := filepath.Join(c.Home, "claude"), filepath.Join(c.Home, "codex")
	c.Env = append(c.Env, "CLAUDE_CONFIG_DIR="+claude, "CODEX_HOME="+codex)
	c.script755(claude+"/hooks/guard.sh", "grep -q forbidden && echo not here >&2 && exit 2; exit 0")
	c.Write(claude+"/settings.json", "\ufeff{ // mine\r\n"+hookOn("PreToolUse", "Bash", "~/claude/hooks/guard.sh")+`,
		"permissions": {"allow": ["Bash(mkdir:*)", "Bash(git *)", "Read", "Bash(python3:*)",
		"Bash(PGPASSWORD=in-a-rule psql *)", "Bash(mysql -pin-a-rule *)",], "ask": ["Bash(git push *)"]}, "statusLine": {}}`)
	c.Write(claude+"/.claude.json", `{"mcpServers": {"tracker": {"command": "tracker", "args": ["--token", "plain-hunter2"], "env": {"API_KEY": "env-hunter2"}}},
		"projects": {"`+c.Dir+`": {"mcpServers": {"local": {"command": "./serve"}}, "disabledMcpServers": ["tracker"]}}}`)
	c.Write(codex+"/config.toml", "\ufeffapproval_policy = 'never'\r\n[mcp_servers.docs]\r\nurl = 'https://docs.example/mcp'\r\n"+
		"bearer_token_env_var = 'DOCS_TOKEN'\r\ndisabled_tools = ['drop.all']\r\n")
	c.Write(codex+"/rules/default.rules", "# mine\r\nprefix_rule(['git', 'push'])\r\nprefix_rule(pattern=['touch'], decision='allow')\r\n"+
		"prefix_rule(\r\n  pattern = ['touch', ['x', 'y']],\r\n  decision = 'forbidden',\r\n)\r\n")
	c.Write(".claude/settings.local.json", `{"permissions": {"allow": ["Edit(/docs/**)"]}}`)
}

func TestAdoptShowsAndThenCopiesWhatGrantsPower(t *testing.T) {
	c := newConfined(t, settings{"kind": "bubblewrap"})
	c.haveOtherAgents()
	run, _ := c.tries("", "$ mkdir a", "no one to ask", "$ touch a", "no one to ask", writing("docs/a.md", ""), "no one to ask")
	c.includes(run.Stderr, "settings.json do not run here")
	report := c.Run("doctor").Stdout
	c.includes(report, "shell(mkdir:*): not taken over", "hook PreToolUse (Bash)", "mcp docs", "statusLine", "approval_policy", "config adopt")

	before := c.Read(c.settingsFile())
	shown := c.Run("config", "adopt").Want(t, 1, "--yes").Stderr
	c.includes(shown, "shell(mkdir:*)", "~/claude/hooks/guard.sh", "tracker --token (hidden) (with API_KEY), switched off", "edit(./docs/**)",
		"shell(python3:*)  [this allows any command]", "shell(git *)  [it would also allow Bash(git push *)")
	c.excludes(shown+report, "hunter2")
	c.excludes(report, "in-a-rule")
	c.equal(c.Read(c.settingsFile()), before)

	c.OK("config", "adopt", "--yes")
	after := c.Read(c.settingsFile())
	c.includes(after, "Bearer ${DOCS_TOKEN}", `"cwd": "`+c.Dir, "mcp__docs__drop_all")
	c.excludes(after, "env-hunter2", "git *", "docs/**")
	c.tries("", "$ mkdir a", "no output", "$ mkdir forbidden", "not here", "$ touch b", "no output", "$ touch y", "denied by the rule",
		"$ git push", "no one to ask", writing("docs/a.md", ""), "Created")

	c.includes(c.OK("config", "adopt", "--yes").Stdout, "nothing to take over")
	c.equal(c.Read(c.settingsFile()), after)
	c.excludes(c.Run("doctor").Stdout, "not taken over")
}

func TestTheFirstRunOffersToAdoptOnce(t *testing.T) {
	c := newCoder(t, modelSays("Hello."))
	c.haveOtherAgents()
	term := c.Terminal("tui").See("for every project?", "shell(mkdir:*)").Answer("y").See("for this project?").Answer("n")
	term.Lose("for this project?").Say("/permissions").See("shell(mkdir:*)").Say("/exit").Wait()
	c.equal(strings.Contains(c.Read(filepath.Join(c.Config, "projects.json")), "docs/**"), false)
	c.excludes(tuiIdle(c.tui().Say("hi"), "Hello.").Raw(), "for this project?")
}
