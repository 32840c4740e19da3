package browser

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
)

const maxTabs = 20

type tab struct {
	number  int
	target  proto.TargetTargetID
	session proto.TargetSessionID
	crashed atomic.Bool

	// These are guarded by the session's mu.
	// site is what acting on the tab needs. A blank or error page keeps that of the page it came from.
	site tool.Need
	// origin is the address that site was read from, or nil.
	origin  *url.URL
	loading bool
	// pending has the requests since the last action whose answers may change the page.
	pending  map[proto.FetchRequestID]bool
	active   time.Time
	document proto.FetchRequestID
	received int
	log      consoleLog

	// These belong to the running call.
	refs  []refRange
	shown view
}

// addTab runs under mu. A popup does not become the current tab by itself.
func (s *session) addTab(e event) *tab {
	s.lastTab++
	t := &tab{number: s.lastTab, target: e.TargetInfo.TargetID, session: e.SessionID, pending: map[proto.FetchRequestID]bool{}}
	if opener := s.tabOf(e.TargetInfo.OpenerID); opener != nil {
		t.site, t.origin = opener.site, opener.origin
	}
	t.movedTo(s.options.Root, e.TargetInfo)
	s.tabs = slices.Insert(s.tabs, 0, t)
	if len(s.tabs) > maxTabs {
		s.noteLocked(fmt.Sprintf("a new tab was closed, because %d are open", maxTabs))
		s.send("", proto.TargetCloseTarget{TargetID: t.target})
	}
	return t
}

func (t *tab) movedTo(root string, info proto.TargetTargetInfo) {
	// Only the host or path counts, and Chromium takes some queries and paths that Go does not.
	address, _, _ := strings.Cut(strings.TrimPrefix(info.URL, "blob:"), "#")
	if parts := strings.SplitN(address, "/", 4); len(parts) == 4 && strings.HasPrefix(address, "http") {
		address = strings.Join(parts[:3], "/")
	}
	if target, err := web.ParseTarget(root, address); err == nil {
		t.site, t.origin = target.Need, target.URL
	}
}

// tabOf runs under mu.
func (s *session) tabOf(target proto.TargetTargetID) *tab {
	if i := slices.IndexFunc(s.tabs, func(t *tab) bool { return t.target == target }); i >= 0 {
		return s.tabs[i]
	}
	return nil
}

func (s *session) currentTab() *tab {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.tabs) == 0 {
		return nil
	}
	return s.tabs[len(s.tabs)-1]
}

func (s *session) site(t *tab) tool.Need {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t == nil {
		return tool.Need{}
	}
	return t.site
}

// showsSandbox reports whether the tab's site is a server in the sandbox.
func (s *session) showsSandbox(t *tab) bool {
	if t == nil {
		return false
	}
	s.mu.Lock()
	origin := t.origin
	s.mu.Unlock()
	return origin != nil && s.options.Guard.Serves(origin)
}

// switchTo makes the first tab that matches the current one, if there is any.
func (s *session) switchTo(matches func(*tab) bool) *tab {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.tabs, matches)
	if i < 0 {
		return nil
	}
	t := s.tabs[i]
	s.tabs = append(slices.Delete(s.tabs, i, i+1), t)
	s.send(t.session, proto.PageBringToFront{})
	return t
}

func (s *session) openTab(ctx context.Context) error {
	s.mu.Lock()
	count := len(s.tabs)
	s.mu.Unlock()
	if count >= maxTabs {
		return fmt.Errorf("%d tabs are open; close one first", count)
	}
	to := s.to(ctx, "")
	to.timeout = startTimeout
	created, err := proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: s.private}.Call(to)
	if err != nil {
		return fmt.Errorf("open a tab: %w", err)
	}
	s.until(ctx, startTimeout, func() bool { return s.tabOf(created.TargetID) != nil })
	t := s.switchTo(func(t *tab) bool { return t.target == created.TargetID })
	if t == nil {
		return errGone
	}
	// The time that its process takes to start is not the page's to answer for.
	to.id = t.session
	_, err = proto.RuntimeEvaluate{Expression: "0"}.Call(to)
	return err
}

// interrupt stops the loading of a tab, and the scripts that its frames are running.
func (s *session) interrupt(t *tab) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send(t.session, proto.PageStopLoading{})
	for id, a := range s.attached {
		if a.tab == t {
			s.send(id, proto.RuntimeTerminateExecution{})
		}
	}
}

func (p page) tabs(a args) (tool.Result, error) {
	if a.Tab != 0 {
		if p.tab = p.session.switchTo(func(t *tab) bool { return t.number == a.Tab }); p.tab == nil {
			return tool.Result{}, fmt.Errorf(`there is no tab %d; the action "tabs" alone lists them`, a.Tab)
		}
		return p.snapshot(args{})
	}
	p.session.mu.Lock()
	all := slices.SortedFunc(slices.Values(p.session.tabs), func(a, b *tab) int { return a.number - b.number })
	p.session.mu.Unlock()
	var list strings.Builder
	for _, t := range all {
		about, err := proto.TargetGetTargetInfo{TargetID: t.target}.Call(p.session.to(p.ctx, ""))
		if refused(err) {
			continue // It has just closed.
		} else if err != nil {
			return tool.Result{}, err
		}
		fmt.Fprintf(&list, "%d. %s, %s", t.number, web.Brief(about.TargetInfo.Title, 100), web.Brief(about.TargetInfo.URL, 300))
		if t == p.tab {
			list.WriteString(" (current)")
		}
		list.WriteString("\n")
	}
	return tool.Text(list.String()), nil
}

func (p page) closeTab(args) (tool.Result, error) {
	if _, err := (proto.TargetCloseTarget{TargetID: p.tab.target}).Call(p.session.to(p.ctx, "")); err != nil {
		return tool.Result{}, err
	}
	p.session.until(p.ctx, p.session.options.Timeout, func() bool { return p.session.tabOf(p.tab.target) == nil })
	return p.outcome()
}
