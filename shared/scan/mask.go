package scan

import (
	"crypto/sha256"
	"hash"
	"io"
	"strings"
)

const (
	// keyLookahead is how much of a key decides whether it is one.
	keyLookahead = 600
	// longestGap is the most that may lie between two lines of a key, such as a file's name and a line number.
	longestGap = 400
	// shortestRemnant is the least that is taken for the last line of a key that was cut short.
	shortestRemnant = 16
)

// Mask replaces each private key and well-known token in text with a marker that names its kind.
func Mask(text string) string {
	var out strings.Builder
	m := Masker{out: &out}
	_ = m.advance(text, 0, true) // A Builder does not fail.
	return out.String()
}

// Masker masks a stream. What it writes does not depend on how the stream is divided, because it
// holds back the bytes that may yet turn out to be a secret. It is not safe for concurrent use.
type Masker struct {
	out io.Writer
	// behind is the end of what is dealt with, and held is what follows it.
	behind, held string
	// flushed is how much of held has been written already.
	flushed int
	// key sums the lines of the private key that the stream is in the middle of, if it is.
	key hash.Hash
	err error
}

// NewMasker returns a Masker that writes to out. Call Close at the end of the stream.
func NewMasker(out io.Writer) *Masker { return &Masker{out: out} }

func (m *Masker) Write(p []byte) (int, error) {
	return len(p), m.advance(m.behind+m.held+string(p), len(m.behind), false)
}

// Flush writes what is held back if it is no more than a part of a public prefix, for a reader
// who cannot wait for the rest. Should a secret follow, its marker comes after that part.
func (m *Masker) Flush() error {
	if m.key == nil && knownSecrets().isPartOfPrefix(m.held) {
		m.write(m.held)
		m.flushed = len(m.held)
	}
	return m.err
}

// Close writes all that is held back. It does not close the underlying writer.
func (m *Masker) Close() error { return m.advance(m.behind+m.held, len(m.behind), true) }

// advance writes as much of text[at:] as can be decided, and holds the rest.
func (m *Masker) advance(text string, at int, ended bool) error {
	for more := true; more; {
		if m.key != nil {
			at, more = m.skipKey(text, at, ended)
		} else {
			at, more = m.copyToSecret(text, at, ended)
		}
	}
	m.behind = strings.Clone(text[max(0, at-longestEscape):at])
	m.held = strings.Clone(text[at:])
	return m.err
}

// copyToSecret writes text[at:] up to its first secret, and masks or enters that one. It returns
// how far it got, and whether it can go on.
func (m *Masker) copyToSecret(text string, at int, ended bool) (int, bool) {
	s := knownSecrets()
	for i := s.next(text, at, len(text)); i < len(text); i = s.next(text, i+1, len(text)) {
		ahead := text[i:]
		if strings.HasPrefix(ahead, keyOpening) {
			ahead = ahead[:min(len(ahead), keyLookahead)]
		}
		if !ended && s.needsMore(ahead) {
			m.write(text[at:i])
			return i, false
		}
		what, match := s.match(ahead)
		if what == "" {
			continue
		}
		m.write(text[at:i])
		m.flushed = 0
		if what == PrivateKey {
			m.key = sha256.New()
			label, _, _ := strings.Cut(ahead[len(keyOpening):], keyDashes)
			return i + len(keyOpening) + len(label) + len(keyDashes), true
		}
		sum := fingerprintOf(match)
		m.write(marker(what, sum[:]))
		return i + len(match), true
	}
	end := len(text)
	if !ended && end > at && s.isPartOfPrefix(text[end-1:]) {
		end-- // One byte is too little for next to judge.
	}
	m.write(text[at:end])
	return end, false
}

// skipKey drops the lines of a private key and whatever frames them, up to its END line or, where
// that is missing, its last line. It returns how far it got, and whether it can go on.
func (m *Masker) skipKey(text string, at int, ended bool) (int, bool) {
	for i := at; i < len(text) && i-at < longestGap && !strings.HasPrefix(text[i:], keyOpening); {
		if closing := keyClosing(text[i:]); closing > 0 {
			return m.leaveKey(i + closing), true
		}
		run := span(text[i:], "+/")
		if run < shortestLine {
			i += max(1, run)
			continue
		}
		if i+run == len(text) && !ended {
			// The line may go on, so enough of it stays to be taken for a line again.
			end := len(text) - shortestLine
			_, _ = io.WriteString(m.key, text[i:end])
			return end, false
		}
		_, _ = io.WriteString(m.key, text[i:i+run])
		i += run
		at = i
	}
	if !ended && len(text)-at < longestGap+2*shortestLine {
		return at, false
	}
	remnant := strings.TrimLeft(strings.TrimPrefix(text[at:], `\n`), " \t\r\n")
	if run := span(remnant, "+/"); run >= shortestRemnant {
		at = len(text) - len(remnant) + min(run, shortestLine)
	}
	return m.leaveKey(at), true
}

// leaveKey writes the marker of the key that ends at end, and returns end.
func (m *Masker) leaveKey(end int) int {
	m.write(marker(PrivateKey, m.key.Sum(nil)))
	m.key = nil
	return end
}

// keyClosing is the length of the END line that text starts with, or 0.
func keyClosing(text string) int {
	const opening = "-----END "
	rest, ok := strings.CutPrefix(text, opening)
	if !ok {
		return 0
	}
	label := strings.Index(rest[:min(len(rest), longestLabel+len(keyDashes))], keyDashes)
	if label < 0 {
		return 0
	}
	return len(opening) + label + len(keyDashes)
}

// write passes on text, less what Flush has written of it.
func (m *Masker) write(text string) {
	skipped := min(m.flushed, len(text))
	m.flushed -= skipped
	if m.err == nil && skipped < len(text) {
		_, m.err = io.WriteString(m.out, text[skipped:])
	}
}

// needsMore reports whether what follows text could change whether it starts with a secret, or where that ends.
func (s *secrets) needsMore(text string) bool {
	if rest, ok := strings.CutPrefix(text, keyOpening); ok {
		label, body, labelled := strings.Cut(rest, keyDashes)
		if !labelled {
			return len(rest) < longestLabel+len(keyDashes)
		}
		return labelsPrivateKey(label) && len(text) < keyLookahead && !strings.Contains(body, keyDashes)
	}
	for _, t := range s.tokens[pairAt(text, 0)] {
		body, opened := strings.CutPrefix(text, t.prefix)
		if strings.HasPrefix(t.prefix, text) || opened && len(body) <= t.max && span(body, t.extra) == len(body) {
			return true
		}
	}
	return strings.HasPrefix(keyOpening, text)
}

func (s *secrets) isPartOfPrefix(text string) bool {
	for _, group := range s.tokens {
		for _, t := range group {
			if strings.HasPrefix(t.prefix, text) {
				return true
			}
		}
	}
	return strings.HasPrefix(keyOpening, text)
}
