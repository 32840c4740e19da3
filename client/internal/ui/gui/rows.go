package gui

import (
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

type indexedRow struct {
	Index int
	transcript.Row
	// Blocks is an answer's Markdown.
	Blocks []template.HTML
}

type renderedRow struct {
	Index int    `json:"index"`
	HTML  string `json:"html"`
	// Kept counts the blocks at the start of an answer that HTML leaves out, because the window has them.
	Kept int `json:"kept"`
	// Side is its entry in the activity panel, if it has one.
	Side string `json:"side"`
}

// rowRenderer remembers the answer that it rendered last, so that a long one costs the browser only its new end as it streams.
type rowRenderer struct{ last indexedRow }

func (r *rowRenderer) render(rows []indexedRow) []renderedRow {
	rendered := make([]renderedRow, len(rows))
	for i, row := range rows {
		out := renderedRow{Index: row.Index}
		switch row.Kind {
		case transcript.Answer:
			row.Blocks = markdownBlocks(row.Text, false)
			for r.last.Index == row.Index && out.Kept < min(len(row.Blocks), len(r.last.Blocks)) && row.Blocks[out.Kept] == r.last.Blocks[out.Kept] {
				out.Kept++
			}
			r.last, row.Blocks = row, row.Blocks[out.Kept:]
		case transcript.Call:
			out.Side = render("activity", row)
		}
		out.HTML = render("row", row)
		rendered[i] = out
	}
	return rendered
}

// rows answers with the rows from one index up to another.
func (s *server) rows(w http.ResponseWriter, r *http.Request, in *window) {
	from, _ := strconv.Atoi(r.FormValue("from")) // What is no number is 0.
	to, _ := strconv.Atoi(r.FormValue("to"))
	var rows []indexedRow
	in.view.Read(func(now *view.State) {
		for index := max(from, 0); index < min(to, len(now.Transcript.Rows)); index++ {
			rows = append(rows, indexedRow{Index: index, Row: now.Transcript.Rows[index]})
		}
	})
	writeJSON(w, new(rowRenderer).render(rows))
}

// activity answers with the panel's entries for the last calls before a row, and with the row before which
// there may be more.
func (s *server) activity(w http.ResponseWriter, r *http.Request, in *window) {
	const batch = 80
	before, _ := strconv.Atoi(r.FormValue("before")) // What is no number is 0.
	var calls []indexedRow
	in.view.Read(func(now *view.State) {
		rows := now.Transcript.Rows
		before = max(0, min(before, len(rows)))
		for before > 0 && len(calls) < batch {
			before--
			if rows[before].Kind == transcript.Call {
				calls = append(calls, indexedRow{Index: before, Row: rows[before]})
			}
		}
	})
	var html strings.Builder
	for _, call := range calls {
		html.WriteString(render("activity", call))
	}
	writeJSON(w, map[string]any{"html": html.String(), "before": before})
}
