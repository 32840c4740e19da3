package permission_test

import (
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

func TestWithoutASandboxAutoAsksBeforeCodeRuns(t *testing.T) {
	p := newPolicy(t)
	p.LacksSandbox, p.Allow = func() bool { return true }, rules(t, "shell(go test *)", "skill(pdf)")
	for call, want := range map[string]string{
		"shell make": "n???y", "shell ls $(make)": "n???y", "shell cat $FILE": "n???y", "fill_form docx": "n???y",
		"shell ls": "yyyyy", "shell go test": "nyyyy", "fill_form pdf": "nyyyy", "write a": "n?yyy", "web_fetch a.example": "n??yy",
	} {
		if got := verdicts(t, p, call); got != want {
			t.Errorf("%q: %s, want %s", call, got, want)
		}
	}
}

func TestTheSandboxIsLookedForOnlyWhenItMatters(t *testing.T) {
	p := newPolicy(t)
	p.Mode, p.Allow = permission.Auto, rules(t, "shell(make)")
	p.LacksSandbox = func() bool {
		t.Error("it was looked for")
		return false
	}
	for _, call := range []string{"read main.go", "write a", "shell ls", "shell make", "web_fetch a.example"} {
		verdictOf(p, call)
	}
}

func TestAQuestionForWantOfASandboxNamesTheWaysOut(t *testing.T) {
	policy := newPolicy(t)
	policy.Mode, policy.LacksSandbox = permission.Auto, func() bool { return true }
	asker, warning := &person{answer: ask.No}, ""
	for _, someone := range []ask.Asker{asker, ask.NoOne{}} {
		gate := &permission.Gate{Asker: someone, Warn: func(text string) { warning = text }}
		gate.Change(func(p *permission.Policy) { *p = policy })
		if gate.Permit(t.Context(), "shell", command("make")) == nil {
			t.Fatal("the command was allowed")
		}
	}
	for _, text := range []string{asker.asked[0].Text, warning} {
		namesBoth := strings.Contains(text, "agent-code doctor") && strings.Contains(text, "sandbox.kind none")
		if !namesBoth || strings.Contains(text, "--permission-mode") {
			t.Errorf("got %q", text)
		}
	}
}
