package paint

import (
	"regexp"
	"slices"
)

// The styles of a match, and of the one that the person is at.
const (
	Match        = Reverse
	CurrentMatch = Reverse | Bold | Yellow
)

// Marker marks matches in text that has yet to be wrapped, so that it finds those across two lines
// too. It counts them in the order in which it is given the text. A nil Marker marks nothing.
type Marker struct {
	Pattern *regexp.Regexp
	// Current is how many matches are yet to come before the current one. It is negative if none is that.
	Current int
}

// Mark returns the spans with their matches marked.
func (m *Marker) Mark(spans ...Span) Line {
	if m == nil {
		return spans
	}
	var marked Line
	rest, at := Line(spans), 0
	for _, match := range m.Pattern.FindAllStringIndex(rest.String(), -1) {
		style := Match
		if m.Current == 0 {
			style = CurrentMatch
		}
		m.Current--
		var before, matched Line
		before, rest = rest.split(match[0] - at)
		matched, rest = rest.split(match[1] - match[0])
		marked = append(append(marked, before...), Span{style, matched.String()})
		at = match[1]
	}
	return append(marked, rest...)
}

// Uncounted returns a Marker for text that repeats what is counted elsewhere.
func (m *Marker) Uncounted() *Marker {
	if m == nil {
		return nil
	}
	return &Marker{Pattern: m.Pattern, Current: -1}
}

// HasCurrentMatch reports whether any of that is on the line.
func (l Line) HasCurrentMatch() bool {
	return slices.ContainsFunc(l, func(span Span) bool { return span.Style == CurrentMatch })
}

// split parts a line after so many bytes.
func (l Line) split(size int) (head, rest Line) {
	for i, span := range l {
		if size < len(span.Text) {
			head = append(l[:i:i], Span{span.Style, span.Text[:size]})
			return head, append(Line{{span.Style, span.Text[size:]}}, l[i+1:]...)
		}
		size -= len(span.Text)
	}
	return l, nil
}
