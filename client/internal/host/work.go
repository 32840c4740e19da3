package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/command"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/shared/protocol"
)

// maxQueue is how many requests may wait in one chat.
const maxQueue = 256

// work is a request in the queue, or the one that runs.
type work struct {
	request protocol.Request
	caller  protocol.Caller
	// stop is set once it runs. joined has the ids of the messages that have steered it.
	stop   context.CancelFunc
	joined []string
}

func errStopped() *protocol.Error { return protocol.Errorf(protocol.CodeStopped, "stopped") }

func (c *openChat) enqueue(request protocol.Request, caller protocol.Caller) (id string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if request.ID == "" {
		request.ID = strings.ToLower(rand.Text()[:12])
	}
	switch {
	case c.closing:
		return "", errNotOpen(c.id)
	case len(c.queue) == maxQueue:
		return "", protocol.Errorf(protocol.CodeBusy, "%d requests are waiting in this chat already", maxQueue)
	case c.seen(request.ID):
		return request.ID, nil
	}
	c.queue, c.updated = append(c.queue, &work{request: request, caller: caller}), time.Now()
	c.emit(protocol.Event{Type: protocol.Queued, Request: &request})
	c.nudge()
	return request.ID, nil
}

// cancel stops the request with that id, or all. One that has not started goes back to its sender whole.
func (c *openChat) cancel(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	meant := func(w *work) bool { return id == "" || w.request.ID == id || slices.Contains(w.joined, id) }
	if c.current != nil && meant(c.current) {
		c.current.stop()
	}
	for _, w := range c.queue {
		if meant(w) {
			result := protocol.Result{Requests: []string{w.request.ID}, Chat: c.id, Error: errStopped(), Unstarted: true, Draft: &w.request}
			c.emit(protocol.Event{Type: protocol.Finished, Result: &result})
		}
	}
	c.queue = slices.DeleteFunc(c.queue, meant)
	c.nudge()
}

// checkMode refuses a caller who may not use the mode that the chat has now. That can change while a request waits.
func (c *openChat) checkMode(caller protocol.Caller) error {
	return command.CheckMode(caller.Rights, c.status().Mode)
}

// takeSteering hands the running task the messages that wait to join it.
func (c *openChat) takeSteering() (messages []protocol.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = slices.DeleteFunc(c.queue, func(w *work) bool {
		r := w.request
		steers := r.Kind == protocol.Message && r.Steer && r.Instead == "" && c.checkMode(w.caller) == nil
		if steers {
			messages, c.current.joined = append(messages, r), append(c.current.joined, r.ID)
			c.emit(protocol.Event{Type: protocol.Joined, Request: &r})
		}
		return steers
	})
	return messages
}

// begin makes the first of the queue the running request, and returns the job that runs it. It needs the lock.
func (c *openChat) begin() func() {
	w := c.queue[0]
	ctx, stop := context.WithCancel(c.host.ctx)
	c.queue, c.current, w.stop = slices.Delete(c.queue, 0, 1), w, stop
	c.emit(protocol.Event{Type: protocol.Started, Request: &w.request})
	return func() {
		defer stop()
		report := func(update progress.Update) { c.emit(protocol.Event{Type: protocol.Progressed, Progress: &update}) }
		c.finish(w, c.run(progress.Listen(ctx, report), w))
	}
}

// guarded returns a panic of do's as an error.
func guarded(do func()) (err error) {
	defer agent.Recover(&err)
	do()
	return nil
}

