package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/shared/protocol"
)

// openChat is a chat that the host has open. Its goroutine, in serve, does all its work.
type openChat struct {
	host      *Host
	id        string
	feed      *feed
	questions *questions
	// wake tells the goroutine to look for work. closed is closed when it has ended.
	wake   chan struct{}
	closed chan struct{}
	idle   *time.Timer

	// These are the goroutine's alone, once that has started.
	app *app.App
	// working says that what is stored now is the running request's doing, and noted that the store
	// has that request as the chat's task.
	working, noted bool

	// changing is held while live is replaced, and by other goroutines while they use it.
	changing sync.Mutex
	live     *running.Chat

	// noting is held, before mu, while the store's note of the task is written. It guards waiting, which is
	// what that has of the queue, and kept.
	noting  sync.Mutex
	waiting []string
	kept    map[*work]kept

	mu       sync.Mutex
	settings chatSettings
	queue    []*work
	current  *work
	// upkeep comes before the next request, and is no work of the person's.
	upkeep []func(context.Context)
	// recent has the ids of the latest requests.
	recent []string
	// state and taskResult are how the last task ended, and result is the Summary's. updated is when anything last ended.
	state              protocol.State
	taskResult, result *protocol.Result
	updated            time.Time
	// unwanted closes the chat as soon as it is unused, and closing says that this has begun.
	unwanted, closing bool
	warned            map[string]bool
}

func newOpenChat(h *Host, options protocol.Options) *openChat {
	c := &openChat{
		host: h, wake: make(chan struct{}, 1), closed: make(chan struct{}),
		settings: chatSettings{Options: options}, warned: map[string]bool{},
	}
	c.idle = time.NewTimer(h.options.IdleTime)
	if !h.options.Daemon {
		c.idle.Stop()
	}
	c.feed = newFeed(h.options.Daemon, c.watcherLeft)
	c.questions = newQuestions(c.emit, h.options.Daemon)
	return c
}

func (c *openChat) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *openChat) watcherLeft() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noteUse()
	c.nudge()
}

// emit passes an event to the watchers, and tells the list of those that change a chat's line in it.
func (c *openChat) emit(e protocol.Event) {
	before := c.feed.status()
	c.feed.emit(e)
	switch e.Type {
	case protocol.Queued, protocol.Finished, protocol.Asked, protocol.Answered:
		c.host.list.touch()
	case protocol.StatusChanged:
		now := e.Status
		relabelled := now.Title != before.Title || now.Mode != before.Mode || now.Workspace != before.Workspace
		if relabelled || now.RunningJobs != before.RunningJobs {
			c.host.list.touch()
		}
	}
}

func (c *openChat) status() protocol.Status { return c.feed.status() }

func (c *openChat) currentSettings() chatSettings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings
}

// warn says a thing once, although the settings are read again and again.
func (c *openChat) warn(code protocol.Code, text string) {
	c.mu.Lock()
	again := c.warned[text]
	c.warned[text] = true
	c.mu.Unlock()
	switch {
	case again:
	case c.host.options.Warn != nil:
		c.host.options.Warn(code, text)
	default:
		c.emit(protocol.Event{Type: protocol.Noticed, Code: code, Text: text})
	}
}

// serve does the chat's work until it is closed.
func (c *openChat) serve() {
	defer c.release()
	for {
		job, open := c.take()
		if !open {
			return
		}
		if job != nil {
			job()
			continue
		}
		select {
		case <-c.wake:
		case <-c.idle.C:
			c.rest()
		}
	}
}

// take returns the next job, or nil if there is none yet.
func (c *openChat) take() (job func(), open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unwanted && c.unused() {
		c.closing = true
	}
	switch {
	case c.closing:
		return nil, false
	case len(c.upkeep) > 0:
		do := c.upkeep[0]
		c.upkeep = c.upkeep[1:]
		return func() { c.keepUp(do) }, true
	case len(c.queue) > 0:
		return c.begin(), true
	}
	return nil, true
}

// rest frees what an idle chat holds, and closes it unless it is watched.
func (c *openChat) rest() {
	c.live.Rest()
	c.closeIfUnused()
}

// noteUse starts the time anew after which the chat counts as idle. It needs the lock.
func (c *openChat) noteUse() {
	if c.host.options.Daemon {
		c.idle.Reset(c.host.options.IdleTime)
	}
}

func (c *openChat) keepUp(do func(context.Context)) {
	if err := guarded(func() { do(c.host.ctx) }); err != nil {
		c.logFault(err)
		c.warn(protocol.CodeFailed, err.Error())
	}
}

// later has the goroutine call do before the next request.
func (c *openChat) later(do func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.upkeep = append(c.upkeep, do)
	c.nudge()
}

// whenIdle has the goroutine call do now, and waits for it. It refuses while the chat has work.
func (c *openChat) whenIdle(ctx context.Context, do func(context.Context) error) error {
	if c.busy() {
		return protocol.Errorf(protocol.CodeBusy, "the chat %s is at work; stop its task, or wait for its end", c.id)
	}
	done := make(chan error, 1)
	c.later(func(context.Context) {
		var err error
		if fault := guarded(func() { err = do(ctx) }); fault != nil {
			err = fault
		}
		done <- err
	})
	select {
	case err := <-done:
		return err
	case <-c.closed:
		return errNotOpen(c.id)
	}
}

func (c *openChat) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current != nil || len(c.queue) > 0
}

// unused needs the lock.
func (c *openChat) unused() bool { return c.current == nil && len(c.queue) == 0 && !c.feed.watched() }

// keepOpen takes back an earlier wish to close the chat. It reports false if it is too late for that.
func (c *openChat) keepOpen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unwanted = false
	c.noteUse()
	return !c.closing
}

// closeWhenUnused reports whether that is now.
func (c *openChat) closeWhenUnused() bool {
	c.mu.Lock()
	c.unwanted = true
	c.mu.Unlock()
	return c.closeIfUnused()
}

func (c *openChat) closeIfUnused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closing = c.closing || c.unused()
	c.nudge()
	return c.closing
}

// close stops the work, and does not wait.
func (c *openChat) close() {
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	c.cancel("")
	c.nudge()
}

func (c *openChat) awaitClosed(ctx context.Context) error {
	select {
	case <-c.closed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *openChat) watch(after uint64, secrets bool) (protocol.Stream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing {
		return nil, errNotOpen(c.id)
	}
	return c.feed.watch(after, secrets), nil
}

// seen reports whether a request with this id has come before, and notes that it has now. It needs the lock.
func (c *openChat) seen(id string) bool {
	const mostRecent = 2 * maxQueue
	if slices.Contains(c.recent, id) {
		return true
	}
	c.recent = append(c.recent[max(len(c.recent)-mostRecent, 0):], id)
	return false
}
