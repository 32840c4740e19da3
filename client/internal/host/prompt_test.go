package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/shared/protocol"
)

// typeIn runs the lines, and returns the request that the last of them led to.
func typeIn(w *World, c *Chat, lines ...string) modeltest.Request {
	w.T.Helper()
	w.Model.Append(Says("ok"))
	for _, typed := range lines {
		request := protocol.Request{Kind: protocol.Message, Text: typed}
		if command, is := strings.CutPrefix(typed, "/"); is {
			request.Kind = protocol.SlashCommand
			request.Name, request.Text, _ = strings.Cut(command, " ")
		}
		c.Send(request)
		c.Done()
	}
	return w.Sent()
}

func TestTheModelIsToldOfPlanModeWithoutAChangedPrompt(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	c := w.Start(w.Service(), "")
	on, off, after := typeIn(w, c, "/mode auto", "/plan", "one"), typeIn(w, c, "/plan", "two"), typeIn(w, c, "three")
	w.Includes(on.Last().Text, "Plan mode is on")
	w.Includes(off.Last().Text, "Plan mode is off")
	w.Equal([]any{after.Last().Text, on.System == after.System}, "[three true]")
	typeIn(w, c, "/plan one task")
	w.Equal(c.Summary().Mode, protocol.ModeAuto)
}

func TestInstructions(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(filepath.Join(w.Paths.Config, "AGENTS.md"), "Be terse.")
	w.Write("agents.MD", "\ufeffUse tabs.\r\nRun make.\r\n")
	w.Write("CLAUDE.md", "Use tabs.\rRun make.")
	c := w.Start(w.Service(), "")
	system := typeIn(w, c, "one").System
	w.Equal([]any{strings.Count(system, "Use tabs.\nRun make."), c.Texts(protocol.Noticed)}, "[1 ]")
	w.Includes(system, "the person (~/.config/agent-code/AGENTS.md):\nBe terse.")

	w.Write("CLAUDE.md", "Use spaces.")
	w.Equal(typeIn(w, c, "two").System, system)
	w.Includes(typeIn(w, c, "/reload", "three").System, "Use spaces.")
	for text, want := range map[string]string{"caf\xe9": "UTF-8", strings.Repeat("long ", 1<<20): "first 32 KiB"} {
		w.Write("CLAUDE.md", text)
		w.Equal(len(typeIn(w, c, "/reload", "again").System) < 40<<10, true)
		w.Includes(c.Texts(protocol.Noticed), want)
	}
}

func TestInstructionsCannotLinkToASecret(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	for link, target := range map[string]string{"AGENTS.md": w.Path("../diary"), "CLAUDE.md": ".env"} {
		w.Write(target, "hunter2")
		Check(t, os.Symlink(target, w.Path(link)))
	}
	c := w.Start(w.Service(), "")
	w.Excludes(typeIn(w, c, "hi").System, "hunter2")
	w.Equal(strings.Count(c.Texts(protocol.Noticed), "is left out"), 2)
}