func (c *openChat) run(ctx context.Context, w *work) protocol.Result {
	var done running.Result
	next := c.id
	fault := guarded(func() {
		done.Err = errors.Join(ctx.Err(), c.prepare(ctx, w))
		if done.Err == nil {
			c.working = true
			done = command.Run(ctx, c.live, w.request, w.caller.Rights)
		}
		if done.Err != nil && ctx.Err() != nil {
			done.Err = errStopped()
		}
		var err error
		next, err = c.followUp(context.WithoutCancel(ctx), done)
		done.Err = errors.Join(done.Err, err)
	})
	c.working = false
	if fault != nil {
		done.Err = fault
	}
	if _, panicked := errors.AsType[*agent.PanicError](done.Err); panicked {
		c.logFault(done.Err)
		// The tools may have been left in any state.
		c.reloadLater(protocol.Change{Restart: true})
	}
	return protocol.Result{
		Chat: next, Text: done.Text, Error: errorOf(done.Err), Turns: done.Turns, Usage: done.Usage,
		Changes: done.Changes, CheckpointGap: done.CheckpointGap, Draft: done.Draft, Plan: done.Plan,
	}
}

func (c *openChat) prepare(ctx context.Context, w *work) error {
	if err := c.checkMode(w.caller); err != nil {
		return err
	}
	if err := c.followStoredFolder(ctx); err != nil {
		return err
	}
	if command.IsTask(w.request) && len(c.live.Branch().History()) > 0 {
		c.noteRunning()
	}
	return c.live.Refresh(ctx)
}

// followUp does what a request has left to the host, and returns the chat in which its sender goes on.
func (c *openChat) followUp(ctx context.Context, done running.Result) (next string, err error) {
	if done.Workspace == c.live.Root {
		err = c.restart(ctx)
	} else if done.Workspace != "" {
		err = c.leaveWorktree(ctx, done.Workspace)
	}
	c.describe(ctx)
	if c.host.options.Daemon {
		c.live.DescribeSandbox()
	}
	c.keepChoices()
	if done.Next == nil {
		return c.id, err
	}
	if done.Next.ID() == c.id {
		c.live.SwitchBranch(done.Next)
		return c.id, err
	}
	return c.openNext(ctx, done.Next)
}

// openNext opens another chat with this one's settings. One that the daemon has run keeps its own.
func (c *openChat) openNext(ctx context.Context, branch *chat.Branch) (id string, err error) {
	next := newOpenChat(c.host, protocol.Options{})
	next.settings = c.currentSettings()
	c.mu.Lock()
	next.warned = maps.Clone(c.warned)
	c.mu.Unlock()
	if c.host.options.Daemon {
		if err := next.recallOptions(ctx, branch.ID()); err != nil {
			return c.id, err
		}
	}
	next.followWorktree(ctx, branch.ID(), c.live.Root)
	a, err := next.loadApp(ctx)
	if err == nil {
		next, err = c.host.start(ctx, next, a, branch, protocol.Opening{Join: true})
	}
	if err != nil {
		return c.id, err
	}
	return next.id, nil
}

func (c *openChat) finish(w *work, result protocol.Result) {
	// Only this goroutine adds to joined.
	result.Requests = append([]string{w.request.ID}, w.joined...)
	wasTask := c.noted
	c.noteEnded(result)
	c.questions.takeApprovals() // A call that was stopped has no result to carry them.

	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, c.updated = nil, time.Now()
	if wasTask {
		c.setEnd(result.State(), &result)
	} else if command.RunsProgram(w.request) && (c.state == "" || c.state == protocol.Done) {
		c.result = &result
	}
	c.noteUse()
	c.emit(protocol.Event{Type: protocol.Finished, Result: &result})
}

func errorOf(err error) *protocol.Error {
	if _, unverified := errors.AsType[*remote.VerificationError](err); unverified {
		return protocol.Errorf(protocol.CodeUnverified, "%w", err)
	}
	return protocol.ErrorOf(err)
}

// logFault logs where a panic came from. Its value may hold anything, so the log gets only the runtime's own.
func (c *openChat) logFault(err error) {
	fault, is := errors.AsType[*agent.PanicError](err)
	if !is {
		return
	}
	value := fmt.Sprintf("a %T", fault.Value)
	if own, isRuntimes := fault.Value.(runtime.Error); isRuntimes {
		value = own.Error()
	}
	c.host.options.Log.Error("panic", "chat", c.id, "value", value, "stack", string(fault.Stack))
}
