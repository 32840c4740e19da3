// Package browser provides the browser tool: a headless Chromium that starts on first use.
//
// Chromium has no network of its own. All its pages' traffic goes through an egress proxy, and every
// file that it would load is put to this package first. Of go-rod only the protocol client is
// used: the launcher downloads browsers and drops helper programs.
package browser

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/proc"
)

//go:embed browser.json
var specs embed.FS

const defaultTimeout = 15 * time.Second

// Options configures a Browser.
type Options struct {
	// Env is where Chromium is looked for, and what it runs in.
	Env environ.Env
	// Path is the setting browser.path.
	Path  string
	Guard *egress.Guard
	// Allows reports whether a host needs no question. It may be nil.
	Allows func(host string) bool
	// Root is the resolved workspace, outside which no file is loaded.
	Root string
	// Readable says whether a page may load a file of the workspace. It is called from any
	// goroutine and must not wait for the person. Nil allows every file.
	Readable func(abs string) bool
	// Showable is asked too about a file that would be drawn as a page or a frame, since a screenshot
	// cannot be masked. A script with a token in it still loads. Nil allows every file.
	Showable func(abs string) bool
	// Approve asks about a private HOST:PORT that the model named. If it is nil, the answer is no.
	Approve func(ctx context.Context, hostport string) error
	// AlsoSecret names variables to keep from Chromium, beyond those that proc.Environ knows.
	AlsoSecret []string
	// Timeout limits the loading of a page, and each wait for its answer. Zero is 15 s.
	Timeout time.Duration
}

// Browser runs one call at a time.
type Browser struct {
	options    Options
	supervisor proc.Supervisor
	life       context.Context
	end        context.CancelFunc
	// session is nil while Chromium is not running. It changes only under mu.
	session atomic.Pointer[session]

	mu sync.Mutex
	// nextRef outlasts Chromium, so that an old ref never comes to mean another element.
	nextRef int
}

// New starts nothing.
func New(o Options) *Browser {
	if o.Timeout == 0 {
		o.Timeout = defaultTimeout
	}
	life, end := context.WithCancel(context.Background())
	return &Browser{options: o, life: life, end: end, nextRef: 1}
}

// Tool returns the browser tool.
func (b *Browser) Tool() tool.Tool { return tool.Define(specs, "browser", b.prepare) }

// Close stops a running call, ends Chromium and deletes its profile.
func (b *Browser) Close() {
	b.end()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
	b.supervisor.Close()
}

func (b *Browser) stop() {
	if s := b.session.Swap(nil); s != nil {
		s.close()
	}
}

// run adds to a step's result whatever happened meanwhile.
func (b *Browser) run(ctx context.Context, a args, do step) (tool.Result, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return tool.Result{}, proc.ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()

	result, err := b.attempt(ctx, a, do)
	if ctx.Err() != nil {
		return tool.Result{}, ctx.Err()
	} else if err != nil {
		result = tool.Result{Text: err.Error(), IsError: true}
	}
	if s := b.session.Load(); s != nil {
		for _, note := range s.takeNotes() {
			result.Text = strings.TrimRight(result.Text, "\n") + "\n[" + note + "]"
		}
	}
	return result, nil
}

func (b *Browser) attempt(ctx context.Context, a args, do step) (tool.Result, error) {
	p, err := b.page(ctx, a)
	if err != nil {
		return tool.Result{}, err
	}
	p.session.answerDialogs(a.Dialog)
	defer p.session.answerDialogs("")
	result, err := do(p, a)
	if err != nil {
		return tool.Result{}, b.explain(p, err)
	}
	return result, nil
}

// page returns the current tab. For open it first does whatever it takes to have one that works.
func (b *Browser) page(ctx context.Context, a args) (page, error) {
	wasRunning := b.session.Load() != nil
	p, err := b.current(ctx)
	if a.Action != "open" {
		return p, err
	}
	if err == nil && !a.NewTab && b.revive(p) && p.session.currentTab() == p.tab {
		return p, nil
	}
	s := b.session.Load()
	if s == nil {
		if s, err = startSession(ctx, b.options, &b.supervisor); err != nil {
			return page{}, err
		}
		b.session.Store(s)
		if wasRunning {
			s.note("the browser had crashed or hung and was started again, so its tabs and cookies are gone")
		}
	}
	if err = s.openTab(ctx); errors.Is(err, errGone) {
		// Chromium keeps a spare process for the next tab, which may have died with the last.
		err = s.openTab(ctx)
	}
	if err != nil {
		return page{}, err
	}
	return b.current(ctx)
}

func (b *Browser) current(ctx context.Context) (page, error) {
	s := b.session.Load()
	if s == nil {
		return page{}, errNoPage
	}
	if s.life.Err() != nil {
		b.stop()
		return page{}, errExited
	}
	t := s.currentTab()
	if t == nil {
		return page{}, errNoPage
	}
	return page{ctx: ctx, session: s, tab: t, nextRef: &b.nextRef}, nil
}

var (
	errNoPage = errors.New(`no page is open; use the action "open" first`)
	errExited = errors.New(`the browser crashed, and its tabs and cookies are gone; the action "open" starts it again`)
	errGone   = errors.New("the page has gone")
	errStuck  = errors.New("the page did not answer in time")
)

// explain says what became of the browser after a failed step, and leaves it fit for the next.
func (b *Browser) explain(p page, err error) error {
	switch {
	case p.session.life.Err() != nil:
		b.stop()
		return errExited
	case p.tab.crashed.Load():
		return errors.New(`the page crashed and its tab was closed; use the action "open" again`)
	case !errors.Is(err, errStuck):
		return err
	case b.revive(p):
		return fmt.Errorf("%w, so its running script was stopped; take a snapshot to see what is left", err)
	}
	return fmt.Errorf(`%w and could not be stopped, so the browser was closed; the action "open" starts it again`, err)
}

// revive reports whether the page answers, if need be after its script is stopped. If it
// does not, Chromium is ended: other tabs may share the stuck process.
func (b *Browser) revive(p page) bool {
	answers := p.answers()
	if !answers {
		p.session.interrupt(p.tab)
		answers = p.answers()
	}
	if !answers || p.session.life.Err() != nil {
		b.stop()
		return false
	}
	return true
}
