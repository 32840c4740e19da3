// Package tether runs processes at the far end of a connection, in a container or on another
// machine, with nothing there but a POSIX shell.
//
// Neither Podman nor sshd ends a process when its connection closes. So a watchdog stays at the
// far end: it kills on request, and kills what still runs when the agent's side goes away.
package tether

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var (
	//go:embed command.sh
	commandScript string
	//go:embed watchdog.sh
	watchdogScript string
)

// ErrNotSent marks a failure before the far end had the command, after which it is safe to try again.
var ErrNotSent = errors.New("the command was not sent")

// Stream is a program running at the far end. Writes go to its input.
type Stream interface {
	io.WriteCloser
	CloseWrite() error
	// Copy passes on both outputs until they end.
	Copy(stdout, stderr io.Writer)
}

// Options configures a Tether.
type Options struct {
	// Open starts a program. ctx limits only the start.
	Open func(ctx context.Context, args []string) (Stream, error)
	// Lost is the error of a process whose stream ended before it did.
	Lost error
	// KillStrays makes Close also kill what finished commands left running in silence.
	KillStrays bool
	// Finally is a command that the far end runs after that, also if the agent was killed.
	Finally string
}

// Tether starts processes over one connection, and is of no more use once that is lost.
type Tether struct {
	options  Options
	family   string
	watchdog Stream
	over     chan struct{}
	count    atomic.Int64
	running  atomic.Int64
	telling  sync.Mutex
	stopping sync.Map // from a mark to the function that takes the watchdog's answer
}

// Attach starts the watchdog.
func Attach(ctx context.Context, o Options) (*Tether, error) {
	t := &Tether{options: o, family: "AGENT_TREE_" + rand.Text() + "=", over: make(chan struct{})}
	stream, err := t.open(ctx, "AGENT_WATCHDOG=1")
	if err != nil {
		return nil, err
	}
	t.watchdog = stream
	first, strays := make(chan string, 1), ""
	if o.KillStrays {
		strays = t.family
	}
	signals := newSignals(io.Discard, func(word string) {
		if word == "started" {
			first <- word
		} else if answered, ok := t.stopping.Load(word); ok {
			answered.(func())()
		}
	})
	go func() {
		defer close(t.over)
		stream.Copy(io.Discard, signals)
	}()
	watchdog := oneLine(watchdogScript, "signal="+quote(signals.prefix), "strays="+strays, "finally="+quote(o.Finally))
	if _, err := send(ctx, stream, watchdog, first, t.over); err != nil {
		stream.Close()
		if errors.Is(err, io.EOF) {
			err = errors.New("it did not run a POSIX shell")
		}
		return nil, err
	}
	return t, nil
}

// open starts a shell that takes its program from its input. That keeps secrets out of the
// process list, and all but one fixed line away from a login shell of unknown kind.
func (t *Tether) open(ctx context.Context, mark string) (Stream, error) {
	return t.options.Open(ctx, []string{"env", mark, "sh", "-c", `read -r line && eval "$line"`, mark})
}

// send gives a shell its program and returns its first signal, or io.EOF if it ends without one.
func send(ctx context.Context, stream Stream, program string, first <-chan string, over <-chan struct{}) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("there was no answer within a minute"))
	defer cancel()
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	_, _ = io.WriteString(stream, program) // If this fails, the stream ends.
	select {
	case word := <-first:
		return word, nil
	case <-over:
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case len(first) > 0:
		return <-first, nil
	}
	return "", io.EOF
}

// Alive reports whether the watchdog is still there.
func (t *Tether) Alive() bool {
	select {
	case <-t.over:
		return false
	default:
		return true
	}
}

// Idle reports whether no process is running.
func (t *Tether) Idle() bool { return t.running.Load() == 0 }

// Close kills what runs. It waits for that no longer than a far end that answers would take.
func (t *Tether) Close() {
	t.telling.Lock()
	_ = t.watchdog.CloseWrite() // Closing, below, has the same effect.
	t.telling.Unlock()
	select {
	case <-t.over:
	case <-time.After(patience):
	}
	t.watchdog.Close()
}

const patience = 3 * time.Second

// newMark ends in a letter, which keeps mark 1 from being a prefix of mark 10.
func (t *Tether) newMark() string { return t.family + strconv.FormatInt(t.count.Add(1), 10) + "x" }

func (t *Tether) tell(verb, mark string) error {
	t.telling.Lock()
	defer t.telling.Unlock()
	_, err := fmt.Fprintln(t.watchdog, verb, mark)
	return err
}

// stop reports whether the watchdog confirmed the kill.
func (t *Tether) stop(mark string) bool {
	answered := make(chan struct{})
	t.stopping.Store(mark, sync.OnceFunc(func() { close(answered) }))
	defer t.stopping.Delete(mark)
	if t.tell("stop", mark) != nil {
		return false
	}
	select {
	case <-answered:
		return true
	case <-t.over:
	case <-time.After(patience):
	}
	return false
}
