package tui

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

// detail is how much of a long row is shown.
type detail int

const (
	brief detail = iota
	open
	whole
)

// joins reports whether no empty line parts a row from the one before it.
func joins(before, row transcript.Row) bool {
	return before.Kind == row.Kind && (row.Kind == transcript.Call || row.Kind == transcript.Notice) ||
		before.Kind == transcript.Said && row.Kind == transcript.Output || before.Kind == transcript.Output && row.Kind == transcript.Failure
}

// rowLines gives the marker the same texts, in the same order, as a transcript.Finder searches.
func rowLines(row transcript.Row, shown detail, width int, marker *paint.Marker) []paint.Line {
	margin := paint.Plain.Of("  ")
	indent := func(first paint.Span, lines []paint.Line) []paint.Line { return paint.Indent(lines, first, margin) }
	switch width -= 3; row.Kind {
	case transcript.Said:
		lines := clipped(marked(row.Text, paint.Bold, marker), []int{12, 0, 0}[shown], width, "Ctrl+O shows")
		if len(row.Images) > 0 {
			lines = append(lines, paint.Line{paint.Faint.Of("with " + transcript.Count(len(row.Images), "image"))})
		}
		return indent((paint.Accent | paint.Bold).Of("> "), lines)
	case transcript.Answer:
		return indent(margin, paint.MarkedMarkdown(row.Text, width, marker))
	case transcript.Thinking:
		text := strings.TrimSpace(row.Text)
		if shown == brief {
			return []paint.Line{{(paint.Faint | paint.Italic).Of("  Thinking: " + text[strings.LastIndex(text, "\n")+1:])}}
		}
		return indent(margin, paint.Wrap(width, marked(text, paint.Faint|paint.Italic, marker)...))
	case transcript.Call:
		return callLines(row, shown, width, marker)
	case transcript.Changes:
		return indent(margin, changeLines(row, shown, width, marker))
	case transcript.Output:
		return indent(margin, paint.Wrap(width, marked(row.Text, paint.Plain, marker)...))
	case transcript.Notice:
		return indent(paint.Yellow.Of("· "), paint.Wrap(width, marked(row.Text, paint.Faint, marker)...))
	case transcript.Failure:
		text := marked(page.Sentence(errors.New(row.Text)), paint.Red, marker)
		return indent(paint.Red.Of("✗ "), paint.Wrap(width, text...))
	}
	return nil
}

func marked(text string, style paint.Style, marker *paint.Marker) paint.Line {
	return marker.Mark(style.Of(strings.TrimRight(text, "\n")))
}

// clipped wraps the first lines of text, or all of them if most is 0.
func clipped(text paint.Line, most, width int, rest string) []paint.Line {
	lines := paint.Wrap(width, text...)
	if most == 0 || len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most:most], moreLines(rest, len(lines)-most))
}

func moreLines(where string, count int) paint.Line {
	return paint.Line{paint.Faint.Of("… " + where + " " + transcript.Count(count, "more line"))}
}

func changeLines(row transcript.Row, shown detail, width int, marker *paint.Marker) []paint.Line {
	changes, hint := row.Changes, "  Ctrl+R reviews the tasks"
	if row.Checkpoint != "" {
		hint = "  /diff " + row.Checkpoint + " reviews them"
	}
	lines := []paint.Line{{paint.Bold.Of("Changed " + transcript.Count(len(changes), "file")), paint.Faint.Of(hint)}}
	for i, change := range changes {
		if shown == brief && i == 8 {
			return append(lines, paint.Line{paint.Faint.Of(fmt.Sprintf("  and %d more", len(changes)-i))})
		}
		counts := paint.Line{paint.Green.Of(fmt.Sprintf("  +%d", change.Added)), paint.Red.Of(fmt.Sprintf(" −%d", change.Deleted))}
		if change.Binary {
			counts = nil
		}
		if change.Status != string(checkpoint.Modified) {
			counts = append(counts, paint.Faint.Of("  "+change.Status))
		}
		if change.Unrestorable {
			counts = append(counts, paint.Yellow.Of("  cannot be undone"))
		}
		path := append(paint.Line{paint.Plain.Of("  ")}, marked(change.Path, paint.Plain, marker)...)
		lines = append(lines, append(path.Fit(width-counts.Width()), counts...))
	}
	return lines
}

func greeting(status view.Status, width int) []paint.Line {
	lines := []paint.Line{nil, {(paint.Bold | paint.Accent).Of("Agent Code"), paint.Faint.Of("  " + status.Workspace)}, nil}
	lines = append(lines, paint.Wrap(width-3, paint.Plain.Of("Say what you want done. Every change to a file can be reviewed and undone."))...)
	lines = append(lines, nil)
	for _, tip := range [][2]string{{"/", "commands and skills"}, {"@", "name a file"}, {"!", "run a command; ls or git status need no !"}, {"F1", "the manual, with every key"}} {
		lines = append(lines, paint.Line{paint.Accent.Of(fmt.Sprintf("%-4s", tip[0])), paint.Faint.Of(tip[1])})
	}
	return paint.Indent(lines, paint.Plain.Of("  "), paint.Plain.Of("  "))
}
