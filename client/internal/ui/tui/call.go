package tui

import (
	"slices"

	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
)

// tailLines is how much of a running command's output is shown without expanding it.
const tailLines = 6

func callLines(row transcript.Row, shown detail, width int, marker *paint.Marker) []paint.Line {
	head := callHead(row, width, marker)
	bar := paint.Faint.Of("    │ ")
	width -= 4

	var body []paint.Line
	if shown != brief {
		most := []int{0, 30, 0}[shown]
		body = clipped(marked(row.Input(), paint.Faint, marker), most, width, "Ctrl+T has")
		if row.Text != "" {
			body = append(body, clipped(marked(row.Text, paint.Plain, marker), most, width, "Ctrl+T has")...)
		}
	}
	if row.Tail != "" {
		tail := paint.Fold(width, marked(row.Tail, paint.Faint, marker)...)
		if shown == brief {
			tail = tail[max(0, len(tail)-tailLines):]
		}
		body = append(body, tail...)
	}
	body = append(body, diffLines(row.Diff(), shown, width, marker)...)
	return append([]paint.Line{head}, paint.Indent(body, bar, bar)...)
}

func callHead(row transcript.Row, width int, marker *paint.Marker) paint.Line {
	mark := map[transcript.Progress]paint.Span{
		transcript.Waiting: paint.Faint.Of("○ "), transcript.Running: paint.Accent.Of("● "), transcript.Done: paint.Green.Of("✓ "),
		transcript.Failed: paint.Red.Of("✗ "), transcript.Cut: paint.Yellow.Of("■ "),
	}[row.Progress]
	if row.Subagent {
		mark = paint.Faint.Of("  └ ")
	}
	style := paint.Faint
	if row.Progress == transcript.Failed {
		style = paint.Red
	}
	outcome := paint.Line{style.Of("  " + row.Outcome())}.Fit(width / 2)
	what := slices.Concat(paint.Line{paint.Plain.Of("  "), mark},
		marked(row.Tool, paint.Bold, marker), marked(" "+row.Title(), paint.Plain, marker.Uncounted()))
	return append(what.Fit(width+2-outcome.Width()), outcome...)
}

func diffLines(diff transcript.Diff, shown detail, width int, marker *paint.Marker) []paint.Line {
	lines := paint.MarkedDiff(diff.Brief, width, marker)
	if shown == brief && len(diff.Rest) > 0 {
		return append(lines, moreLines("Ctrl+O shows", diff.More()))
	}
	lines = append(lines, paint.MarkedDiff(diff.Rest, width, marker)...)
	if diff.Omitted > 0 {
		lines = append(lines, moreLines("Ctrl+R has", diff.Omitted))
	}
	return lines
}
