package transcript

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
)

// Finder goes through the matches of a query, in the text as it is shown. A match ignores letter case and
// how many spaces part its words, and lies within one paragraph or line. It is not safe for concurrent use.
type Finder struct {
	// Addresses says that the front end shows where each link leads.
	Addresses bool

	query string
	at    Match
	// texts has what each row shows, folded, so that a key typed in a long chat parses nothing again.
	texts map[int]foldedText
}

type foldedText struct {
	revision int
	text     string
}

// Match is the one that a Finder is at.
type Match struct {
	// Row is its row's index, and Nth counts the matches before it in that row.
	Row int `json:"row"`
	Nth int `json:"nth"`
	// Number counts from 1, among the Total of the chat. Both are 0 if nothing matches.
	Number int `json:"number"`
	Total  int `json:"total"`
}

// Step goes to an earlier match if direction is negative and otherwise to a later one, round the ends.
// A new query starts at its latest match. It counts anew each time, since the chat may have grown.
func (f *Finder) Step(rows []Row, query string, direction int) Match {
	if query == "" {
		*f = Finder{Addresses: f.Addresses}
		return Match{}
	}
	counts := f.count(rows, fold(query))
	total, before := 0, 0
	for index, count := range counts {
		total += count
		if index < f.at.Row {
			before += count
		}
	}
	wanted := before + f.at.Nth + 1
	switch {
	case query != f.query || f.at.Total == 0:
		wanted = total - 1
	case direction < 0:
		wanted = before + f.at.Nth - 1
	}
	f.query, f.at = query, Match{}
	if total > 0 {
		f.at = matchAt(counts, (wanted+total)%total)
		f.at.Total = total
	}
	return f.at
}

// matchAt returns the match that has so many before it.
func matchAt(counts []int, before int) Match {
	match := Match{Nth: before, Number: before + 1}
	for match.Nth >= counts[match.Row] {
		match.Nth -= counts[match.Row]
		match.Row++
	}
	return match
}

func (f *Finder) count(rows []Row, folded string) []int {
	if f.texts == nil {
		f.texts = map[int]foldedText{}
	}
	counts := make([]int, len(rows))
	for index, row := range rows {
		if f.texts[index].revision != row.Revision {
			f.texts[index] = foldedText{row.Revision, fold(row.shown(f.Addresses))}
		}
		counts[index] = strings.Count(f.texts[index].text, folded)
	}
	return counts
}

// fold puts a text in lower case, with one space for each run of spaces and tabs.
func fold(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	afterBlank := false
	for _, r := range strings.ToLower(text) {
		isBlank := r == ' ' || r == '\t'
		switch {
		case !isBlank:
			out.WriteRune(r)
		case !afterBlank:
			out.WriteByte(' ')
		}
		afterBlank = isBlank
	}
	return out.String()
}

// Pattern matches what a Finder counts, for a front end to mark. It is nil for a query that is empty or too long.
func Pattern(query string) *regexp.Regexp {
	if query == "" {
		return nil
	}
	pattern, _ := regexp.Compile("(?i)" + strings.ReplaceAll(regexp.QuoteMeta(fold(query)), " ", `[ \t]+`))
	return pattern
}

// shown is the text of a row that is expanded, in the order in which it is drawn. It lacks a call's title and
// outcome, which repeat its arguments and its result.
func (r Row) shown(addresses bool) string {
	var parts []string
	switch r.Kind {
	case Answer:
		return markup.Plain(r.Text, addresses)
	case Call:
		parts = []string{r.Tool, r.Input(), r.Text, r.Tail}
		diff := r.Diff()
		for _, line := range slices.Concat(diff.Brief, diff.Rest) {
			if line.Sign() != "" {
				parts = append(parts, line.Text())
			}
		}
	case Changes:
		for _, change := range r.Changes {
			parts = append(parts, change.Path)
		}
	default:
		return r.Text
	}
	return strings.Join(parts, "\n")
}
