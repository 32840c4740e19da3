package rig

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// What a terminal sends for some keys.
const (
	Enter     = "\r"
	Tab       = "\t"
	ShiftTab  = "\x1b[Z"
	Escape    = "\x1b"
	Backspace = "\x7f"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	PageUp    = "\x1b[5~"
	PageDown  = "\x1b[6~"
	Home      = "\x1b[H"
	End       = "\x1b[F"
	F1        = "\x1bOP"
	F5        = "\x1b[15~"
	F6        = "\x1b[17~"
)

// Ctrl is what a terminal sends for a letter with the control key.
func Ctrl(letter byte) string { return string(letter & 0x1f) }

// Terminal is a program in a pseudo-terminal, with an emulator that shows what a person would see.
type Terminal struct {
	// TTY is the program's side.
	TTY *os.File

	t      testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{}
	// drawn holds a value when there has been output since the last was taken.
	drawn chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
	// shown is how much of raw the emulator has had.
	shown int
}

// Terminal runs agent-code at 80x24.
func (m *Machine) Terminal(args ...string) *Terminal {
	m.t.Helper()
	return m.inTerminal(m.Command(Binary("agent-code"), args...))
}

// InShell is Terminal below a shell that outlives the program, as a person's does.
func (m *Machine) InShell(args ...string) *Terminal {
	m.t.Helper()
	const script = `"$@"; exec sleep 600`
	return m.inTerminal(m.Command("sh", append([]string{"-c", script, "sh", Binary("agent-code")}, args...)...))
}

// Logged is Terminal with both outputs sent to the file log, as a person does who wants to keep them.
func (m *Machine) Logged(args ...string) *Terminal {
	m.t.Helper()
	return m.inTerminal(m.Command("sh", append([]string{"-c", `"$@" >log 2>&1`, "sh", Binary("agent-code")}, args...)...))
}

func (m *Machine) inTerminal(cmd *exec.Cmd) *Terminal {
	m.t.Helper()
	term := &Terminal{t: m.t, cmd: cmd, emulator: vt.NewEmulator(80, 24), exited: make(chan struct{}), drawn: make(chan struct{}, 1)}
	var err error
	term.pty, term.TTY, err = pty.Open()
	Check(m.t, err)
	term.Resize(80, 24)
	term.cmd.Env = append([]string{"TERM=xterm-256color"}, term.cmd.Env...)
	term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr, term.cmd.SysProcAttr = term.TTY, term.TTY, term.TTY, inTerminal()
	Check(m.t, term.cmd.Start())
	go func() { _, _ = io.Copy(io.Discard, term.emulator) }() // Like some real ones, it answers no query.
	go func() { _, _ = io.Copy(writerFunc(term.show), term.pty) }()
	go func() {
		_ = term.cmd.Wait() // Wait returns the status.
		close(term.exited)
	}()
	m.t.Cleanup(func() {
		term.Signal(os.Interrupt)
		term.Wait()
		// The emulator's own Close races with its Read, and closing its pipe ends that just as well.
		answers := term.emulator.InputPipe().(io.Closer)
		_, _, _ = term.TTY.Close(), term.pty.Close(), answers.Close()
	})
	return term
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (t *Terminal) show(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.raw.Write(p)
	// As a real terminal does, it holds a frame back until its end has come.
	pending := t.raw.String()[t.shown:]
	if strings.LastIndex(pending, "\x1b[?2026h") > strings.LastIndex(pending, "\x1b[?2026l") {
		return len(p), nil
	}
	t.shown += len(pending)
	select {
	case t.drawn <- struct{}{}:
	default:
	}
	_, err := t.emulator.WriteString(pending)
	return len(p), err
}

// Resize changes the size of the window.
func (t *Terminal) Resize(width, height int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	Check(t.t, pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// Screen is the text that is on the screen now, which is never half a frame.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Raw is everything that the program has written.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

// Type sends keys. It pauses after Escape, which would otherwise be read as Alt.
func (t *Terminal) Type(keys ...string) *Terminal {
	t.t.Helper()
	for _, key := range keys {
		_, err := t.pty.WriteString(key)
		if Check(t.t, err); key == Escape {
			time.Sleep(200 * time.Millisecond)
		}
	}
	return t
}

// Paste sends text as a bracketed paste, with the line ends that terminals use.
func (t *Terminal) Paste(text string) *Terminal {
	return t.Type("\x1b[200~" + strings.ReplaceAll(text, "\n", "\r") + "\x1b[201~")
}

// Page goes to the page with that number.
func (t *Terminal) Page(number int) *Terminal { return t.Type(fmt.Sprintf("\x1b%d", number)) }

// Await waits until the screen satisfies done.
func (t *Terminal) Await(what string, done func(screen string) bool) *Terminal {
	t.t.Helper()
	for deadline := time.After(time.Minute); !done(t.Screen()); {
		select {
		case <-t.drawn:
		case <-deadline:
			_, crash, _ := strings.Cut(t.Raw(), "panic: ")
			t.t.Fatalf("waited in vain for %s; the screen is:\n%s\n%.2000s", what, t.Screen(), crash)
		}
	}
	return t
}

// See waits until every text is on the screen at once.
func (t *Terminal) See(texts ...string) *Terminal {
	t.t.Helper()
	return t.Await(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// Lose waits until text is no longer on the screen.
func (t *Terminal) Lose(text string) *Terminal {
	t.t.Helper()
	return t.Await(fmt.Sprintf("%q to go", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// Answer presses keys for the question on the screen, once they can no longer be taken for typing.
func (t *Terminal) Answer(keys ...string) *Terminal {
	t.t.Helper()
	time.Sleep(400 * time.Millisecond)
	return t.Type(keys...)
}

// Approve waits for a task's question, and answers it.
func (t *Terminal) Approve(keys ...string) *Terminal {
	t.t.Helper()
	return t.See("stop the task").Answer(keys...)
}

// Say sends a message from the composer.
func (t *Terminal) Say(text string) *Terminal { return t.Type(text, Enter) }

// Choose moves down a page to the row whose title starts so.
func (t *Terminal) Choose(title string) *Terminal {
	t.t.Helper()
	var row string
	// Only another marked row counts as a move, since the rest of the screen may change by itself.
	hasMoved := func(screen string) bool {
		_, after, isMarked := strings.Cut(screen, "▸ ")
		now, _, _ := strings.Cut(after, "\n")
		if !isMarked || now == row {
			return false
		}
		row = now
		return true
	}
	t.Await("a marked row", hasMoved)
	for !strings.HasPrefix(row, title) {
		t.Type(Down).Await("the row "+title, hasMoved)
	}
	return t
}

// PID is the program's.
func (t *Terminal) PID() int { return t.cmd.Process.Pid }

// ChildPID is that of the program below InShell's shell.
func (t *Terminal) ChildPID() int {
	t.t.Helper()
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", t.PID()))
	Check(t.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(children)))
	Check(t.t, err)
	return pid
}

// Signal signals the program, if it still runs.
func (t *Terminal) Signal(signal os.Signal) { _ = t.cmd.Process.Signal(signal) }

// Wait returns the exit status.
func (t *Terminal) Wait() int {
	t.t.Helper()
	select {
	case <-t.exited:
	case <-time.After(time.Minute):
		t.Signal(os.Kill)
		t.t.Fatalf("the program does not end; the screen is:\n%s", t.Screen())
	}
	return t.cmd.ProcessState.ExitCode()
}
