package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/markup"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

// reactionTime is how soon after a question appears a key was meant for something else.
const reactionTime = 300 * time.Millisecond

// dialogModel is a question at the foot of the screen.
type dialogModel struct {
	*canvas
	page.Dialog
	view   *view.View
	fields []textinput.Model
	// chosen is a field, or one of the choices that are listed.
	chosen int
	// top is the first line of the detail on the screen, and hidden how many do not fit.
	top, hidden, room int
	detail            []paint.Line
	detailWidth       int
	// waiting says that the keys go to the composer for now.
	waiting bool
	// heard is when keys start to count as answers, and held a letter that waits for Enter.
	heard time.Time
	held  string
	// closed says that the person has answered or dismissed it here.
	closed bool
}

func newDialog(c *canvas, v *view.View, dialog page.Dialog) *dialogModel {
	m := &dialogModel{canvas: c, Dialog: dialog, view: v, heard: time.Now().Add(reactionTime)}
	for _, field := range dialog.Fields {
		input := newField(field.Hint, field.Value)
		if field.Secret {
			input.EchoMode, input.EchoCharacter = textinput.EchoPassword, '•'
		}
		m.fields = append(m.fields, input)
	}
	if dialog.Filter {
		m.fields = []textinput.Model{newField("type to filter", "")}
	}
	m.chosen = max(0, slices.IndexFunc(dialog.Choices, func(c page.Choice) bool { return c.Value == dialog.Current }))
	return m
}

func (m *dialogModel) listed() []page.Choice {
	if !m.Filter {
		return m.Choices
	}
	return m.Narrowed(m.fields[0].Value())
}

func (m *dialogModel) choiceFor(key string) int {
	return slices.IndexFunc(m.Choices, func(c page.Choice) bool { return c.Key == key })
}

// takesEnter reports whether a choice's letter alone is no answer: many a message starts with "a", "c"
// or "e", and one that follows an offer with "y" or "n" too.
func (m *dialogModel) takesEnter(choice int) bool {
	return m.Offer || slices.Contains([]ask.Answer{ask.Chat, ask.Always, page.Instead}, ask.Answer(m.Choices[choice].Value))
}

// interrupts reports whether a key belongs to a message that was being typed when the question
// came, such as whether to trust the folder, or is one Enter too many for the form before it.
// No key answers until the typing has paused.
func (m *dialogModel) interrupts(key tea.KeyMsg) bool {
	letter := key.Type == tea.KeyRunes || key.Type == tea.KeySpace
	if m.fields != nil || !letter && key.Type != tea.KeyEnter {
		return false
	}
	if letter && m.choiceFor(key.String()) < 0 {
		m.heard = time.Now().Add(3 * reactionTime)
	}
	return time.Now().Before(m.heard)
}

// key reports whether the key meant anything here.
func (m *dialogModel) key(key tea.KeyMsg) bool {
	listed := m.listed()
	count := max(len(listed), len(m.Fields), 1)
	switch name := key.String(); {
	case name == "esc" || name == "ctrl+c":
		m.closed = true
		m.view.Dismiss(m.ID)
	case (name == "pgup" || name == "pgdown") && m.hidden > 0:
		m.top += map[string]int{"pgup": -1, "pgdown": 1}[name] * max(1, m.room-1)
	case (name == "pgup" || name == "pgdown") && m.Filter:
		m.chosen = max(0, min(count-1, m.chosen+map[string]int{"pgup": -10, "pgdown": 10}[name]))
	case (name == "up" || name == "down") && m.hidden > 0 && m.fields == nil:
		m.top += map[string]int{"up": -1, "down": 1}[name]
	case (name == "up" || name == "down") && len(m.Suggestions) > 0:
		m.suggest(name == "down")
	case name == "up" || name == "shift+tab" || name == "left" && m.fields == nil:
		m.chosen = (m.chosen + count - 1) % count
	case name == "down" || name == "tab" || name == "right" && m.fields == nil, name == "enter" && m.chosen < len(m.Fields)-1:
		m.chosen = (m.chosen + 1) % count
	case name == "enter" && m.Filter && len(listed) == 0:
	case name == "enter":
		m.reply(listed)
	case m.Filter:
		m.fields[0], _ = m.fields[0].Update(key)
		m.chosen = 0
	case m.fields != nil:
		m.fields[m.chosen].Focus()
		if key.Paste {
			key.Runes = []rune(strings.TrimRight(string(key.Runes), "\r\n"))
		}
		m.fields[m.chosen], _ = m.fields[m.chosen].Update(key)
	case m.choiceFor(name) >= 0:
		m.chosen = m.choiceFor(name)
		m.reply(listed)
	default:
		return false
	}
	return true
}

