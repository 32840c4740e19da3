package gui

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

// windowHeader has the name that a page has given itself, and keeps over a reload.
const windowHeader = "Agent-Code-Window"

var errClosing = errors.New("agent-code is ending")

// windows gives each window a view of its own, so that two can show different chats, and what one
// has typed never lands in the other. It is safe for concurrent use.
type windows struct {
	ctx     context.Context
	options view.Options
	// grace is how long a window may be gone before it counts as closed.
	grace time.Duration

	mu sync.Mutex
	// first was opened at the start, and waits for the first window.
	first  *view.View
	byName map[string]*window
	latest *window
	// start is the page that the next new window shows.
	start  page.Name
	closed bool
}

type window struct {
	view *view.View
	// streams counts its open event streams, and left is when the last one ended.
	streams int
	left    time.Time

	finding sync.Mutex
	finder  transcript.Finder
}

func openWindows(ctx context.Context, options view.Options, grace time.Duration) (*windows, error) {
	first, err := view.Open(ctx, options)
	return &windows{ctx: ctx, options: options, grace: grace, first: first, byName: map[string]*window{}, start: page.Chat}, err
}

// of returns the window that a request is from. A new one starts in the chat that the latest shows.
func (ws *windows) of(r *http.Request) (*window, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	name := r.Header.Get(windowHeader)
	switch {
	case ws.closed:
		return nil, errClosing
	case ws.byName[name] != nil:
	case ws.first != nil:
		ws.byName[name], ws.first = &window{view: ws.first, left: time.Now()}, nil
	default:
		options := ws.options
		options.Opening, options.Start = ws.latest.view.Alongside(), ws.start
		opened, err := view.Open(ws.ctx, options)
		if err != nil {
			return nil, err
		}
		ws.byName[name], ws.start = &window{view: opened, left: time.Now()}, page.Chat
	}
	ws.latest = ws.byName[name]
	return ws.latest, nil
}

func (ws *windows) startNextAt(start page.Name) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.start = start
}

// count notes that an event stream of a window has begun or ended.
func (ws *windows) count(w *window, change int) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w.streams, w.left = w.streams+change, time.Now()
}

// closeGone closes the views of the windows that have gone. Call it while another is open: the
// last ones stay, to tell of their tasks.
func (ws *windows) closeGone() {
	var gone []*view.View
	ws.mu.Lock()
	maps.DeleteFunc(ws.byName, func(_ string, w *window) bool {
		isGone := w.streams == 0 && time.Since(w.left) >= ws.grace && w != ws.latest
		if isGone {
			gone = append(gone, w.view)
		}
		return isGone
	})
	ws.mu.Unlock()
	for _, v := range gone {
		v.Close()
	}
}

func (ws *windows) views() (all []*view.View) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.byName {
		all = append(all, w.view)
	}
	if ws.first != nil {
		all = append(all, ws.first)
	}
	return all
}

// busy lists the chats at work that any window has used.
func (ws *windows) busy() (chats []string) {
	for _, v := range ws.views() {
		chats = append(chats, v.Busy()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(chats)))
}

// close returns the chats whose tasks go on.
func (ws *windows) close() (busy []string) {
	ws.mu.Lock()
	ws.closed = true
	ws.mu.Unlock()
	for _, v := range ws.views() {
		v.Close()
	}
	return ws.busy()
}
