package paint

import (
	"cmp"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
)

func classStyle(class markup.Class) Style {
	switch class {
	case markup.Keyword:
		return Magenta
	case markup.Literal, markup.Added:
		return Green
	case markup.Number:
		return Yellow
	case markup.Comment:
		return Faint
	case markup.Call:
		return Blue
	case markup.Removed:
		return Red
	case markup.Hunk:
		return Cyan
	case markup.Note:
		return Bold
	}
	return Plain
}

func tokenSpans(tokens []markup.Token) (spans []Span) {
	for _, token := range tokens {
		spans = append(spans, classStyle(token.Class).Of(token.Text))
	}
	return spans
}

// Code lays highlighted lines out.
func Code(code [][]markup.Token, width int) []Line { return markedCode(code, width, nil) }

func markedCode(code [][]markup.Token, width int, marker *Marker) (lines []Line) {
	for _, tokens := range code {
		lines = append(lines, Fold(width, marker.Mark(tokenSpans(tokens)...)...)...)
	}
	return lines
}

// Diff lays a unified diff out, with line numbers.
func Diff(diff []markup.DiffLine, width int) []Line { return MarkedDiff(diff, width, nil) }

// MarkedDiff is Diff with the matches in its code marked.
func MarkedDiff(diff []markup.DiffLine, width int, marker *Marker) (lines []Line) {
	for _, line := range diff {
		if line.Sign() == "" {
			lines = append(lines, Fold(width, classStyle(line.Change).Of(line.Tokens[0].Text))...)
			continue
		}
		style, spans := classStyle(line.Change), tokenSpans(line.Tokens)
		if line.Change != "" {
			spans = Line{style.Of(Line(spans).String())}
		}
		for i, folded := range Fold(width-7, marker.Mark(spans...)...) {
			number := "     "
			if i == 0 {
				number = fmt.Sprintf("%4d ", cmp.Or(line.New, line.Old)%10000)
			}
			lines = append(lines, append(Line{Faint.Of(number), style.Of(line.Sign() + " ")}, folded...))
		}
	}
	return lines
}
