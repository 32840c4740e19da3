//go:build system && linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSystemHooksRunInTheContainer(t *testing.T) {
	c := newContained(t)
	own := filepath.Join(c.Home, ".claude", "hooks", "guard.sh")
	c.script755(own, "grep -q forbidden && echo not here >&2 && exit 2; exit 0")
	c.OK("config", "set", "hooks", strings.TrimPrefix(hookOn("PreToolUse", "Bash", own), `"hooks": `))
	c.Write(".claude/settings.json", "{"+hookOn("PostToolUse", "Write", `"$CLAUDE_PROJECT_DIR"/after.sh`)+"}")
	c.script755("after.sh", "cat >seen")
	c.tries("--permission-mode auto --trust-project",
		`shell {"command":"sleep 600","background":true}`, "Started job 1", "$ touch forbidden", "not here",
		writing("a.txt", ""), "Created", `jobs {"action":"list"}`, "running")
	c.includes(c.Read("seen"), `"file_path":"/workspace/a.txt"`)
}
