package markup

import (
	"fmt"
	"strings"
)

// Hunk is Change's value for a line that starts a hunk, and Note for any other that is no code.
const (
	Hunk Class = "hunk"
	Note Class = "note"
)

// DiffLine is one line of a unified diff.
type DiffLine struct {
	// Change is Added, Removed, Hunk, Note, or empty for context.
	Change Class
	// Old and New are its line numbers, or 0 on a side that does not have it.
	Old, New int
	Tokens   []Token
}

// Sign is what stands before the line in a diff.
func (l DiffLine) Sign() string { return map[Class]string{Added: "+", Removed: "-", "": " "}[l.Change] }

// Text is the line without its sign.
func (l DiffLine) Text() string {
	var text strings.Builder
	for _, token := range l.Tokens {
		text.WriteString(token.Text)
	}
	return text.String()
}

// IsDiff reports whether text has a unified diff in it.
func IsDiff(text string) bool {
	return strings.Contains(text, "\n+++ ") && strings.Contains(text, "\n@@ -")
}

// Diff reads unified diffs, with any text around them as notes. It counts each hunk's lines,
// so that no content can pass for a header. Unless named is set, it leaves the files' names out.
func Diff(text string, named bool) (lines []DiffLine) {
	var name, from string
	var was, is, wasLeft, isLeft int
	var before, after *Highlighter
	note := func(class Class, text string) {
		lines = append(lines, DiffLine{Change: class, Tokens: []Token{{Text: text}}})
	}
	all := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range all {
		switch sign := (line + " ")[0]; {
		case sign == '-' && wasLeft > 0:
			lines = append(lines, DiffLine{Removed, was, 0, before.Line(line[1:])})
			was, wasLeft = was+1, wasLeft-1
		case sign == '+' && isLeft > 0:
			lines = append(lines, DiffLine{Added, 0, is, after.Line(line[1:])})
			is, isLeft = is+1, isLeft-1
		case sign == ' ' && wasLeft > 0 && isLeft > 0:
			code := strings.TrimPrefix(line, " ")
			before.Line(code)
			lines = append(lines, DiffLine{"", was, is, after.Line(code)})
			was, is, wasLeft, isLeft = was+1, is+1, wasLeft-1, isLeft-1
		case strings.HasPrefix(line, "@@ -"):
			ranges := append(strings.Fields(line), "")
			was, wasLeft = hunkRange(ranges[1])
			is, isLeft = hunkRange(ranges[2])
			before, after = NewHighlighter(name), NewHighlighter(name)
			note(Hunk, line)
		case strings.HasPrefix(line, "--- ") && i+1 < len(all) && strings.HasPrefix(all[i+1], "+++ "):
			from = strings.TrimPrefix(line[4:], "a/")
		case strings.HasPrefix(line, "+++ ") && from != "":
			var title string
			if name, title = fileTitle(from, strings.TrimPrefix(line[4:], "b/")); named {
				note(Note, title)
			}
			from = ""
		case !named && strings.HasPrefix(line, "diff --git "): // An approval is always named, and so goes by isHeader.
		case !isHeader(line):
			note(Note, line)
		}
	}
	return lines
}

// isHeader is strict, because a command that waits for approval can look like a diff, and none of it may be hidden.
func isHeader(line string) bool {
	words := strings.Split(line, " ")
	return line == "new file mode 100644" || line == "deleted file mode 100644" ||
		len(words) == 4 && words[0] == "diff" && words[1] == "--git" && !strings.ContainsAny(line, ";&|$`<>")
}

func hunkRange(text string) (start, count int) {
	count = 1
	_, _ = fmt.Sscanf(strings.TrimLeft(text, "+-"), "%d,%d", &start, &count) // The count is optional.
	return start, count
}

func fileTitle(from, to string) (name, title string) {
	switch {
	case from == "/dev/null":
		return to, to + " (new)"
	case to == "/dev/null":
		return from, from + " (deleted)"
	case from != to:
		return to, from + " → " + to
	}
	return to, to
}

// Pair is a row of a side-by-side view. A side that has no line is nil.
type Pair struct{ Old, New *DiffLine }

// SideBySide puts each run of removed lines beside the added ones that follow it.
func SideBySide(lines []DiffLine) (pairs []Pair) {
	unmatched := 0
	for i := range lines {
		switch line := &lines[i]; {
		case line.Change == Removed:
			pairs, unmatched = append(pairs, Pair{Old: line}), unmatched+1
		case line.Change == Added && unmatched > 0:
			pairs[len(pairs)-unmatched].New = line
			unmatched--
		case line.Change == Added:
			pairs = append(pairs, Pair{New: line})
		default:
			pairs, unmatched = append(pairs, Pair{line, line}), 0
		}
	}
	return pairs
}
