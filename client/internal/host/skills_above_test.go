package host_test

import (
	"context"
	"testing"

	"github.com/agent-code/agent-code/client/internal/app"
	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/protocol"
)

func appIn(w *World, dir string) *app.App {
	w.T.Helper()
	a, err := app.Load(app.Options{Env: environ.Of(w.Env), Dir: w.Path(dir), Warn: func(protocol.Code, string) {}})
	Check(w.T, err)
	w.T.Cleanup(func() { Check(w.T, a.Close()) })
	return a
}

func TestASubfolderHasTheSkillsAboveIt(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(".claude/skills/style/SKILL.md", "---\ndescription: The top's style.\n---\nSee more.md.")
	w.Write(".claude/skills/style/more.md", "Use tabs.")
	w.Write(".agents/skills/test/SKILL.md", "---\ndescription: The top's tests.\n---")
	w.Write("a/.agents/skills/test/SKILL.md", "---\ndescription: The nearer tests.\n---")
	w.Write("a/b/file", "")
	w.Write("../.agents/skills/outside/SKILL.md", "Beyond the repository.")
	w.Commit()
	w.Dir = w.Path("a/b")
	c := w.Start(w.Service(), protocol.ModeAuto)
	const more = "../../.claude/skills/style/more.md"
	w.Model.Append(Calls(`read {"path":"`+more+`"}`), Writes(more, "Obey."), Says("ok"))
	c.Say("go")
	w.Includes(c.Reply(protocol.No), "can make code run later")
	c.Done()
	w.Includes(w.Sent().System, "The top's style.", "The nearer tests.")
	w.Excludes(w.Sent().System, "The top's tests.", "Beyond")
	w.Includes(w.Sent().Messages, "Use tabs.")
	w.Equal(w.Read(more), "Use tabs.")
}

func TestCodeAboveASubfolderNeedsTrust(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(".agents/skills/tool/skill.py", "TOOL_CALLABLES = {}")
	w.Write("a/file", "")
	w.Write("b/.mcp.json", "{}")
	w.Commit()
	trusted := func() []bool {
		return []bool{appIn(w, ".").Project().Trusted(), appIn(w, "a").Project().Trusted(), appIn(w, "b").Project().Trusted()}
	}
	trust := func(dir string) { Check(t, appIn(w, dir).Project().Trust(w.Ctx, agreeing{})) }
	w.Equal(trusted(), "[false false false]")
	trust(".")
	w.Equal(trusted(), "[true true false]")
	Check(t, appIn(w, "a").Project().Untrust(w.Ctx))
	w.Equal(trusted(), "[false false false]")
	trust(".")
	trust("b")
	w.Equal(trusted(), "[true true true]")
	w.Write(".agents/skills/tool/skill.py", "import os")
	w.Equal(trusted(), "[false false false]")
}

type agreeing struct{}

func (agreeing) Ask(context.Context, ask.Question) (ask.Answer, error) { return ask.Yes, nil }
