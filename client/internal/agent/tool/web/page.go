package web

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agent-code/agent-code/shared/scan"
)

// PageSize is how many bytes of a long text one result holds.
const PageSize = 20_000

// Page returns the part of text that starts at the byte offset, and says how to get the next.
// It masks secrets first, as Brief does, since a part of one is not recognised.
func Page(text string, offset int) (string, error) {
	text = scan.Mask(text)
	if offset < 0 || offset > 0 && offset >= len(text) {
		return "", fmt.Errorf("offset %d is outside the text, which has %d bytes; start again from 0", offset, len(text))
	}
	start := runeStart(text, offset)
	if len(text)-start <= PageSize {
		return text[start:], nil
	}
	end := runeStart(text, start+PageSize)
	if line := strings.LastIndexByte(text[start:end], '\n'); line > PageSize/2 {
		end = start + line + 1
	}
	return fmt.Sprintf("%s\n[bytes %d to %d of %d; go on with offset %d]", text[start:end], start, end, len(text), end), nil
}

// Brief puts text on one line of about limit bytes at most.
func Brief(text string, limit int) string {
	text = strings.Join(strings.Fields(scan.Mask(text)), " ")
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit)] + "…"
}

func runeStart(text string, i int) int {
	for back := 1; back < utf8.UTFMax && i > 0 && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}
