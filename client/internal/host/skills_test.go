package host_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/shared/protocol"
)

func writeSkill(w *World, name, head, body string) {
	w.Write(".claude/skills/"+name+"/SKILL.md", fmt.Sprintf("---\ndescription: About %s.\n%s\n---\n%s", name, head, body))
}

func TestASkillIsFilledInAndGrantsNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls("$ touch ran"), Says("ok"))
	writeSkill(w, "fix", "allowed-tools: Bash", "Fix $0 with {baseDir}/run. !`touch ran`")
	c := w.Start(w.Service(), protocol.ModeAsk)
	c.Command("fix", `"issue 7" now`)
	c.Reply(protocol.No)
	c.Done()
	w.Includes(w.Sent().Messages[0].Text, "Fix issue 7 with "+w.Path(".claude/skills/fix")+"/run.", "None has been run")
	w.Equal(w.Read("ran"), "missing")
}

func TestWhoASkillIsOfferedTo(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls(`skill {"name":"unmet"}`, `skill {"query":"about"}`, `skill {"name":"inner"}`))
	w.Env = append(w.Env, "PRESENT=1")
	writeSkill(w, "met", `metadata: {openclaw: {requires: {bins: [sh], anyBins: [no-such, sh], env: [PRESENT], config: [a]}}}`, "")
	writeSkill(w, "unmet", `metadata: {openclaw: {requires: {bins: [sh, no-such], env: [ABSENT]}}}`, "Unmet body.")
	writeSkill(w, "foreign", `metadata: {openclaw: {os: [plan9]}}`, "")
	writeSkill(w, "inner", "user-invocable: false", "Inner body.")
	c := w.Start(w.Service(), "")
	const lack = "it needs no-such on the PATH, and ABSENT in the environment"
	sent := typeIn(w, c, "go")
	w.Includes(sent.System, "About met.", "About inner.")
	w.Includes(sent.Messages, lack, "Inner body.")
	w.Excludes(string(sent.Body), "About unmet", "Unmet body", "foreign")

	w.Includes(c.First.Commands, "{unmet ")
	w.Excludes(c.First.Commands, "{inner ")
	c.Command("inner", "")
	w.Includes(c.Result().Err(), "user-invocable: false")
	c.Command("skills", "")
	w.Includes(c.Done().Text, lack, "it is for plan9", "for the agent only")
	w.Includes(typeIn(w, c, "/unmet").Last().Text, lack, "Unmet body.")
}

func TestLoadedSkillsOutlastCompaction(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls(`skill {"name":"loaded"}`, `skill {"name":"loaded"}`))
	writeSkill(w, "loaded", "", "Loaded body.")
	writeSkill(w, "typed", "", "Typed body.")
	writeSkill(w, "unused", "", "Unused body.")
	c := w.Start(w.Service(), "")
	typeIn(w, c, "/typed one")
	for i := range 2 {
		summarised := typeIn(w, c, "/compact")
		w.Equal(strings.Contains(summarised.Last().Text, "Loaded body."), i == 0)
		first := typeIn(w, c, "go on").Messages[0].Text
		w.Equal([]int{strings.Count(first, "Loaded body."), strings.Count(first, "Typed body."), strings.Count(first, "Unused")}, "[1 1 0]")
	}
}

func TestWhatOutlastsCompactionIsBounded(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure(map[string]any{"context_window": 80_000})
	for _, name := range []string{"first", "second", "third"} {
		writeSkill(w, name, "", "Start of "+name+". "+strings.Repeat("word ", 8000)+"End.")
	}
	c := w.Start(w.Service(), "")
	for _, line := range []string{"/first", "/second", "/third", "/compact"} {
		typeIn(w, c, line)
	}
	first := typeIn(w, c, "go on").Messages[0].Text
	w.Includes(first, "Start of third.", "Start of second.", "The rest is left out", "need them: the skill first")
	w.Excludes(first, "Start of first.", "End.")
	if size := len(first); size < 31_000 || size > 33_000 {
		t.Errorf("a tenth of the window is 32,000 bytes, and the summary has %d", size)
	}
}
