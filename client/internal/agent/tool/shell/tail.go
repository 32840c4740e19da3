package shell

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/shared/scan"
)

const (
	// liveLines and liveBytes bound what a watcher is shown of a running command.
	liveLines, liveBytes = 12, 4 << 10
	// liveGap is the least time before a watcher is told, and between two times. So a quick command
	// tells it nothing, and a flood no more than a trickle does.
	liveGap = 200 * time.Millisecond
	// unfinishedWord is how long a word may be that is shown before its end has come.
	unfinishedWord = 15
)

// show passes the end of the output to the context's watcher whenever it has changed, until stop is called.
func (s *Shell) show(ctx context.Context, o *output) (stop func()) {
	watcher := tool.WatcherOf(ctx)
	if watcher == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var showing sync.WaitGroup
	showing.Go(func() {
		shown := ""
		for gap := liveGap; sleep(ctx, gap); {
			began := time.Now()
			grown := o.nextGrowth()
			if tail := s.tail(ctx, o, liveLines, liveBytes); tail != shown {
				shown = tail
				watcher(tail)
			}
			// Masking may search the workspace for a key's lines, and gets a tenth of the time at most.
			gap = max(liveGap, 10*time.Since(began))
			select {
			case <-grown:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}

// sleep reports false if ctx has ended first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// tail returns the last lines, whether or not the model has read them, as plain text for a person.
func (s *Shell) tail(ctx context.Context, o *output, mostLines, mostBytes int) string {
	o.mu.Lock()
	data := o.recent[max(0, len(o.recent)-mostBytes):]
	if len(data) == mostBytes {
		data = withoutCutLine(data)
	}
	text, ended := string(data), o.ended
	o.mu.Unlock()

	lines := strings.Split(strings.ToValidUTF8(text, ""), "\n")
	for i, line := range lines {
		lines[i] = plain(line)
	}
	if last := len(lines) - 1; !ended {
		lines[last] = withoutUnfinishedWord(lines[last])
	}
	// Colours within a token have hidden it from the stream's masker.
	text = scan.Mask(strings.Join(lines, "\n"))
	if s.options.MaskByFiles != nil {
		text = s.options.MaskByFiles(ctx, text)
	}
	lines = strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
}

// withoutCutLine drops what a cut has left of a line, or of a word where there is only one line.
func withoutCutLine(data []byte) []byte {
	at := bytes.IndexByte(bytes.TrimRight(data, "\n"), '\n')
	if at < 0 {
		at = bytes.IndexAny(data, " \r")
	}
	return data[at+1:]
}

// plain returns what a line has last said, since a progress bar or a spinner writes over it, without
// escape sequences and control characters.
func plain(line string) string {
	line = strings.TrimRight(ansi.Strip(line), "\r")
	var shown []rune
	column := 0
	for _, r := range line[strings.LastIndexByte(line, '\r')+1:] {
		switch {
		case r == '\b':
			column = max(column-1, 0)
		case unicode.IsControl(r) && r != '\t':
		case column < len(shown):
			shown[column] = r
			column++
		default:
			shown = append(shown, r)
			column++
		}
	}
	return string(shown)
}

// withoutUnfinishedWord holds back a long word that may go on. It could be the start of a key's line,
// which is recognised only when it is whole.
func withoutUnfinishedWord(line string) string {
	rest := strings.TrimRightFunc(line, func(r rune) bool {
		return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' || r == '/')
	})
	if len(line)-len(rest) > unfinishedWord {
		return rest
	}
	return line
}
