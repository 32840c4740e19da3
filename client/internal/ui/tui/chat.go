package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

// chatModel is the chat page: the log, and below it the composer or the find bar.
type chatModel struct {
	*canvas
	view     *view.View
	screen   *screen
	log      *logModel
	composer *composer
	// finder is nil while the find bar is closed.
	finder *textinput.Model
}

func newChat(ctx context.Context, c *canvas, v *view.View, s *screen) *chatModel {
	log := &logModel{canvas: c, view: v, finder: transcript.Finder{Addresses: true}}
	return &chatModel{canvas: c, view: v, screen: s, log: log, composer: newComposer(ctx, c, v, s)}
}

// key takes the approval that is on the screen, or nil.
func (m *chatModel) key(key tea.KeyMsg, approval *dialogModel, busy bool) tea.Cmd {
	switch name := key.String(); {
	case approval != nil && m.answer(key, approval):
	case m.scroll(name):
	case m.finder != nil:
		m.find(key)
	case name == "esc" && m.composer.dismiss():
	case name == "esc" && busy:
		m.view.Stop()
	case name == "ctrl+l":
		m.screen.shown = nil
		m.view.Clear()
	case name == "f6":
		m.view.Continue()
	case name == "shift+tab":
		m.view.NextMode()
	case name == "ctrl+o":
		m.log.toggleAll()
	case name == "ctrl+f":
		m.finder = new(newField("in this chat", ""))
	case name == "ctrl+d" && m.composer.empty():
		m.view.Leave()
	case name == "ctrl+y":
		m.copyAnswer()
	default:
		if name == "enter" {
			m.log.latest()
		}
		return m.composer.key(key)
	}
	return nil
}

func (m *chatModel) typing() bool { return !m.composer.empty() || m.finder != nil }

// answer keeps someone who is typing their next message from approving a call with one of its letters.
func (m *chatModel) answer(key tea.KeyMsg, approval *dialogModel) bool {
	letter, early := key.Type == tea.KeyRunes || key.Type == tea.KeySpace, time.Now().Before(approval.heard)
	choice, held := approval.choiceFor(key.String()), approval.held
	switch approval.held = ""; {
	case key.Type == tea.KeyTab && (approval.waiting || len(approval.Fields) == 0):
		approval.waiting, approval.heard = !approval.waiting, time.Time{}
		return true
	case key.Type == tea.KeyShiftTab && len(approval.Fields) == 0:
		return false
	case approval.waiting:
		approval.waiting, approval.heard = key.Type != tea.KeyEnter || m.finder != nil, time.Now().Add(reactionTime)
		return false
	case len(approval.Fields) > 0:
	case early && !letter:
		return key.Type == tea.KeyEnter
	case letter && (early || choice < 0 || held != ""):
		approval.waiting, approval.chosen = true, 0
		m.composer.insert(held)
		return false
	case letter && approval.takesEnter(choice):
		approval.chosen, approval.held = choice, key.String()
		return true
	}
	return approval.key(key)
}

func (m *chatModel) scroll(key string) bool {
	switch free := !m.typing(); {
	case key == "pgup":
		m.log.scroll(2 - m.log.room)
	case key == "pgdown":
		m.log.scroll(m.log.room - 2)
	case key == "ctrl+home", key == "home" && free:
		m.log.earliest()
	case key == "ctrl+end", key == "end" && free:
		m.log.latest()
	default:
		return false
	}
	return true
}

func (m *chatModel) find(key tea.KeyMsg) {
	switch key.String() {
	case "esc":
		m.finder = nil
		m.log.search("")
	case "enter", "up", "ctrl+f":
		m.log.step(-1)
	case "down":
		m.log.step(1)
	default:
		before := m.finder.Value()
		if *m.finder, _ = m.finder.Update(key); m.finder.Value() != before {
			m.log.search(m.finder.Value())
		}
	}
}

// copyAnswer asks the terminal to, which works over SSH too.
func (m *chatModel) copyAnswer() {
	var answer string
	if m.view.Read(func(s *view.State) { answer = s.Transcript.LastAnswer() }); answer == "" {
		m.view.Say("There is no answer to copy yet.")
		return
	}
	m.screen.write(ansi.SetSystemClipboard(terminal.Safe(answer)))
	m.view.Say("Copied the last answer.")
}

func (m *chatModel) body(s *view.State, room int) []string {
	var pinned []paint.Line
	if room >= 10 {
		pinned = planLines(s.Transcript.Plan, min(room/4, 8), !s.Running.IsZero())
	}
	for i, request := range s.Queued {
		if text := view.Describe(request); text != "" && !s.Running.IsZero() && i < 3 && len(pinned) < room/2 {
			pinned = append(pinned, paint.Line{paint.Faint.Of("  queued: " + terminal.OneLine(text[:min(len(text), 400)]))})
		}
	}
	return append(m.log.draw(s, room-len(pinned)), m.render(pinned...)...)
}

// planLines shows an unfinished plan around its first open step, and between tasks only that step.
func planLines(steps []transcript.Step, most int, running bool) []paint.Line {
	open := slices.IndexFunc(steps, func(step transcript.Step) bool { return !step.Done })
	if open < 0 {
		return nil
	}
	lines := []paint.Line{{paint.Bold.Of("  Plan"), paint.Faint.Of(fmt.Sprintf("  step %d of %d", open+1, len(steps)))}}
	if !running {
		return []paint.Line{append(lines[0], paint.Faint.Of(": "+steps[open].Text))}
	}
	first := max(0, min(open-1, len(steps)-most))
	for _, step := range steps[first:min(len(steps), first+most)] {
		mark, style := paint.Faint.Of("  ○ "), paint.Plain
		if step.Done {
			mark, style = paint.Green.Of("  ✓ "), paint.Faint
		} else if step.Active {
			mark, style = paint.Accent.Of("  ● "), paint.Bold
		}
		lines = append(lines, paint.Line{mark, style.Of(step.Text)})
	}
	return lines
}

func (m *chatModel) foot(s *view.State) (lines []string, hints []paint.Line) {
	if m.finder != nil {
		return append(m.render(paint.Rule(paint.Line{paint.Plain.Of(m.log.found())}, m.width)), m.field(paint.Accent.Of(" Find "), m.finder)),
			m.hints(1, "Enter ↑", "earlier", "↓", "later", "Esc", "close")
	}
	var label paint.Line
	var keys []string
	if m.log.scrolled {
		keys = append(keys, map[bool]string{true: "^End", false: "End"}[m.typing()], "latest")
	}
	switch {
	case !s.Running.IsZero():
		doing, times := s.Doing(time.Now())
		label = append(working(doing), paint.Faint.Of(" "+times))
		keys = append(keys, "Esc", "stop", "Enter", "steer")
	case s.Status.Resumable:
		keys = append(keys, "F6", "continue")
	}
	switch {
	case len(m.composer.offered.found) > 0:
		keys = []string{"↑↓", "choose", "Tab", "complete", "Esc", "close"}
	case m.typing():
		keys = append(keys, "^J", "new line", "^G", "editor", "Shift+Tab", "mode", "Alt+2…9", "pages", "F1", "help")
	default:
		keys = append(keys, "Tab", "pages", "F1", "help", "Alt+J", "chats", "^O", "expand", "^T", "activity", "^R", "review", "^F", "find", "^Y", "copy", "Shift+Tab", "mode")
	}
	return append(m.render(paint.Rule(label, m.width)), m.composer.draw()...), m.hints(1, keys...)
}