// suggest puts the next suggestion into the field, or the one before.
func (m *dialogModel) suggest(next bool) {
	at := slices.Index(m.Suggestions, ask.Answer(m.fields[0].Value()))
	if next {
		at++
	} else {
		at = max(at, 0) + len(m.Suggestions) - 1
	}
	m.fields[0].SetValue(string(m.Suggestions[at%len(m.Suggestions)]))
	m.fields[0].CursorEnd()
}

func (m *dialogModel) reply(listed []page.Choice) {
	var reply page.Reply
	if len(listed) > 0 {
		reply.Choice = listed[m.chosen].Value
	}
	for i := range m.Fields {
		reply.Values = append(reply.Values, m.fields[i].Value())
	}
	m.closed = m.Accepts(reply)
	m.view.Answer(m.ID, reply)
}

// unsentWords is what had been typed to go with a no, when another client answered first.
func (m *dialogModel) unsentWords() string {
	if m.closed || !m.Approval || len(m.Fields) == 0 || m.Fields[0].Secret {
		return ""
	}
	return m.fields[0].Value()
}

func (m *dialogModel) draw(room int) []string {
	margin := paint.Plain.Of(" ")
	style := map[bool]paint.Style{true: paint.Yellow, false: paint.Accent}[m.Approval] | paint.Bold
	title := paint.Wrap(m.width-2, style.Of(m.Title))
	head := m.render(append([]paint.Line{paint.Rule(nil, m.width)}, paint.Indent(title[:min(len(title), max(1, room/3))], margin, margin)...)...)
	if m.detailWidth != m.width {
		m.detailWidth, m.detail = m.width, m.detailLines(m.width-2)
	}
	inputs := m.inputs(room - len(head) - min(len(m.detail), room/3) - 1)
	m.room = max(1, room-len(head)-len(inputs))
	if m.hidden = max(0, len(m.detail)-m.room); m.hidden > 0 {
		m.room, m.hidden = m.room-1, m.hidden+1
	}
	m.top = max(0, min(m.top, m.hidden))
	detail := paint.Indent(m.detail[m.top:min(len(m.detail), m.top+m.room)], margin, margin)
	if m.hidden > 0 {
		detail = append(detail, paint.Line{paint.Yellow.Of(fmt.Sprintf(" Lines %d to %d of %d; PgUp and PgDn show the rest", m.top+1, m.top+m.room, len(m.detail)))})
	}
	return slices.Concat(head, m.render(detail...), inputs)
}

// detailLines is the part that scrolls if the screen is too small for it.
func (m *dialogModel) detailLines(width int) (lines []paint.Line) {
	switch {
	case markup.IsDiff(m.Detail):
		lines = paint.Diff(markup.Diff(m.Detail, true), width)
	case m.Detail != "":
		lines = paint.Wrap(width, paint.Plain.Of(m.Detail))
	}
	if len(m.Suggestions) > 0 {
		lines = append(lines, nil)
		lines = append(lines, paint.Wrap(width, paint.Plain.Of(ask.ListSuggestions(m.Suggestions)))...)
	}
	return lines
}

