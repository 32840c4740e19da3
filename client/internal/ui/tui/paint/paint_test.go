package paint_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func anyText(more ...string) *rapid.Generator[string] {
	pieces := append([]string{" ", " ", "\n", "\t", "a", "word", "unbreakable", "日本語", "。", "🎉", "👨‍👩‍👧", "❤️", "e\u0301", "\x1b[2J", "\r", "\u009b", "\u202e"}, more...)
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40), func(parts []string) string { return strings.Join(parts, "") })
}

func anyLine(t *rapid.T) (line paint.Line) {
	for _, text := range rapid.SliceOfN(anyText(), 0, 4).Draw(t, "texts") {
		line = append(line, rapid.SampledFrom([]paint.Style{paint.Plain, paint.Bold, paint.Red | paint.Underline}).Draw(t, "style").Of(text))
	}
	return line
}

func shown(lines []paint.Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(texts, "\n")
}

func wantWithin(t *rapid.T, lines []paint.Line, width int) {
	for _, line := range lines {
		if line.Width() > width {
			t.Fatalf("%q is wider than %d", line, width)
		}
	}
}

func TestWrappingFitsAndLosesNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		line, width := anyLine(t), rapid.IntRange(2, 30).Draw(t, "width")
		wrapped, folded := paint.Wrap(width, line...), paint.Fold(width, line...)
		wantWithin(t, append(wrapped, folded...), width)
		if got, want := strings.Join(strings.Fields(shown(wrapped)), ""), strings.Join(strings.Fields(line.String()), ""); got != want {
			t.Fatalf("Wrap made %q of %q", got, want)
		}
		var joined string
		for _, part := range folded {
			joined += part.String()
		}
		if joined != strings.ReplaceAll(line.String(), "\n", "") {
			t.Fatalf("Fold made %q of %q", joined, line)
		}
	})
}

func TestWhereLinesBreak(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"one two three four": "one two\nthree four",
		"a unbreakables":     "a\nunbreakabl\nes",
		"see 日本語の文章":         "see 日本語\nの文章",
		"日本語の文。次":            "日本語の\n文。次",
		"日本語の文。」次":           "日本語の\n文。」次",
		"123456789👨‍👩‍👧":     "123456789\n👨‍👩‍👧",
		"one\r\n\n\ttwo":     "one\n\n    two",
	} {
		if got := shown(paint.Wrap(10, paint.Plain.Of(text))); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestALineIsCutToItsWidth(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		left, right, width := paint.Fold(999, anyLine(t)...)[0], paint.Fold(999, anyLine(t)...)[0], rapid.IntRange(8, 60).Draw(t, "width")
		cut := left.Fit(width)
		wantWithin(t, []paint.Line{cut}, width)
		if kept, marked := strings.CutSuffix(cut.String(), "…"); marked != (left.Width() > width) || !strings.HasPrefix(left.String(), kept) {
			t.Fatalf("%q was cut to %q", left, cut)
		}
		for _, full := range []paint.Line{paint.Spread(left, right, width), paint.Rule(left, width)} {
			if full.Width() != width {
				t.Fatalf("%q is not %d wide", full, width)
			}
		}
	})
}

func TestMarkingChangesOnlyTheStyleOfMatches(t *testing.T) {
	t.Parallel()
	pattern := regexp.MustCompile("(?i)RD ?a|本")
	rapid.Check(t, func(t *rapid.T) {
		line := anyLine(t)
		marked, reversed := (&paint.Marker{Pattern: pattern, Current: -1}).Mark(line...), ""
		for _, span := range marked {
			if span.Style == paint.Reverse {
				reversed += span.Text
			}
		}
		if marked.String() != line.String() || reversed != strings.Join(pattern.FindAllString(line.String(), -1), "") {
			t.Fatalf("%q became %#v", line, marked)
		}
	})
}

func TestAnyDocumentFitsAndRendersOnlyStyles(t *testing.T) {
	t.Parallel()
	style := regexp.MustCompile(`\x1b\[([123479];?|3[1-6])*m`)
	documents := anyText("\n\n", "\n# ", "\n- ", "\n1. ", "\n> ", "\n    ", "\n```go\n", "**", "`", "~~", "[x](http://y)", "&#27;", "<b>", "\n---\n",
		"\n\n| a | b |\n| - | -: |\n| ", " | ", "\n--- a\n+++ b\n@@ -1,9 +1,9 @@\n+", "\n+", "\n-")
	rapid.Check(t, func(t *rapid.T) {
		text, width := documents.Draw(t, "text"), rapid.IntRange(17, 80).Draw(t, "width")
		for _, lines := range [][]paint.Line{paint.Markdown(text, width), paint.Code(markup.Highlight("go", text), width), paint.Diff(markup.Diff(text, true), width)} {
			wantWithin(t, lines, width)
			for _, line := range lines {
				rest := style.ReplaceAllString(line.Render(true), "")
				if strings.ContainsFunc(rest, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) || rest != ansi.Strip(line.Render(false)) {
					t.Fatalf("rendered as %q", line.Render(true))
				}
			}
		}
	})
}

func TestMarkdown(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"# Title\nsoft\nbreak, **bold** &amp; \\*":            "Title\n\nsoft break, bold & *",
		"9. nine\n10. ten and then some more\n    - [x] in":   "9. nine\n10. ten and then some\n    more\n    • [x] in",
		"> quoted\n\n```\n**as is**":                          "│ quoted\n\n  **as is**",
		"[bank](http://x.y) [a](b.md)":                        "bank (http://x.y) a",
		"| 名前 | n |\n| - | -: |\n| a | 1 |\n| b | 200 |":      "名前    n\n─────────\na       1\nb     200",
		"| k | v |\n| - | - |\n| a | one two three four five": "k   v\n────────────────────────\na   one two three four\n    five",
	} {
		if got := shown(paint.Markdown(text, 24)); got != want {
			t.Errorf("%q: got\n%s\nwant\n%s", text, got, want)
		}
	}
}

// The search counts in markup.Plain, and the screen must be able to show each match that it has counted.
func TestEveryMatchInAnAnswerCanBeTheCurrentOneAtAnyWidth(t *testing.T) {
	t.Parallel()
	const answer = "# Run it\n\nFirst **run** `it`, then run\nit again: [run it](http://x/run%20it).\n\n- run *it*\n  - run  it\n\n" +
		"> run it\n\n```sh\nrun it\nrun\nit\n```\n\n| run it | run |\n| - | - |\n| it | so run it |\n"
	pattern := regexp.MustCompile(`(?i)run +it`)
	const want = 10
	if got := len(pattern.FindAllString(markup.Plain(answer, true), -1)); got != want {
		t.Fatalf("%d matches in %q", got, markup.Plain(answer, true))
	}
	for width := 14; width < 60; width++ {
		for current := range want + 1 {
			lines := paint.MarkedMarkdown(answer, width, &paint.Marker{Pattern: pattern, Current: current})
			if slices.ContainsFunc(lines, paint.Line.HasCurrentMatch) != (current < want) {
				t.Fatalf("match %d at width %d: %q", current, width, lines)
			}
		}
	}
}
