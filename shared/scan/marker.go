package scan

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A marker reads "[masked GitHub token 3fa9c1d2e4]". Six digits are a fingerprint of the secret,
// so that two secrets can be told apart. The last four are a checksum of all before them, so that
// any process on any machine can tell a real marker from text about markers.
const (
	markerOpening = "[masked "
	longestMarker = 64
	checksumSize  = 4
)

// marker stands for a secret. What is its description, with the article.
func marker(what string, sum []byte) string {
	_, kind, _ := strings.Cut(what, " ")
	return sealMarker(fmt.Sprintf("%s%s %x", markerOpening, kind, sum[:3]))
}

// PasswordMarker stands for any password. It has no fingerprint, against which guesses could be tested.
func PasswordMarker() string { return marker("a password", make([]byte, 3)) }

func sealMarker(start string) string {
	sum := sha256.Sum256([]byte(start))
	return fmt.Sprintf("%s%x]", start, sum[:checksumSize/2])
}

// Markers returns the markers in text that this package made, in order and with repeats.
func Markers(text string) []string {
	var found []string
	for {
		start := strings.Index(text, markerOpening)
		if start < 0 {
			return found
		}
		text = text[start:]
		end := strings.IndexByte(text[:min(len(text), longestMarker)], ']')
		if end > len(markerOpening)+checksumSize && sealMarker(text[:end-checksumSize]) == text[:end+1] {
			found = append(found, text[:end+1])
		}
		text = text[len(markerOpening):]
	}
}
