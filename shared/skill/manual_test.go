package skill_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/shared/skill"
)

func TestManual(t *testing.T) {
	const key, policy = "disable-model-invocation", "policy:\n  allow_implicit_invocation: "
	for _, c := range []struct {
		line, codex    string
		manual, warned bool
	}{
		{line: "license: MIT"},
		{line: key + ": false"},
		{line: key + `: "No"`},
		{line: key + ": true", manual: true},
		{line: key + `: "true" # quoted`, manual: true},
		{line: "Disable_Model_Invocation: True", manual: true},
		{line: "metadata:\n  " + key + ": yes", manual: true},
		{line: key + ": false\n" + key + ": true", manual: true},
		{line: "note: a: b\n" + key + ": true", manual: true},
		{line: key + ":", manual: true, warned: true},
		{line: key + ": perhaps", manual: true, warned: true},
		{line: "  " + key + ": true", manual: true, warned: true},
		{codex: "interface:\n  display_name: A"},
		{codex: policy + "true"},
		{codex: policy + "false", manual: true},
		{codex: strings.ToUpper(policy) + "false", manual: true},
		{codex: policy + "'False'", manual: true},
		{codex: "allow_implicit_invocation: no", manual: true},
		{codex: policy, manual: true, warned: true},
		{codex: policy + "[", manual: true, warned: true},
		{codex: "policy: manual", manual: true, warned: true},
	} {
		for _, saved := range []func(string) string{strings.Clone, func(s string) string {
			return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")
		}} {
			for name, policyFile := range map[string]string{"SKILL.md": "agents/openai.yaml", "skill.md": "agents/OpenAI.yml"} {
				document := "---\nname: a\ndescription: b\n" + c.line + "\n---\n" + key + ": true\n"
				files := fstest.MapFS{name: {Data: []byte(saved(document))}}
				if c.codex != "" {
					files[policyFile] = &fstest.MapFile{Data: []byte(saved(c.codex + "\n"))}
				}
				info, err := skill.Read(files, "a")
				warned := strings.Contains(strings.Join(info.Warnings, "\n"), "only the person")
				if err != nil || info.Manual != c.manual || skill.IsManual(files) != c.manual || warned != c.warned {
					t.Errorf("%+v: manual is %t, with %q, %v", c, info.Manual, info.Warnings, err)
				}
			}
		}
	}
}
