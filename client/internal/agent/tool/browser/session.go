package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/proc"
)

const (
	startTimeout = 45 * time.Second
	maxNotes     = 8
)

// session is one run of Chromium.
type session struct {
	options   Options
	enclosure *web.Enclosure
	proxy     *egress.Proxy
	chromium  chromium
	client    *cdp.Client
	// private is the incognito context of all tabs. In it, nothing is written to the profile.
	private proto.BrowserBrowserContextID
	// life ends when the wire does.
	life      context.Context
	end       context.CancelFunc
	listening sync.WaitGroup

	// mu guards what follows, and the fields of tabs that say so.
	mu sync.Mutex
	// tabs has the current one last.
	tabs    []*tab
	lastTab int
	// attached has the tabs, their workers, and the frames that have a process of their own.
	attached map[proto.TargetSessionID]attachment
	// notes are for the next result.
	notes  []string
	dialog string
	// namedFile is the file that the model last opened, with the gate's consent.
	namedFile string
	// unreachable has the proxy's reasons, which Chromium does not learn.
	unreachable map[string]error
}

type attachment struct {
	tab   *tab
	frame proto.PageFrameID
	// life ends when the target crashes or goes, after which Chromium answers no pending call.
	life context.Context
	end  context.CancelFunc
}

func startSession(ctx context.Context, o Options, supervisor *proc.Supervisor) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s := &session{options: o, attached: map[proto.TargetSessionID]attachment{}, unreachable: map[string]error{}}
	var err error
	s.enclosure = web.Enclose(o.Guard, o.Allows)
	s.proxy, err = s.enclosure.Guard.StartProxy(s.requestFailed)
	if err != nil {
		return nil, err
	}
	if err := s.chromium.start(ctx, o, supervisor); err != nil {
		s.close()
		return nil, err
	}
	s.client = cdp.New().Start(s.chromium.wire)
	s.life, s.end = context.WithCancel(context.Background())
	s.listening.Go(func() {
		defer s.end()
		for event := range s.client.Event() {
			s.handle(event)
		}
	})
	if err := s.configure(ctx); err != nil {
		defer s.close()
		return nil, fmt.Errorf("the browser did not start (%w); check the setting browser.path. It printed: %s", err, s.chromium.lastWords())
	}
	return s, nil
}

func (s *session) configure(ctx context.Context) error {
	to := s.to(ctx, "")
	to.timeout = startTimeout
	private, err := proto.TargetCreateBrowserContext{ProxyServer: "http://" + s.proxy.Address(), ProxyBypassList: "<-loopback>"}.Call(to)
	if err != nil {
		return err
	}
	s.private = private.BrowserContextID
	for _, request := range []proto.Request{
		proto.BrowserSetDownloadBehavior{Behavior: "deny", BrowserContextID: s.private, EventsEnabled: true},
		// Asked of the browser and not of a tab, this covers popups, frames and workers too.
		proto.FetchEnable{Patterns: []*proto.FetchRequestPattern{{URLPattern: "file:*"}}},
		proto.TargetSetDiscoverTargets{Discover: true},
		autoAttach(proto.TargetTargetFilter{{Type: "page"}}),
	} {
		if _, err := to.Call(ctx, "", request.ProtoReq(), request); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) close() {
	s.chromium.close()
	s.listening.Wait()
	s.proxy.Close()
}

// caller is what proto's requests are called on.
type caller struct {
	ctx     context.Context
	session *session
	id      proto.TargetSessionID
	timeout time.Duration
}

// to addresses a tab or frame, or with no id the browser itself.
func (s *session) to(ctx context.Context, id proto.TargetSessionID) caller {
	return caller{ctx, s, id, s.options.Timeout}
}

func (c caller) GetContext() context.Context         { return c.ctx }
func (c caller) GetSessionID() proto.TargetSessionID { return c.id }

func (c caller) Call(ctx context.Context, id, method string, params any) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errStuck)
	defer cancel()
	life := c.session.lifeOf(c.id)
	defer context.AfterFunc(life, cancel)()
	answer, err := c.session.client.Call(ctx, id, method, params)
	switch {
	case err == nil:
	case life.Err() != nil:
		err = errGone
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case !refused(err):
		// The wire is broken, which the caller must know even if the listener does not yet.
		c.session.end()
	}
	return answer, err
}

// refused reports whether err is Chromium's own answer to a call.
func refused(err error) bool {
	return errors.As(err, new(*cdp.Error))
}

func (s *session) lifeOf(id proto.TargetSessionID) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a, ok := s.attached[id]; ok {
		return a.life
	}
	return s.life
}

// send waits for no answer. Events are handled with it, since answers queue up behind them.
func (s *session) send(id proto.TargetSessionID, requests ...proto.Request) {
	over, cancel := context.WithCancel(context.Background())
	cancel()
	for _, request := range requests {
		_, _ = s.client.Call(over, string(id), request.ProtoReq(), request)
	}
}

// until reports whether done, which is called under mu, came true within limit.
func (s *session) until(ctx context.Context, limit time.Duration, done func() bool) bool {
	for start := time.Now(); ctx.Err() == nil && s.life.Err() == nil; time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		ok := done()
		s.mu.Unlock()
		if ok || time.Since(start) > limit {
			return ok
		}
	}
	return false
}

func (s *session) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteLocked(text)
}

func (s *session) noteLocked(text string) {
	if len(s.notes) >= maxNotes {
		text = "more happened than is listed here"
	}
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

func (s *session) takeNotes() (notes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, s.notes = s.notes, nil
	return notes
}
