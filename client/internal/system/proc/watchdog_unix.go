//go:build linux || darwin

package proc

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
)

//go:embed watchdog.sh
var watchdogScript string

// Watchdog kills the trees if the agent dies with no chance to. It is a shell script because a second
// copy of the agent would cost many times the memory. It runs from the first tree of any Supervisor
// that has it until the last of those is closed. The zero value is ready, and safe for concurrent use.
type Watchdog struct {
	// Absent starts no script. It is for a process that is itself in a watched tree, and passes that tree's mark on.
	Absent bool

	mu sync.Mutex
	// families counts those that have joined and not left, and joined all that ever have.
	families, joined int
	// mark is "NAME=". The name is unique, so that the children of an agent run by an agent carry both marks.
	mark string
	cmd  *exec.Cmd
	pipe *os.File
}

// join returns the mark of a new family, which must leave in the end.
func (w *Watchdog) join() (mark string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.families == 0 {
		if err := w.start(); err != nil {
			return "", err
		}
	}
	w.families++
	w.joined++
	// The dot keeps family 1 from being a prefix of family 10.
	return w.mark + strconv.Itoa(w.joined) + ".", nil
}

func (w *Watchdog) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.families--
	if w.families == 0 && !w.Absent {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		w.pipe.Close()
	}
}

func (w *Watchdog) start() error {
	w.mark = "AGENT_TREE_" + rand.Text() + "="
	if w.Absent {
		return nil
	}
	reader, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	env := environ.Of([]string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin", "LC_ALL=C"})
	cmd := env.In("/").Command(context.Background(), "/bin/sh", "-c", watchdogScript)
	cmd.Stdin = reader
	// In a session of its own it survives whatever is sent to the agent's group or terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		pipe.Close()
		return err
	}
	w.cmd, w.pipe = cmd, pipe
	w.tell(w.mark)
	return nil
}

func (w *Watchdog) add(group int)    { w.tell(fmt.Sprint("+ ", group)) }
func (w *Watchdog) remove(group int) { w.tell(fmt.Sprint("- ", group)) }

// tell is for a family that has joined, so the pipe stays the same meanwhile.
// It ignores failure: commands still work, and Close still ends them, with no watchdog.
func (w *Watchdog) tell(line string) {
	if w.Absent {
		return
	}
	_ = w.pipe.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(w.pipe, line+"\n")
}
