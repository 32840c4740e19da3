package files

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/agent-code/agent-code/shared/protocol"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
)

// What a chat keeps of one call's diffs is bounded by these, in lines and in characters to a line.
const maxDiffLines, maxDiffWidth = 200, 300

// unified returns the diff between two versions of a file, which has these names before and after.
func unified(oldName, newName string, before, after version) string {
	from, to := "a/"+oldName, "b/"+newName
	if !before.exists {
		from = "/dev/null"
	}
	if !after.exists {
		to = "/dev/null"
	}
	if notText(before.data) != "" || notText(after.data) != "" {
		return fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	text := fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	// The library's own header is three lines.
	if parts := bytes.SplitN(diff.Diff("", before.data, "", after.data), []byte("\n"), 4); len(parts) == 4 {
		text += string(parts[3])
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// diff is the whole of the draft, for a person who is asked about it.
func (d *draft) diff() string {
	var out strings.Builder
	for _, f := range d.files {
		out.WriteString(unified(f.shown, f.shown, f.before, f.after))
	}
	return out.String()
}

// keptDiffs is the draft as the chat keeps it. It must be called before the files change. A diff has lines
// that the model may never have seen, so it is masked, and a guarded file gets none.
func (d *draft) keptDiffs() (diffs []protocol.FileDiff) {
	room := maxDiffLines
	for _, f := range d.files {
		from := f
		if f.after.exists && f.after.origin != nil {
			from = f.after.origin
		}
		if !f.after.exists && (!f.before.exists || d.moves(f)) {
			continue
		}
		if d.guards(f) || from != f && d.guards(from) {
			remark := f.shown + " is guarded, so the chat does not keep its lines.\n"
			diffs = append(diffs, protocol.FileDiff{Path: f.shown, Unified: remark})
			continue
		}
		kept, omitted := firstLines(unified(from.shown, f.shown, from.before.masked(), f.after.masked()), room)
		room -= strings.Count(kept, "\n")
		diffs = append(diffs, protocol.FileDiff{Path: f.shown, Unified: kept, Omitted: omitted})
	}
	return diffs
}

func (d *draft) guards(f *draftFile) bool { return d.tools.Showable != nil && !d.tools.Showable(f.abs) }

// moves reports whether the draft puts f's content under another name.
func (d *draft) moves(f *draftFile) bool {
	return slices.ContainsFunc(d.files, func(to *draftFile) bool {
		return to != f && to.after.exists && to.after.origin == f
	})
}

// masked is applied to a whole file, since a hunk may have a key's lines without its first.
func (v version) masked() version {
	v.data = []byte(scan.Mask(string(v.data)))
	return v
}

// firstLines cuts a diff down to about that many lines. It keeps the file's names in any case.
func firstLines(text string, most int) (kept string, omitted int) {
	const header = 2
	var out strings.Builder
	count := 0
	for line := range strings.Lines(text) {
		count++
		if count > max(most, header) {
			omitted++
			continue
		}
		out.WriteString(skill.Shorten(strings.TrimRight(line, "\r\n"), maxDiffWidth) + "\n")
	}
	return out.String(), omitted
}
