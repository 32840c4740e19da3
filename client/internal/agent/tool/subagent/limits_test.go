package subagent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/tool/subagent"
	"github.com/agent-code/agent-code/shared/skill"
)

const everyTool = "read write edit patch new_project glob shell jobs remote_shell web_fetch browser tools mcp__db__get mcp__DB2__get add_note skill"

func toolsOf(head string) []string {
	limits, _ := subagent.LimitsOf(skill.ParseDocument([]byte("---\n" + head + "\n---\n")))
	return slices.DeleteFunc(strings.Fields(everyTool), func(name string) bool { return !limits.Allows(name) })
}

func TestClaudeCodesToolNamesAreTranslated(t *testing.T) {
	for head, want := range map[string]string{
		"name: a":                            everyTool,
		"tools:":                             everyTool,
		"tools: *":                           everyTool,
		"tools: []":                          "",
		"tools: Task, Edit(docs/**)":         "",
		"tools: Read, LS, Edit":              "read edit glob tools",
		"tools: [Write, MultiEdit]":          "write edit patch tools",
		"tools: bash webfetch":               "shell jobs web_fetch tools",
		"tools: mcp__db, add_note":           "tools mcp__db__get add_note",
		"tools: mcp__DB2__*":                 "tools mcp__DB2__get",
		"tools: Read\ndisallowedTools: Read": "tools",
		"disallowed-tools: Write, Bash(rm *), WebFetch, mcp__*": "read edit glob tools add_note skill",
		"tools: Read\nskills: [api]":                            "read tools skill",
		"tools: Read\nskills: api\ndisallowedTools: Skill":      "read tools",
	} {
		if got := strings.Join(toolsOf(head), " "); got != want {
			t.Errorf("%q leaves %q", head, got)
		}
	}
}

// Whatever is disallowed, it adds no tool.
func FuzzLimitsOf(f *testing.F) {
	f.Add("Read, Bash(git *), mcp__db", "Bash [")
	f.Add("*", "mcp__*")
	f.Fuzz(func(t *testing.T, tools, disallowed string) {
		quoted := func(text string) string {
			return "'" + strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "'", "''") + "'"
		}
		head := "tools: " + quoted(tools)
		before := toolsOf(head)
		for _, name := range toolsOf(head + "\ndisallowedTools: " + quoted(disallowed)) {
			if !slices.Contains(before, name) {
				t.Errorf("disallowing %q adds %s", disallowed, name)
			}
		}
	})
}
