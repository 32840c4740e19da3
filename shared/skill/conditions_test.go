package skill_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/shared/skill"
)

func folderWith(document string) fstest.MapFS {
	return fstest.MapFS{"SKILL.md": {Data: []byte(document)}}
}

func TestConditions(t *testing.T) {
	const all = "{false false {[darwin windows] [gh jq] [a b] [KEY] [x.y]}}"
	const block = `{"os":["darwin","win32"],"requires":{"bins":["gh","jq"],"anyBins":["a","b"],"env":["KEY"],"config":["x.y"]}}`
	for head, want := range map[string]string{
		`metadata: {"openclaw":` + block + `}`:                                      all,
		`metadata: '{"openclaw":` + block + `}'`:                                    all,
		"description: Use: often\nmetadata: {\"clawdbot\":" + block + "}":           all,
		"metadata:\n  {\n    \"openclaw\":\n      " + block + ",\n  }":              all,
		"metadata:\n  openclaw:\n    os: macOS\n    requires:\n      bins: gh":      "{false false {[darwin] [gh] [] [] []}}",
		`metadata: {openclaw: {always: true, os: [linux], requires: {bins: [gh]}}}`: "{false false {[linux] [] [] [] []}}",
		`metadata: {clawdbot: {os: [darwin]}, openclaw: {emoji: x}}`:                "{false false {[] [] [] [] []}}",
		"user-invocable: false":                                                     "{false true {[] [] [] [] []}}",
		`User_Invocable: "No"`:                                                      "{false true {[] [] [] [] []}}",
		"user-invocable: true":                                                      "{false false {[] [] [] [] []}}",
	} {
		clean := "---\n" + head + "\n---\nBody.\n"
		for _, document := range []string{clean, "\ufeff\r\n" + strings.ReplaceAll(clean, "\n", "\r\n")} {
			if got := fmt.Sprint(skill.ReadConditions(folderWith(document))); got != want {
				t.Errorf("%q gives %s", document, got)
			}
		}
	}
}

func TestAListIsReadHoweverItIsWritten(t *testing.T) {
	for _, head := range []string{
		"tools: Read, Bash(git add *, x), Grep", "Tools: Read Bash(git add *, x) Grep", `tools: [Read, "Bash(git add *, x)", Grep]`,
		"tools:\n- Read\n- Bash(git add *, x)\n- Grep", "description: Use: often\ntools: Read,Bash(git add *, x),Grep,",
		"tools:\n\t- Read\n\t- Bash(git add *, x)\n\t- Grep",
		"description: Use: often\n\n# Only these.\ntools: Read, Bash(git add *, x), Grep",
	} {
		got := skill.ParseDocument([]byte("---\n" + head + "\n---\n")).List("tools")
		if !reflect.DeepEqual(got, []string{"Read", "Bash(git add *, x)", "Grep"}) {
			t.Errorf("%q gives %q", head, got)
		}
	}
}

// No item of a list is empty or has a line break, and a file's line ends change no list and no need.
func FuzzParseDocument(f *testing.F) {
	f.Add("---\ntools: [a, 'b(c, d)']\nmetadata: {openclaw: {os: [linux]}}\n---\nBody")
	f.Add("---\ntools: &a [*a]\nuser-invocable: no\nbad: a: b\n")
	f.Fuzz(func(t *testing.T, text string) {
		items := skill.ParseDocument([]byte(text)).List("tools")
		for _, item := range items {
			if item == "" || strings.ContainsAny(item, "\r\n") {
				t.Errorf("it lists %q", item)
			}
		}
		if text != strings.ToValidUTF8(text, "") || strings.Contains(text, "\r") {
			return
		}
		saved := strings.ReplaceAll(text, "\n", "\r\n")
		if again := skill.ParseDocument([]byte(saved)).List("tools"); !reflect.DeepEqual(again, items) {
			t.Errorf("with CRLF it lists %q, not %q", again, items)
		}
		if a, b := skill.ReadConditions(folderWith(text)), skill.ReadConditions(folderWith(saved)); !reflect.DeepEqual(a, b) {
			t.Errorf("with CRLF its conditions are %v, not %v", b, a)
		}
	})
}
