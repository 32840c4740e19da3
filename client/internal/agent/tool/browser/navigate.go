package browser

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

const (
	// quiet is how long a page must do nothing to count as ready.
	quiet = 150 * time.Millisecond
	// maxQuietWait is the longest wait for a loaded page's requests, some of which never end.
	maxQuietWait = 2 * time.Second
)

func (p page) open(target web.Target) (tool.Result, error) {
	s := p.session
	s.enclosure.Named(target)
	s.mu.Lock()
	clear(s.unreachable)
	if target.Need.Access == tool.Read {
		s.namedFile = target.Need.Target
	}
	s.mu.Unlock()
	p.tab.shown = view{}

	return p.act(func() error {
		went, err := proto.PageNavigate{URL: target.URL.String()}.Call(p.to(p.main()))
		switch {
		case errors.Is(err, errStuck):
			s.send(p.tab.session, proto.PageStopLoading{})
			return fmt.Errorf("%s sent no answer within %g s", target.URL.Redacted(), s.options.Timeout.Seconds())
		case err != nil || went.ErrorText == "":
			return err
		}
		p.awaitQuiet()
		s.mu.Lock()
		defer s.mu.Unlock()
		if reason := s.unreachable[egress.HostPort(target.URL)]; reason != nil {
			went.ErrorText = reason.Error()
		}
		if went.ErrorText == "net::ERR_CERT_AUTHORITY_INVALID" {
			went.ErrorText += "\n" + environ.AuthorityAdvice
		}
		return fmt.Errorf("%s could not be opened: %s", target.URL.Redacted(), went.ErrorText)
	})
}

func (p page) back(args) (tool.Result, error) {
	to := p.to(p.main())
	history, err := proto.PageGetNavigationHistory{}.Call(to)
	if err != nil {
		return tool.Result{}, err
	}
	if history.CurrentIndex < 1 || history.Entries[history.CurrentIndex-1].URL == "about:blank" {
		return tool.Result{}, errors.New("this tab has no earlier page")
	}
	return p.act(func() error {
		return proto.PageNavigateToHistoryEntry{EntryID: history.Entries[history.CurrentIndex-1].ID}.Call(to)
	})
}

// act does something, waits for the page to react, and follows it to a tab that it opens.
func (p page) act(do func() error) (tool.Result, error) {
	s := p.session
	s.mu.Lock()
	clear(p.tab.pending)
	lastTab := s.lastTab
	s.mu.Unlock()
	// A page that closes itself on a click does not live to confirm it.
	if err := do(); err != nil && (s.currentTab() == p.tab || p.tab.crashed.Load()) {
		return tool.Result{}, err
	}
	p.awaitQuiet()
	if opened := s.switchTo(func(t *tab) bool { return t.number > lastTab }); opened != nil {
		popup := p
		popup.tab = opened
		popup.awaitQuiet()
	}
	return p.outcome()
}

// outcome tells what changed in the tab, or shows the one that has taken its place.
func (p page) outcome() (tool.Result, error) {
	now := p.session.currentTab()
	switch now {
	case p.tab:
		return p.changes()
	case nil:
		return tool.Text("The tab is closed, and no other is open."), nil
	}
	p.session.note(fmt.Sprintf("this is tab %d, which is now the current one", now.number))
	p.tab = p.session.switchTo(func(t *tab) bool { return t == now })
	if p.tab == nil {
		return tool.Result{}, errNoPage
	}
	return p.snapshot(args{})
}

// awaitQuiet waits for the page to load, and then briefly for what its scripts have asked for.
func (p page) awaitQuiet() {
	s, t := p.session, p.tab
	start, loaded := time.Now(), time.Now()
	stillLoading := false
	s.until(p.ctx, s.options.Timeout, func() bool {
		if stillLoading = t.loading && s.tabOf(t.target) != nil; stillLoading {
			loaded = time.Now()
			return false
		}
		return time.Since(loaded) > maxQuietWait || len(t.pending) == 0 && min(time.Since(start), time.Since(t.active)) > quiet
	})
	if stillLoading {
		s.send(t.session, proto.PageStopLoading{})
		s.note("the page had not finished loading, and was stopped")
	}
}
