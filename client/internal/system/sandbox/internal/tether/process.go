package tether

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// tree is a sandbox.Tree. It is gone when nothing holds the command's outputs any more.
type tree struct {
	tether *Tether
	mark   string
	stream Stream
	// outputs are the ends that the stream is copied to.
	outputs []*os.File
	after   func(gone bool)

	status          int
	err             error
	exited, gone    chan struct{}
	exit, end, kill sync.Once
	killed          atomic.Bool
}

// Start is sandbox.Runner's, for a spec whose Dir is the far end's and whose Mounts are seen to.
// after, unless it is nil, is called before the exit is made known, and again before the tree is gone.
func (t *Tether) Start(ctx context.Context, spec sandbox.Spec, after func(gone bool)) (*sandbox.Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	tr := &tree{tether: t, mark: t.newMark(), after: after, exited: make(chan struct{}), gone: make(chan struct{})}
	err := t.tell("+", tr.mark)
	if err == nil {
		tr.stream, err = t.open(ctx, tr.mark)
	}
	if err != nil {
		_ = t.tell("-", tr.mark)
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	t.running.Add(1)
	p := &sandbox.Process{Tree: tr}
	if err = tr.connect(p, spec.MergeStderr); err == nil {
		err = tr.start(ctx, p, spec)
	}
	p.Bind(ctx)
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (tr *tree) start(ctx context.Context, p *sandbox.Process, spec sandbox.Spec) error {
	first := make(chan string, 1)
	stderr := io.Discard
	if !spec.MergeStderr {
		stderr = tr.outputs[1]
	}
	signals := newSignals(stderr, func(word string) {
		if status, err := strconv.Atoi(word); err == nil {
			tr.exitWith(status, nil)
		} else if len(first) == 0 {
			first <- word
		}
	})
	go func() {
		tr.stream.Copy(tr.outputs[0], signals)
		_, _ = stderr.Write(signals.held)
		tr.finish()
	}()
	switch word, err := send(ctx, tr.stream, program(spec, signals.prefix), first, tr.gone); {
	case errors.Is(err, io.EOF):
		return tr.tether.options.Lost
	case err != nil:
		return err
	case word == "missing":
		return &exec.Error{Name: spec.Args[0], Err: exec.ErrNotFound}
	case word == "folder":
		return fmt.Errorf("the working folder %s cannot be used", spec.Dir)
	}
	if spec.Stdin {
		p.Stdin = input{tr.stream}
	}
	return nil
}

func program(spec sandbox.Spec, signal string) string {
	set := "set --"
	for _, arg := range spec.Args {
		set += " " + quote(arg)
	}
	statements := []string{set, "signal=" + quote(signal), "dir=" + quote(spec.Dir), "script=" + quote(spec.Script), fmt.Sprint("merge=", spec.MergeStderr)}
	for _, variable := range spec.Env {
		statements = append(statements, "export "+quote(variable))
	}
	if !spec.Stdin {
		statements = append(statements, "exec </dev/null")
	}
	return oneLine(commandScript, statements...)
}

// connect makes the pipes. They are the system's, which unlike io.Pipe hold some output, so that
// a caller may wait first and read afterwards.
func (tr *tree) connect(p *sandbox.Process, merge bool) error {
	ends := []*io.ReadCloser{&p.Stdout, &p.Stderr}
	if merge {
		ends = ends[:1]
	}
	for _, end := range ends {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		*end, tr.outputs = r, append(tr.outputs, w)
	}
	return nil
}

type input struct{ Stream }

func (i input) Close() error { return i.CloseWrite() }

func (tr *tree) exitWith(status int, err error) {
	tr.exit.Do(func() {
		if tr.after != nil {
			tr.after(false)
		}
		tr.status, tr.err = status, err
		close(tr.exited)
	})
}

func (tr *tree) finish() {
	tr.end.Do(func() {
		const sigkill = 128 + 9
		if tr.killed.Load() && tr.tether.Alive() {
			tr.exitWith(sigkill, nil)
		}
		tr.exitWith(-1, tr.tether.options.Lost)
		if tr.err == nil && !tr.killed.Load() {
			_ = tr.tether.tell("-", tr.mark) // A watchdog that is gone has no list to keep.
		}
		tr.stream.Close()
		for _, w := range tr.outputs {
			w.Close()
		}
		if tr.after != nil {
			tr.after(true)
		}
		tr.tether.running.Add(-1)
		close(tr.gone)
	})
}

func (tr *tree) Wait() (int, error) {
	<-tr.exited
	return tr.status, tr.err
}

func (tr *tree) Gone() <-chan struct{} { return tr.gone }

func (tr *tree) Kill() {
	tr.kill.Do(func() {
		tr.killed.Store(true)
		if !tr.tether.stop(tr.mark) {
			tr.exitWith(-1, errors.New("the kill was not confirmed, and the process may still be running"))
		} else {
			// The last output may be on its way, or stuck behind a pipe that no one reads.
			select {
			case <-tr.gone:
			case <-time.After(300 * time.Millisecond):
			}
		}
		tr.finish()
		_ = tr.tether.tell("-", tr.mark)
	})
}
