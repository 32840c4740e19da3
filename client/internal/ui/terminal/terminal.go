package terminal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// Terminal is the process's standard streams. Results go to Out, and all else to Err.
type Terminal struct {
	In, Out, Err *os.File
	// Yes answers every plain confirmation.
	Yes bool
	// Given has the other flags of the command line that answer a question with yes.
	Given []string

	lines *bufio.Reader
	mu    sync.Mutex
	meter meter
}

// Standard returns the process's own streams.
func Standard() *Terminal { return &Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr} }

// IsTerminal reports whether a person is at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (t *Terminal) write(file *os.File, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseMeter()
	_, _ = io.WriteString(file, text) // There is nowhere left to report a failure.
}

// Print writes text as it comes, with no line break added.
func (t *Terminal) Print(text string) { t.write(t.Out, Safe(text)) }

// Printf writes a line of the result.
func (t *Terminal) Printf(format string, args ...any) { t.write(t.Out, line(format, args)) }

// Notef writes a line that is no part of the result.
func (t *Terminal) Notef(format string, args ...any) { t.write(t.Err, line(format, args)) }

// Dim writes text to Err as it comes, faint where that is possible.
func (t *Terminal) Dim(text string) {
	if text = Safe(text); IsTerminal(t.Err) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		text = "\x1b[2m" + text + "\x1b[0m"
	}
	t.write(t.Err, text)
}

// Warn writes a warning.
func (t *Terminal) Warn(text string) { t.Notef("warning: %s", text) }

func line(format string, args []any) string {
	return strings.TrimSuffix(Safe(fmt.Sprintf(format, args...)), "\n") + "\n"
}

// Table writes rows in columns.
func (t *Terminal) Table(rows [][]string) {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Safe(OneLine(cell))
		}
		fmt.Fprintln(columns, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = columns.Flush() // A builder does not fail.
	t.write(t.Out, out.String())
}

// JSON writes value, indented unless it is one line of a stream.
func (t *Terminal) JSON(value any, indent bool) error {
	data, err := Encode(value, indent)
	if err == nil {
		t.write(t.Out, string(data))
	}
	return err
}

// Encode also escapes the control characters that JSON allows as they are, when a terminal could obey them.
func Encode(value any, indent bool) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if indent {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil || !IsTerminal(os.Stdout) {
		return out.Bytes(), err
	}
	var escaped []byte
	for _, r := range out.String() {
		if r > '~' && unicode.IsControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped, nil
}
