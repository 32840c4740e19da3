package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// latestListed is how many stored chats an overview has, besides those that are open.
const latestListed = 30

// list is what the watchers of all chats wait on.
type list struct {
	mu sync.Mutex
	// changed is closed and replaced at each change, which version counts.
	changed chan struct{}
	version uint64
	closed  bool
	// overview has all but the chats.
	overview protocol.Overview
}

func newList() *list { return &list{changed: make(chan struct{}), version: 1} }

func (l *list) change(do func(*protocol.Overview)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do(&l.overview)
	l.version++
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *list) touch() { l.change(func(*protocol.Overview) {}) }

func (l *list) close() { l.change(func(*protocol.Overview) { l.closed = true }) }

func (l *list) nextChange() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changed
}

// listWatcher is a protocol.Stream. It gets the overview as it is when it asks, so it never falls behind.
type listWatcher struct {
	host   *Host
	seen   uint64
	closed chan struct{}
	close  func()
}

func (h *Host) watchList() protocol.Stream {
	w := &listWatcher{host: h, closed: make(chan struct{})}
	w.close = sync.OnceFunc(func() { close(w.closed) })
	return w
}

func (w *listWatcher) Close() { w.close() }

func (w *listWatcher) Next(ctx context.Context) ([]protocol.Event, error) {
	l := w.host.list
	for {
		l.mu.Lock()
		changed, version, closed, overview := l.changed, l.version, l.closed, l.overview
		l.mu.Unlock()
		if closed {
			return nil, errClosing
		}
		if version != w.seen {
			w.seen = version
			stored, err := w.host.store.Latest(ctx, latestListed)
			if err != nil {
				return nil, err
			}
			overview.Chats = w.host.summaries(stored)
			return []protocol.Event{{Number: version, Type: protocol.Listed, Overview: &overview}}, nil
		}
		select {
		case <-changed:
		case <-w.closed:
			return nil, protocol.Errorf(protocol.CodeClosed, "the stream is closed")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tasks lists the chats that the host runs or has run.
func (h *Host) tasks(ctx context.Context) ([]protocol.Summary, error) {
	stored, err := h.store.Tasks(ctx)
	return h.summaries(stored), err
}

// summaries describes the stored chats and all open ones that have had work, the latest first.
func (h *Host) summaries(stored []chat.TaskSummary) []protocol.Summary {
	var all []protocol.Summary
	listedAt := map[string]int{}
	for _, c := range h.openChats() {
		if summary, _ := c.summary(); summary.State != "" {
			listedAt[c.id] = len(all)
			all = append(all, summary)
		}
	}
	for _, one := range stored {
		at, listed := listedAt[one.ID]
		switch {
		case !listed:
			state, _ := endOf(one.ID, chat.LastTask{State: one.State})
			all = append(all, summaryOf(one.Summary, state))
		case one.Updated.After(all[at].Updated) && !all[at].State.Busy() && !one.State.Busy():
			// Print mode has gone on with it.
			all[at].State = cmp.Or(one.State, all[at].State)
		}
	}

	placed := map[string]protocol.Summary{}
	for i, one := range all {
		if _, known := placed[one.Workspace]; !known {
			placed[one.Workspace] = h.withProject(one)
		}
		all[i].Project, all[i].Worktree = placed[one.Workspace].Project, placed[one.Workspace].Worktree
	}
	slices.SortStableFunc(all, func(a, b protocol.Summary) int {
		return cmp.Or(b.Updated.Compare(a.Updated), strings.Compare(a.Chat, b.Chat))
	})
	return all
}

// summaryOf takes a chat that no daemon has run for done.
func summaryOf(stored chat.Summary, state protocol.State) protocol.Summary {
	return protocol.Summary{Chat: stored.ID, Title: stored.Title, Workspace: stored.Workspace, State: cmp.Or(state, protocol.Done), Updated: stored.Updated}
}

// summary has no State for a chat that has had no task here, and no Project.
func (c *openChat) summary() (protocol.Summary, *protocol.Result) {
	status, question := c.status(), c.feed.asks()
	c.mu.Lock()
	defer c.mu.Unlock()
	s := protocol.Summary{
		Chat: c.id, Title: status.Title, Workspace: status.Workspace, State: c.state, Updated: c.updated.UTC(), Mode: status.Mode,
		RunningJobs: status.RunningJobs,
	}
	if s.RunningJobs > 0 {
		// A chat that has had only shell lines is listed too, as the way back to its jobs.
		s.State, s.Title = cmp.Or(s.State, protocol.Done), cmp.Or(s.Title, "New chat")
	}
	next := c.current
	if next == nil && len(c.queue) > 0 {
		next = c.queue[0]
	}
	if next == nil {
		return s, c.result
	}
	s.State, s.Title = protocol.Running, cmp.Or(s.Title, chat.TitleFor(next.request.Typed(), next.request.Images))
	if question != nil {
		s.State, s.Asks = protocol.Waiting, question.Text
	}
	if question != nil && question.Kind == protocol.Secret {
		s.Asks = "It needs a password."
	}
	return s, nil
}

// task describes the chat whose id starts with prefix, whether it is open, stored or both.
func (h *Host) task(ctx context.Context, prefix string) (protocol.Summary, error) {
	stored, err := h.store.Find(ctx, prefix)
	id := stored.ID
	if errors.Is(err, chat.ErrNotFound) {
		id = h.unstored(prefix)
	}
	if id == "" {
		// A chat whose first message still waited when the daemon ended has left only that.
		last, _ := h.store.LastTask(ctx, prefix)
		return protocol.Summary{}, fmt.Errorf("%w%s", err, notSent(last))
	}

	var summary protocol.Summary
	if c, _ := h.find(id); c != nil {
		if err := c.takeStoredEnd(ctx); err != nil {
			return summary, err
		}
		summary, summary.Result = c.summary()
		summary.State = cmp.Or(summary.State, protocol.Done)
	} else {
		last, err := h.store.LastTask(ctx, id)
		if err != nil {
			return summary, err
		}
		state, result := endOf(id, last)
		summary = summaryOf(stored, state)
		summary.Result = result
	}
	return h.withProject(summary), nil
}

func (h *Host) withProject(summary protocol.Summary) protocol.Summary {
	if summary.Workspace == "" {
		return summary
	}
	summary.Project = workspace.ProjectOf(summary.Workspace)
	if own := h.worktreeAt(summary.Workspace); own != nil {
		summary.Worktree = own.Branch
	}
	return summary
}

// unstored returns the one open chat without a stored message whose id starts with prefix, or "".
func (h *Host) unstored(prefix string) (id string) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	for _, c := range h.openChats() {
		if prefix == "" || !strings.HasPrefix(c.id, prefix) || c.feed.hasHistory() {
			continue
		}
		if id != "" {
			return ""
		}
		id = c.id
	}
	return id
}
