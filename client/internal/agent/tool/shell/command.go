package shell

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// floodBytes is how much unread output is taken for endless.
const floodBytes = 1 << 30

// command is a started command line, with all that it starts.
type command struct {
	line    string
	remote  bool
	started time.Time
	process *sandbox.Process
	// confined is nil outside a sandbox.
	confined *confinement.Process
	output   *output
	cancel   context.CancelCauseFunc

	// exited is closed when the shell has exited, and guards status and err.
	exited chan struct{}
	status int
	err    error
	// done is closed when nothing runs and all output is in, and guards stopped.
	done    chan struct{}
	stopped error
	// lossTold says that the model has heard of err.
	lossTold atomic.Bool
}

// quietEnv keeps programs from waiting for a person or drawing for a terminal.
func quietEnv() []string {
	return []string{
		"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat",
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive",
		// Else Python holds its output back from a pipe, and loses it when it is killed.
		"PYTHONUNBUFFERED=1",
		// The permission gate takes "cd x" to lead to ./x.
		"CDPATH=",
	}
}

// start may take long, to pull an image or to reconnect. Until it returns, the call's context
// can stop it and hears of its progress.
func (s *Shell) start(call context.Context, line string, confined *confinement.Process, at place) (*command, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, errors.New("the shell is closed")
	}
	s.running.Add(1)
	chat := s.chat
	s.mu.Unlock()

	ctx, cancel := context.WithCancelCause(context.WithoutCancel(call))
	release := context.AfterFunc(s.life, func() { cancel(nil) })
	started := context.AfterFunc(call, func() { cancel(errors.New("stopped before it finished")) })
	spec := sandbox.Spec{Script: line, Dir: at.dir, Env: quietEnv(), MergeStderr: true}
	confined.Apply(&spec)
	process, err := at.runner.Start(ctx, spec)
	started()
	if err != nil {
		release()
		cancel(nil)
		s.running.Done()
		return nil, err
	}
	c := &command{
		line: line, started: time.Now(), process: process, output: newOutput(s.options.SpillDir, chat), cancel: cancel,
		confined: confined, remote: at.access == tool.Remote, exited: make(chan struct{}), done: make(chan struct{}),
	}
	go func() {
		defer s.running.Done()
		defer release()
		c.follow(ctx)
		s.countJobs()
	}()
	return c, nil
}

func (c *command) follow(ctx context.Context) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		c.collect()
	}()
	c.status, c.err = c.process.Wait()
	close(c.exited)
	<-c.process.Gone()
	select {
	case <-drained:
	case <-ctx.Done():
		c.process.Kill()
		// A process that is out of the runner's reach may hold the pipe for ever.
		select {
		case <-drained:
		case <-time.After(500 * time.Millisecond):
		}
	}
	c.process.Close()
	<-drained
	if c.stopped = context.Cause(ctx); errors.Is(c.stopped, context.Canceled) {
		c.stopped = errors.New("killed because the agent is closing")
	}
	c.cancel(nil)
	close(c.done)
}

func (c *command) collect() {
	defer c.output.end()
	// Most commands print little, and are not worth a large buffer.
	buffer := make([]byte, 2<<10)
	for {
		n, err := c.process.Stdout.Read(buffer)
		if c.output.add(buffer[:n]) > floodBytes {
			c.cancel(errors.New("killed after printing more than 1 GiB; send such output to a file"))
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < 64<<10 {
			buffer = make([]byte, 64<<10)
		}
	}
}

// await returns when the shell has exited, or has been killed. The time that the command waits for
// the person's answers does not count.
func (c *command) await(ctx context.Context, timeout time.Duration) {
	const step = 50 * time.Millisecond
	for left := timeout; left > 0; left = timeout + c.confined.Waited() - time.Since(c.started) {
		select {
		case <-c.exited:
			return
		case <-ctx.Done():
			c.stop(errors.New("stopped before it finished"))
			return
		case <-time.After(max(left, step)):
		}
	}
	advice := "raise timeout_seconds, or set background"
	if c.remote {
		advice = "raise timeout_seconds"
	}
	c.stop(fmt.Errorf("timed out after %g s and was killed; %s", timeout.Seconds(), advice))
}

// stop kills the command and waits until what it had printed is in.
func (c *command) stop(why error) {
	c.cancel(why)
	<-c.done
}

// endsSoon reports whether the command, whose shell has exited, comes to an end at once. It
// waits in steps, so that a pause of the whole agent does not use up the time. With no
// process in sight it waits longer, since then only a busy machine is likely to be the cause.
func (c *command) endsSoon(ctx context.Context, lag time.Duration) bool {
	const step, withProcess, without = 25 * time.Millisecond, 10, 40
	for steps := 0; steps < withProcess || steps < int(lag/step) && ctx.Err() == nil || steps < without && isClosed(c.process.Gone()); steps++ {
		select {
		case <-c.done:
			return true
		case <-time.After(step):
		}
	}
	return false
}

// failure says what has gone wrong so far, if anything.
func (c *command) failure() string {
	switch {
	case isClosed(c.done) && c.stopped != nil && c.err != nil:
		return c.stopped.Error() + "; but " + c.err.Error()
	case isClosed(c.done) && c.stopped != nil:
		return c.stopped.Error()
	case !isClosed(c.exited):
		return ""
	case c.err != nil:
		return c.err.Error()
	case c.status != 0:
		return fmt.Sprintf("exit status %d", c.status)
	}
	return ""
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