func (m *dialogModel) inputs(room int) []string {
	lines := []string{""}
	if m.Filter {
		return slices.Concat(lines, []string{m.field(paint.Accent.Of(" > "), &m.fields[0])}, m.list(max(1, min(room-1, len(m.Choices)+1, 18))))
	}
	margin := paint.Plain.Of(" ")
	if m.Note != "" {
		lines = append(lines, m.render(paint.Indent(paint.Wrap(m.width-2, paint.Plain.Of(m.Note)), margin, margin)...)...)
	}
	labels := 0
	for _, field := range m.Fields {
		labels = max(labels, len(field.Label))
	}
	for i, field := range m.Fields {
		style := paint.Faint
		if m.fields[i].Blur(); i == m.chosen {
			style = paint.Bold
			m.fields[i].Focus()
		}
		lines = append(lines, m.field(style.Of(fmt.Sprintf(" %-*s > ", labels, field.Label)), &m.fields[i]))
	}
	var buttons []paint.Span
	for i, choice := range m.Choices {
		style := map[bool]paint.Style{true: paint.Reverse}[i == m.chosen && !m.waiting]
		buttons = append(buttons, (style | paint.Accent | paint.Bold).Of(" "+choice.Key), style.Of(" "+choice.Label+" "), paint.Plain.Of(" "))
	}
	if buttons != nil {
		lines = append(lines, m.render(paint.Indent(paint.Fold(m.width-1, buttons...), margin, margin)...)...)
	}
	return lines
}

func (m *dialogModel) list(room int) []string {
	listed := m.listed()
	var lines []paint.Line
	first := max(0, min(m.chosen-room/2, len(listed)-room))
	column := 24
	for _, choice := range m.Choices {
		column = max(column, min(ansi.StringWidth(choice.Label), m.width/2))
	}
	for i := first; i < len(listed) && len(lines) < room; i++ {
		style := map[bool]paint.Style{true: paint.Reverse | paint.Accent}[i == m.chosen]
		label := listed[i].Label + strings.Repeat(" ", max(0, column-ansi.StringWidth(listed[i].Label)))
		lines = append(lines, paint.Line{paint.Plain.Of("  "), style.Of(" " + label + " "), paint.Faint.Of(" " + listed[i].Note)})
	}
	if more := len(listed) - first - len(lines); more > 0 && room > 2 {
		lines[room-1] = paint.Line{paint.Faint.Of(fmt.Sprintf("   and %d more", more+1))}
	}
	if lines == nil {
		lines = []paint.Line{{paint.Faint.Of(map[bool]string{true: "   Type its name.", false: "   Nothing matches."}[m.Free])}}
	}
	return padded(m.render(lines...), room)
}

func (m *dialogModel) keys() []paint.Line {
	switch {
	case m.Offer:
		return m.hints(1, "←→", "choose", "Enter", "answer", "Esc", "close")
	case len(m.Suggestions) > 0:
		return m.hints(1, "↑↓", "choose", "Enter", "answer", "Esc", "stop the task")
	case m.IsInquiry():
		return m.hints(1, "Enter", "answer", "Esc", "stop the task")
	case m.Approval && m.fields == nil:
		return m.hints(1, "←→", "choose", "Enter", "answer", "Esc", "stop the task", "Shift+Tab", "mode")
	case m.Approval:
		return m.hints(1, "Enter", "answer", "Esc", "cancel")
	case m.Filter:
		return m.hints(1, "↑↓", "choose", "Enter", "take", "Esc", "cancel")
	case len(m.Fields) > 0:
		return m.hints(1, "Enter", map[bool]string{true: "next", false: "confirm"}[m.chosen < len(m.Fields)-1], "Esc", "cancel")
	case len(m.Choices) > 0:
		return m.hints(1, "←→", "choose", "Enter", "answer", "Esc", "cancel")
	}
	return m.hints(1, "Enter", "close")
}
