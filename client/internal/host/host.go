// Package host runs chats, and is the one implementation of protocol.Service.
//
// Print mode has a Host in its own process, and the daemon has the one that all other clients
// share. Each open chat has a goroutine that does its work, one request at a time, and a feed that
// numbers its events for whoever watches. Nothing here depends on anyone watching.
//
// Locks are taken in this order: the host's, a chat's, its feed's, the list's.
package host

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Options is what a Host is made from.
type Options struct {
	// App is what each chat's App starts from. Its Env finds the data folder, and is that of a chat
	// which brings none.
	App app.Options
	// Warn, if set, takes the warnings about settings, skills and sync. Otherwise they are the chats' notices.
	Warn func(code protocol.Code, text string)
	// Daemon is set for a host that outlives its clients. It remembers how each chat's task stands,
	// follows what other processes store, drops a watcher that falls behind, and frees idle chats.
	Daemon bool
	// IdleTime is how long a daemon's chat may have no work. Then it gives up its browser, MCP
	// servers and Python, and is closed unless someone watches it.
	IdleTime time.Duration
	// AtWorkElsewhere, if set, returns a chat that another process runs in a workspace, or "".
	AtWorkElsewhere func(workspace string) (chat string)
	// Log gets no text of a chat. It may be nil.
	Log *slog.Logger
	// Tools are offered in every chat, besides the built-in ones.
	Tools []tool.Tool
}

// Host is safe for concurrent use.
type Host struct {
	options Options
	paths   config.Paths
	store   *chat.Store
	// ctx ends all work.
	ctx     context.Context
	workers sync.WaitGroup
	list    *list
	sync    *accountSync
	// reclaimer is asked whenever a chat opens or closes.
	reclaimer *reclaimer
	// stopNews ends the watch on the store.
	stopNews func()

	mu      sync.Mutex
	chats   map[string]*openChat
	closing bool
}

// New opens the chat store. Ending ctx stops all work, and Close must be called all the same.
func New(ctx context.Context, options Options) (*Host, error) {
	paths, err := config.DefaultPaths(options.App.Env)
	if err != nil {
		return nil, err
	}
	store, err := app.OpenChats(ctx, paths.Data)
	if err != nil {
		return nil, err
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	options.App.SharedChats, options.App.Sandboxes = store, &toolset.Shared{}
	h := &Host{options: options, paths: paths, store: store, ctx: ctx, list: newList(), chats: map[string]*openChat{}, stopNews: func() {}}
	h.sync = &accountSync{host: h}
	h.reclaimer = h.startReclaimer()
	if options.Daemon {
		h.stopNews = h.followStore()
	}
	return h, nil
}

// Close stops the work, ends every process that the chats have started, and syncs once more.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closing = true
	h.mu.Unlock()

	for _, c := range h.openChats() {
		c.close()
	}
	h.workers.Wait()
	h.reclaimer.stop()
	h.stopNews()
	h.list.close()
	h.sync.stop()
	return h.store.Close()
}

// Busy counts the chats that have work, whether or not it waits for an answer.
func (h *Host) Busy() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.countBusy()
}

// countBusy needs the lock.
func (h *Host) countBusy() (count int) {
	for _, c := range h.chats {
		if c.busy() {
			count++
		}
	}
	return count
}

// RefuseIfIdle has the host take no more work from now on, if it has none. It reports whether it did.
func (h *Host) RefuseIfIdle() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.countBusy() == 0 {
		h.closing = true
	}
	return h.closing
}

// Changed is closed when any chat's state next changes.
func (h *Host) Changed() <-chan struct{} { return h.list.nextChange() }

func (h *Host) openChats() []*openChat {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.chats))
}

var errClosing = protocol.Errorf(protocol.CodeClosed, "the daemon is ending")

// explainIfClosing is for a call that may find the store closed. Its caller can then ask the next daemon.
func (h *Host) explainIfClosing(err error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil && h.closing {
		return errClosing
	}
	return err
}

// withChat runs do with an open chat, while the host cannot begin to close.
func (h *Host) withChat(id string, do func(*openChat) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.chats[id]
	switch {
	case h.closing:
		return errClosing
	case c == nil:
		return errNotOpen(id)
	}
	return do(c)
}

// find returns an open chat.
func (h *Host) find(id string) (found *openChat, err error) {
	err = h.withChat(id, func(c *openChat) error {
		found = c
		return nil
	})
	return found, err
}

func errNotOpen(id string) error {
	return protocol.Errorf(protocol.CodeNotOpen, "the chat %q is not open", id)
}

// add registers a chat and starts its goroutine. If one with its id is open, it returns that instead.
func (h *Host) add(c *openChat) (*openChat, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closing {
		return nil, errClosing
	}
	if other := h.chats[c.id]; other != nil && other.keepOpen() {
		return other, nil
	}
	h.chats[c.id] = c
	h.reclaimer.request()
	h.workers.Go(func() {
		c.serve()
		h.remove(c)
		close(c.closed)
	})
	return c, nil
}

func (h *Host) remove(c *openChat) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.chats[c.id] == c {
		delete(h.chats, c.id)
	}
	h.reclaimer.request()
	h.list.touch()
}

// warn tells of something that concerns no one chat.
func (h *Host) warn(code protocol.Code, text string) {
	if h.options.Warn != nil {
		h.options.Warn(code, text)
		return
	}
	for _, c := range h.openChats() {
		c.warn(code, text)
	}
}

// checkPaths refuses an environment of another person's folders. "~" in a rule would mean one
// folder to the gate and another to the shell.
func (h *Host) checkPaths(paths config.Paths) error {
	if paths.Home == h.paths.Home && paths.Data == h.paths.Data {
		return nil
	}
	return fmt.Errorf("the daemon serves the home folder %s with its data in %s, and this environment has %s and %s\n"+
		"Set XDG_DATA_HOME so that each home has a data folder of its own.", h.paths.Home, h.paths.Data, paths.Home, paths.Data)
}
