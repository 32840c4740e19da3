package permission_test

import (
	"slices"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
)

func TestWideAllowRulesAreToldFromNarrowOnes(t *testing.T) {
	root := newPolicy(t).Root
	for want, texts := range map[bool][]string{
		true: {
			"shell", "shell(*)", "shell(* *)", "shell(bash *)", "shell(sh -c *)", "shell(python*)", "shell(python:*)",
			"shell(/usr/bin/python3.12 *)", "shell(sudo *)", "unconfined", "unconfined(git *)", "remote_shell",
			"read(~/**)", "read($HOME)", "read(../**)", "read(~/.ssh)", "edit(/**)", "write(//)",
			"*", "web", "web(*)", "web_fetch", "host(*)", "skill", "addon(*)", "mcp", "mcp__*",
			"shell(uv run *)", "shell(go:*)", "unconfined(make *)", "read(~/.ssh/id_ed25519)",
		},
		false: {
			"shell(go test *)", "shell(git *)", "shell(python -m pytest *)", "shell(bash build.sh)", "shell(npm run *)",
			`shell(python \*)`, "unconfined(git push *)", "edit", "edit(**)", "read(~/notes)", "read(~/.ssh/config)",
			"web(*.example.com)", "host(localhost:*)", "skill(pdf)", "mcp(github)", "mcp__github__*", "fill_*",
		},
	} {
		for _, text := range texts {
			isWide := slices.ContainsFunc(rules(t, text), func(r permission.Rule) bool { return r.Breadth(root) != "" })
			if isWide != want {
				t.Errorf("%s: wide is %v", text, isWide)
			}
		}
	}
}
