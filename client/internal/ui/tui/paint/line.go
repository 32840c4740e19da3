// Package paint lays text out in a terminal's cells.
//
// Text and style are kept apart until a line is rendered, and rendering makes all text safe.
// So no escape code in any input can reach the terminal. Only the terminal's own sixteen
// colours are used, and those suit its background, whichever it is.
package paint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-code/agent-code/client/internal/ui/terminal"
)

// Style is a set of attributes, with at most one colour.
type Style uint16

// The attributes, and then the colours.
const (
	Bold Style = 1 << iota
	Faint
	Italic
	Underline
	Reverse
	Strike

	Red     Style = 31 << 8
	Green   Style = 32 << 8
	Yellow  Style = 33 << 8
	Blue    Style = 34 << 8
	Magenta Style = 35 << 8
	Cyan    Style = 36 << 8
	colours Style = 0xff << 8

	Plain  Style = 0
	Accent       = Cyan
)

// With adds attributes, or changes the colour.
func (s Style) With(other Style) Style {
	if other&colours != 0 {
		s &^= colours
	}
	return s | other
}

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of makes a span whose width is that of what will be shown.
func (s Style) Of(text string) Span {
	return Span{s, strings.ReplaceAll(terminal.Safe(text), "\t", "    ")}
}

// Line is spans side by side.
type Line []Span

// Width counts cells.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += ansi.StringWidth(span.Text)
	}
	return width
}

func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Fit cuts a line down to width.
func (l Line) Fit(width int) Line {
	if l.Width() <= width {
		return l
	}
	var cut Line
	for _, span := range l {
		size := ansi.StringWidth(span.Text)
		if size >= width {
			return append(cut, Span{span.Style, ansi.Truncate(span.Text+"  ", max(width, 0), "…")})
		}
		cut, width = append(cut, span), width-size
	}
	return cut
}

// Spread puts left and right at the two ends of a line. Left gives way.
func Spread(left, right Line, width int) Line {
	right = right.Fit(width * 2 / 3)
	left = left.Fit(width - right.Width() - min(len(right), 2))
	return slices.Concat(left, Line{Plain.Of(strings.Repeat(" ", max(0, width-left.Width()-right.Width())))}, right)
}

// Rule is a line across the screen, with a label near its start.
func Rule(label Line, width int) Line {
	if len(label) > 0 {
		label = slices.Concat(Line{Faint.Of("── ")}, label.Fit(width-6), Line{Plain.Of(" ")})
	}
	return append(label, Faint.Of(strings.Repeat("─", max(0, width-label.Width()))))
}

// Render returns the line with its escape codes. Without colour, the attributes stay.
func (l Line) Render(colour bool) string {
	var out strings.Builder
	for _, span := range l {
		text := strings.ReplaceAll(terminal.Safe(span.Text), "\n", " ")
		var codes []string
		for bit, code := range []string{"1", "2", "3", "4", "7", "9"} {
			if span.Style&(1<<bit) != 0 {
				codes = append(codes, code)
			}
		}
		if colour && span.Style&colours != 0 {
			codes = append(codes, strconv.Itoa(int(span.Style>>8)))
		}
		if codes != nil && text != "" {
			text = "\x1b[" + strings.Join(codes, ";") + "m" + text + "\x1b[m"
		}
		out.WriteString(text)
	}
	return out.String()
}

// Indent puts first before the first line, and rest before each other.
func Indent(lines []Line, first, rest Span) []Line {
	indented := make([]Line, len(lines))
	for i, line := range lines {
		indented[i], first = append(Line{first}, line...), rest
	}
	return indented
}
