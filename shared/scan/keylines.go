package scan

import (
	"crypto/sha256"
	"iter"
	"strings"
	"unicode"
)

const (
	// longestLine is the most that a line of a key has, with a diff's "+" before it.
	longestLine = 77
	// shortestCutLine is the least of a line, cut to a terminal's width say, that starts the search for its key.
	shortestCutLine = 40
)

// MaskKeyLines masks the lines of private keys that text has without their BEGIN line, as the output
// of a search or a diff may. Nothing tells those from a certificate's, so it looks for them among
// the keys in sources, which it reads only if text has a line of that shape.
func MaskKeyLines(text string, sources iter.Seq[string]) string {
	suspect := false
	for _, run := range base64Runs(text, shortestCutLine) {
		suspect = suspect || len(run) <= longestLine && looksRandom(run)
	}
	if !suspect {
		return text
	}
	secret := map[string]bool{}
	for source := range sources {
		addKeyLines(secret, source)
	}
	var out strings.Builder
	written := 0
	for at, run := range base64Runs(text, shortestRemnant) {
		if !secret[startOf(run)] && run[0] == '+' {
			at, run = at+1, run[1:]
		}
		if secret[startOf(run)] {
			sum := sha256.Sum256([]byte(run))
			out.WriteString(text[written:at] + marker(PrivateKey, sum[:]))
			written = at + len(run)
		}
	}
	return out.String() + text[written:]
}

// looksRandom tells base64 from a path, a long name and a hash in hex, by its share of each letter case.
func looksRandom(run string) bool {
	upper, lower := 0, 0
	for _, c := range run {
		switch {
		case unicode.IsUpper(c):
			upper++
		case unicode.IsLower(c):
			lower++
		}
	}
	return min(upper, lower)*7 >= len(run)
}

// startOf is what a line is known by, so that it is found when its end is cut off.
func startOf(line string) string { return line[:min(len(line), shortestCutLine)] }

// addKeyLines adds the starts of the lines that Mask takes out of source.
func addKeyLines(lines map[string]bool, source string) {
	if !strings.Contains(source, "PRIVATE KEY") {
		return
	}
	kept := map[string]bool{}
	for _, run := range base64Runs(Mask(source), shortestRemnant) {
		kept[run] = true
	}
	for _, run := range base64Runs(source, shortestRemnant) {
		if !kept[run] {
			lines[startOf(run)] = true
		}
	}
}

// base64Runs yields each stretch of base64's characters of at least that length, with its offset.
func base64Runs(text string, least int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			length := span(text[at:], "+/")
			if length >= least && !yield(at, text[at:at+length]) {
				return
			}
			at += max(1, length)
		}
	}
}
