package transcript

import (
	"slices"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
)

// briefDiffLines is how much of an edit is shown without expanding it.
const briefDiffLines = 12

// Diff is what a call has changed.
type Diff struct {
	// Brief is always shown, and Rest once the call is expanded.
	Brief, Rest []markup.DiffLine
	// Omitted counts the lines that the chat has not kept.
	Omitted int
}

// More counts the lines after the brief ones.
func (d Diff) More() int { return len(d.Rest) + d.Omitted }

// Diff lays a call's edits out. It names the files if the call's title does not say enough.
func (r Row) Diff() (d Diff) {
	var lines []markup.DiffLine
	for _, file := range r.Diffs {
		named := len(r.Diffs) > 1 || !markup.IsDiff(file.Unified)
		own := markup.Diff(file.Unified, named)
		// The lines have their numbers, so a hunk's header is only needed to part it from the one before.
		if first := slices.IndexFunc(own, func(l markup.DiffLine) bool { return l.Change == markup.Hunk }); first >= 0 {
			own = slices.Delete(own, first, first+1)
		}
		lines = append(lines, own...)
		d.Omitted += file.Omitted
	}
	d.Brief = lines
	// A line that counted one more would take the place of that.
	if len(lines) > briefDiffLines+1 {
		d.Brief, d.Rest = lines[:briefDiffLines:briefDiffLines], lines[briefDiffLines:]
	}
	return d
}
