package scan_test

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agent-code/agent-code/shared/scan"
)

// keyLines makes the body of a key, with prefix before each line but the first.
func keyLines(count int, prefix string) string {
	var lines []string
	for i := range count {
		lines = append(lines, madeUp(100+i, 64))
	}
	return strings.Join(lines, "\n"+prefix)
}

func maskInPieces(text string, size int) string {
	var out strings.Builder
	m := scan.NewMasker(&out)
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = m.Write(piece)
	}
	_ = m.Close()
	return out.String()
}

func maskCases() map[string]string {
	unended, _, _ := strings.Cut(key("\n", keyLines(3, "")), "-----END")
	certificate := strings.ReplaceAll(key("\n", keyLines(3, "")), "PRIVATE KEY", "CERTIFICATE")
	diff, rest := key("\n-", keyLines(5, "-")+"\n-c2hvcnQ="), strings.Repeat("and so on\n", 80)
	return map[string]string{
		"a=" + token(1) + ",b=" + token(2):           "a=[masked GitHub token],b=[masked GitHub token]",
		"\x1b[1;32m" + token(1) + "\x1b[0m":          "\x1b[1;32m[masked GitHub token]\x1b[0m",
		`a\u003d` + token(1):                         `a\u003d[masked GitHub token]`,
		"?next=a%3D" + token(1):                      "?next=a%3D[masked GitHub token]",
		"a\n" + key("\r\n", keyLines(200, "")) + "b": "a\n[masked private key]b",
		"-" + diff + "\n":                            "-[masked private key]\n",
		`{"k":"` + key(`\n`, madeUp(1, 64)) + `\n"}`: `{"k":"[masked private key]\n"}`,
		key("\n", keyLines(9, "keys/deploy:12:")):    "[masked private key]",
		key(" ", strings.Repeat(madeUp(1, 64), 40)):  "[masked private key]",
		unended + madeUp(9, 30):                      "[masked private key]",
		unended + rest + token(1):                    "[masked private key]\n" + rest + "[masked GitHub token]",
		unended + certificate:                        "[masked private key]\n" + certificate,
		certificate:                                  certificate,
		"tasks, sk-learn and ghp_short -----":        "tasks, sk-learn and ghp_short -----",
	}
}

func TestMaskHoweverTheStreamIsDivided(t *testing.T) {
	digits := regexp.MustCompile(` [0-9a-f]{10}\]`)
	for text, want := range maskCases() {
		whole := scan.Mask(text)
		if got := digits.ReplaceAllString(whole, "]"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
		for size := 1; size < 130; size++ {
			if got := maskInPieces(text, size); got != whole {
				t.Fatalf("%q in pieces of %d: got %q, want %q", text, size, got, whole)
			}
		}
	}
}

func TestWhatIsAFindingIsFoundAndMasked(t *testing.T) {
	for kind, texts := range samples() {
		for _, sample := range texts {
			want := kind == scan.Secret
			if masked := scan.Mask(sample); (masked != sample) != want || want && len(scanText(t, masked)) > 0 {
				t.Errorf("%q is masked as %q", sample, masked)
			}
			crlf := strings.ReplaceAll(sample, "\n", "\r\n")
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
			for _, saved := range []string{sample, "\ufeff" + crlf, wide, noise(300_000) + "\n" + sample} {
				what, err := scan.FindSecret(strings.NewReader(saved))
				if err != nil || (what != "") != want {
					t.Errorf("%q: found %q, %v", sample, what, err)
				}
			}
		}
	}
}

func TestFlushGivesAwayOnlyAPrefix(t *testing.T) {
	var out strings.Builder
	m := scan.NewMasker(&out)
	for _, step := range [][2]string{
		{"Press g", "Press g"},
		{"o, or gh", "Press go, or gh"},
		{token(1)[2:30], "Press go, or gh"},
		{token(1)[30:] + "\n", "Press go, or gh" + scan.Mask(token(1)) + "\n"},
	} {
		_, _ = io.WriteString(m, step[0])
		if err := m.Flush(); err != nil || out.String() != step[1] {
			t.Fatalf("got %q, %v; want %q", out.String(), err, step[1])
		}
	}
}

func TestOnlyARealMarkerCounts(t *testing.T) {
	first, second := scan.Mask(token(1)), scan.Mask(token(2))
	text := "[masked ] [masked KIND DIGITS] [masked GitHub token 0123456789] [masked " + first + second + "[masked "
	if got := scan.Markers(text); first == second || !slices.Equal(got, []string{first, second}) {
		t.Errorf("got %q", got)
	}
}

func FuzzMask(f *testing.F) {
	for text := range maskCases() {
		f.Add(text, uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if got, want := maskInPieces(text, int(size)+1), scan.Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkMasker(b *testing.B) {
	for name, unit := range map[string]string{
		"log":     "2026-01-02T10:11:12Z ok  example.com/shop/internal/orders 0.412s --- skipped 3 slow tests\n",
		"dashes":  "-",
		"secrets": token(1) + " ",
	} {
		b.Run(name, func(b *testing.B) {
			output := []byte(strings.Repeat(unit, 100_000_000/len(unit)))
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				m := scan.NewMasker(io.Discard)
				for piece := range slices.Chunk(output, 32<<10) {
					_, _ = m.Write(piece)
				}
				_ = m.Close()
			}
		})
	}
}
