package permission_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

type person struct {
	answer ask.Answer
	asked  []ask.Question
}

func (p *person) Ask(_ context.Context, q ask.Question) (ask.Answer, error) {
	p.asked = append(p.asked, q)
	return p.answer, nil
}

func command(line string) tool.Action {
	return tool.Action{Title: "short", Needs: []tool.Need{{Access: tool.Shell, Target: line}}}
}

func TestHowLongAnAnswerHolds(t *testing.T) {
	policy := newPolicy(t)
	// The same call is made twice in one chat and once in the next.
	for answer, questions := range map[ask.Answer]int{ask.No: 3, ask.Yes: 3, ask.Chat: 2, ask.Always: 1} {
		asker := &person{answer: answer}
		var saved []string
		gate := &permission.Gate{Asker: asker, Remember: func(_ context.Context, rules []string) error {
			saved = append(saved, rules...)
			return nil
		}}
		gate.Change(func(p *permission.Policy) { *p = policy })
		for call := range 3 {
			if call == 2 {
				gate.NewChat()
			}
			if err := gate.Permit(t.Context(), "shell", command("ls && make all")); (err != nil) != (answer == ask.No) {
				t.Errorf("%s: call %d gave %v", answer, call, err)
			}
		}
		if len(asker.asked) != questions || asker.asked[0].Detail != "ls && make all" {
			t.Errorf("%s: asked %+v, want %d questions about the whole line", answer, asker.asked, questions)
		}
		if slices.Equal(saved, []string{"shell(make all *)"}) != (answer == ask.Always) {
			t.Errorf("%s: saved %q", answer, saved)
		}
	}
}

func TestWithNoOneToAskTheFlagsAreNamed(t *testing.T) {
	policy := newPolicy(t)
	for line, flags := range map[string]string{
		`git commit -m "it's"`: `--allow 'shell(git commit *)' or --permission-mode auto`,
		`rm "it's"`:            `--allow 'shell(rm it'\''s)' or --permission-mode auto`,
		"echo x > a":           "--permission-mode accept-edits",
		"cat .env":             "--allow 'shell(cat .env)' or --permission-mode bypass",
	} {
		var warning string
		gate := &permission.Gate{Asker: ask.NoOne{}, Warn: func(text string) { warning = text }}
		gate.Change(func(p *permission.Policy) { *p = policy })
		if err := gate.Permit(t.Context(), "shell", command(line)); err == nil || !strings.Contains(warning, flags) {
			t.Errorf("%s: error %v, warning %q, want it to name %s", line, err, warning, flags)
		}
	}
}

func TestOnlyWhatChangesNothingIsHarmless(t *testing.T) {
	policy := newPolicy(t)
	policy.Mode = permission.Bypass
	gate := &permission.Gate{}
	gate.Change(func(p *permission.Policy) { *p = policy })
	for line, want := range map[string]bool{"ls": true, "make": false, "ls > a": false, "echo 'never closed": false} {
		if got := gate.Harmless("shell", command(line)); got != want {
			t.Errorf("%s: harmless is %v", line, got)
		}
	}
}
