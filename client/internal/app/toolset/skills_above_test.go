//go:build linux

package toolset_test

import (
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func TestTheSandboxShowsTheSkillsAboveAndNothingThatTheyLeadTo(t *testing.T) {
	m := newMachine(t)
	sandboxtest.Write(t, m.home, files{
		"project/.agents/skills/a/SKILL.md": "shown\n", "project/sub/file": "", "private/key": "hidden\n",
	})
	m.outside("cd project; git init -q; mkdir .claude; ln -s ../../private .claude/skills")
	root := filepath.Join(m.home, "project", "sub")
	const script = "echo changed > ../.agents/skills/a/SKILL.md; cat ../.agents/skills/a/SKILL.md ../.claude/skills/key"
	if got := sandboxtest.Must(t, m.runner(m.settings(), root), root, "exec 2>/dev/null; "+script+"; true"); got != "shown\n" {
		t.Errorf("a command sees %q", got)
	}
}
