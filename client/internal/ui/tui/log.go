package tui

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

// spot is a line of a row.
type spot struct{ row, line int }

type laidOut struct {
	revision int
	detail   detail
	// current is the number of the row's match that the person is at, or -1.
	current int
	lines   []paint.Line
}

// logModel shows the transcript. It lays out only the rows on the screen, and holds its place
// by row, so that neither the chat's length nor what is added below costs the reader anything.
type logModel struct {
	*canvas
	view *view.View
	// top is the first line on the screen. Unless scrolled is set, it follows the end.
	top      spot
	scrolled bool
	room     int
	// rows has the row of each line on the screen.
	rows []int

	epoch, laidWidth int
	laid             map[int]laidOut
	allOpen          bool
	toggled          map[int]bool

	finder  transcript.Finder
	query   string
	pattern *regexp.Regexp
	match   transcript.Match
}

func (m *logModel) lines(t *transcript.Transcript, index int) []paint.Line {
	const mostKept = 1000
	if m.epoch != t.Epoch || m.toggled == nil {
		m.epoch, m.laid, m.toggled = t.Epoch, nil, map[int]bool{}
		m.scrolled, m.top, m.match = false, spot{}, transcript.Match{}
	}
	if m.laid == nil || m.laidWidth != m.width || len(m.laid) > mostKept {
		m.laid, m.laidWidth = map[int]laidOut{}, m.width
	}
	if index >= len(t.Rows) {
		return nil
	}
	row, wanted, current := t.Rows[index], brief, -1
	if m.match.Total > 0 && m.match.Row == index {
		wanted, current = whole, m.match.Nth
	} else if m.allOpen != m.toggled[index] {
		wanted = open
	}
	if laid := m.laid[index]; laid.revision != row.Revision || laid.detail != wanted || laid.current != current {
		var marker *paint.Marker
		if m.pattern != nil {
			marker = &paint.Marker{Pattern: m.pattern, Current: current}
		}
		lines := rowLines(row, wanted, m.width, marker)
		if lines != nil && (index == 0 || !joins(t.Rows[index-1], row)) {
			lines = append([]paint.Line{nil}, lines...)
		}
		m.laid[index] = laidOut{row.Revision, wanted, current, lines}
	}
	return m.laid[index].lines
}

// moved returns the spot that is n lines on, or back, as far as there are any.
func (m *logModel) moved(t *transcript.Transcript, from spot, n int) spot {
	for from.line += n; from.line < 0 && from.row > 0; {
		from.row--
		from.line += len(m.lines(t, from.row))
	}
	for from.row < len(t.Rows) && from.line >= len(m.lines(t, from.row)) {
		from = spot{from.row + 1, from.line - len(m.lines(t, from.row))}
	}
	return spot{from.row, max(from.line, 0)}
}

func (m *logModel) draw(s *view.State, room int) []string {
	t := &s.Transcript
	if m.room, m.rows = room, m.rows[:0]; len(m.lines(t, 0)) == 0 && len(t.Rows) == 0 {
		return padded(m.render(greeting(s.Status, m.width)...), room)
	}
	last := m.moved(t, spot{row: len(t.Rows)}, 1-room)
	if m.scrolled = m.scrolled && cmp.Or(m.top.row-last.row, m.top.line-last.line) < 0; !m.scrolled {
		m.top = last
	}
	var shown []paint.Line
	for index, skip := m.top.row, m.top.line; index < len(t.Rows) && len(shown) < room; index, skip = index+1, 0 {
		lines := m.lines(t, index)
		for n := skip; n < len(lines) && len(shown) < room; n++ {
			shown, m.rows = append(shown, lines[n]), append(m.rows, index)
		}
	}
	return padded(m.render(shown...), room)
}

func (m *logModel) scroll(lines int) {
	m.view.Read(func(s *view.State) { m.top, m.scrolled = m.moved(&s.Transcript, m.top, lines), m.scrolled || lines < 0 })
}

func (m *logModel) earliest() { m.top, m.scrolled = spot{}, true }
func (m *logModel) latest()   { m.scrolled = false }

func (m *logModel) toggleAll() { m.allOpen, m.toggled, m.top.line = !m.allOpen, map[int]bool{}, 0 }

func (m *logModel) toggleAt(y int) {
	if y >= 0 && y < len(m.rows) {
		m.toggled[m.rows[y]], m.scrolled = !m.toggled[m.rows[y]], true
	}
}

// search goes to the latest match.
func (m *logModel) search(query string) {
	m.query, m.pattern, m.laid = query, transcript.Pattern(query), nil
	m.step(-1)
}

// step goes to the next match in that direction.
func (m *logModel) step(direction int) {
	m.view.Read(func(s *view.State) {
		t := &s.Transcript
		m.lines(t, 0) // It takes note of another chat.
		m.match = m.finder.Step(t.Rows, m.query, direction)
		if m.match.Total == 0 {
			return
		}
		line := max(0, slices.IndexFunc(m.lines(t, m.match.Row), paint.Line.HasCurrentMatch))
		m.top, m.scrolled = m.moved(t, spot{m.match.Row, line}, -m.room/3), true
	})
}

func (m *logModel) found() string {
	switch {
	case m.query == "":
		return "Find"
	case m.match.Total == 0:
		return "No match"
	}
	return fmt.Sprintf("%d of %d", m.match.Number, m.match.Total)
}
