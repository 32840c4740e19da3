package bench

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// wholeSetup measures what a long-time user of other agents brings along.
func wholeSetup(r *report) {
	bare, full := newAgent(r.b, ours(), rig.Binary("agent-code")), newAgent(r.b, ours(), rig.Binary("agent-code"))
	for _, a := range []*agent{bare, full} {
		rig.Start(r.b, a.Command("git", "init", "-q")).Wait().Want(r.b, 0)
	}
	writeSetup(full.Machine)
	full.OK("config", "trust", "--yes")
	full.OK("config", "adopt", "--yes")

	costs := compare(41, full.task(0), bare.task(0))
	for _, part := range []string{"CLAUDE.local.md", "docs/guide-2.md", "rules/rule-3.md", "agent-23", "skill-19", "tracker"} {
		if !strings.Contains(string(full.model.Requests()[0].Body), part) {
			r.b.Fatal("the model was not told of " + part)
		}
	}
	r.atMost("A whole set-up from other agents: added to a prompt", "%.1f ms", costs[0].wall-costs[1].wall, 15)
}

func writeSetup(m *rig.Machine) {
	inHome := func(name string) string { return filepath.Join(m.Home, name) }
	prose := func(title string) string {
		return "# " + title + "\n" + strings.Repeat("\n- Run `make test` before **each** commit, and ask @alice about the schema.", 30) + "\n"
	}
	for _, name := range []string{inHome(".claude/CLAUDE.md"), inHome(".codex/AGENTS.md"), "AGENTS.md", "CLAUDE.local.md", "api/AGENTS.md"} {
		m.Write(name, prose(name))
	}
	m.Write("CLAUDE.md", "@AGENTS.md\n\nSee @docs/guide-0.md, @docs/guide-1.md and @docs/guide-2.md.\n")
	each := func(count int, path string, text func(name string) string) {
		for i := range count {
			name := fmt.Sprintf(path, i)
			m.Write(name, text(strings.TrimSuffix(filepath.Base(strings.TrimSuffix(name, "/SKILL.md")), ".md")))
		}
	}
	described := func(name string) string {
		return "---\nname: " + name + "\ndescription: Use it when a change needs a second look.\n---\n" + prose(name)
	}
	each(3, "docs/guide-%d.md", prose)
	each(4, ".claude/rules/rule-%d.md", prose)
	each(36, ".claude/commands/command-%d.md", described)
	each(24, inHome(".claude/agents/agent-%d.md"), described)
	each(20, ".claude/skills/skill-%d/SKILL.md", skillFile)

	var rules []string
	for i := range 50 {
		rules = append(rules, fmt.Sprintf(`"Bash(make target-%d:*)"`, i))
	}
	settings := func(rules []string, event string) string {
		return `{ // With a comment.
			"permissions": {"allow": [` + strings.Join(rules, ", ") + `], "deny": ["Read(./private/**)"]},
			"hooks": {"` + event + `": [{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "sh .claude/hooks/check.sh"}]}]},}`
	}
	m.Write(inHome(".claude/settings.json"), settings(rules, "PreToolUse"))
	m.Write(".claude/settings.json", strings.ReplaceAll(settings(rules, "PostToolUse"), "make", "just"))
	m.Write(".claude/hooks/check.sh", "exit 0\n")
	m.Write(".mcp.json", `{"mcpServers": {"tracker": {"command": "tracker"},}} // It starts on first use.`)
}
