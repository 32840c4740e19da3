package egress

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy is an HTTP forward proxy that puts another program behind a guard.
type Proxy struct {
	guard func() *Guard
	// failed is set for a browser.
	failed  func(hostport string, err error)
	address string
	server  *http.Server
	// transport is made at first need, since loading certificate authorities takes milliseconds.
	transport func() *Transport
	forwarded atomic.Bool
	end       context.CancelFunc
	running   sync.WaitGroup
}

// StartProxy listens on a free port of the loopback, for a browser. A request that is blocked or fails
// is passed to failed, from any goroutine, and its connection is dropped: an error page would pass for
// the site's own.
func (g *Guard) StartProxy(failed func(hostport string, err error)) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	p := &Proxy{guard: func() *Guard { return g }, failed: failed}
	p.start(listener)
	return p, nil
}

// Serve is a proxy for commands, which takes over listener. Each request meets the guard that guard
// returns then, whose Failed hears of a failure. The program is told the reason too.
func Serve(listener net.Listener, guard func() *Guard) *Proxy {
	p := &Proxy{guard: guard}
	p.start(listener)
	return p
}

func (p *Proxy) start(listener net.Listener) {
	life, end := context.WithCancel(context.Background())
	p.address, p.end = listener.Addr().String(), end
	p.transport = sync.OnceValue(func() *Transport {
		transport := newTransport(p.guard)
		transport.http.DisableCompression = true
		p.forwarded.Store(true)
		return transport
	})
	p.server = &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		BaseContext:       func(net.Listener) context.Context { return life },
		ConnState:         p.count,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	p.running.Go(func() { _ = p.server.Serve(listener) }) // It ends with Close.
}

// Address is the proxy's HOST:PORT.
func (p *Proxy) Address() string { return p.address }

// Close drops every connection and waits for its handler.
func (p *Proxy) Close() {
	p.end()
	p.server.Close()
	p.running.Wait()
	if p.forwarded.Load() {
		p.transport().CloseIdleConnections()
	}
}

func (p *Proxy) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		p.running.Add(1)
	case http.StateClosed, http.StateHijacked:
		p.running.Done()
	}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	// A handler outlives its connection's count once it has hijacked it.
	p.running.Add(1)
	defer p.running.Done()
	switch {
	case r.Method == http.MethodConnect:
		p.splice(w, r)
	case r.URL.Scheme == "http":
		p.forward(w, r)
	default:
		http.Error(w, "this is a proxy", http.StatusBadRequest)
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	guard := p.guard()
	proxy := httputil.ReverseProxy{
		// ReverseProxy drops the parts of a query that it cannot parse.
		Rewrite:       func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = pr.In.URL.RawQuery },
		Transport:     p.transport(),
		BufferPool:    largeBuffers{},
		FlushInterval: -1,
		ErrorLog:      p.server.ErrorLog,
		ErrorHandler:  func(w http.ResponseWriter, r *http.Request, err error) { p.fail(w, guard, HostPort(r.URL), err) },
	}
	// Without this entry, net/http would guess a type that the site did not send.
	w.Header()["Content-Type"] = nil
	if r.ContentLength != 0 {
		// By default the server closes a request's body when the answer begins. The transport may still be
		// reading it, and would then hang up on the site in mid-answer.
		_ = http.NewResponseController(w).EnableFullDuplex() // This server's own writer supports it.
		// In full duplex, a body that is left unread breaks the connection's next request: go.dev/issue/68560.
		proxy.ModifyResponse = func(answer *http.Response) error {
			answer.Header.Set("Connection", "close")
			return nil
		}
	}
	proxy.ServeHTTP(w, r)
}

// largeBuffers saves a download most of its system calls.
type largeBuffers struct{}

func (largeBuffers) Get() []byte { return make([]byte, 256<<10) }
func (largeBuffers) Put([]byte)  {}

func (p *Proxy) fail(w http.ResponseWriter, guard *Guard, hostport string, err error) {
	if p.failed != nil {
		p.failed(hostport, err)
		panic(http.ErrAbortHandler)
	}
	guard.Report(hostport, err)
	status := http.StatusBadGateway
	if IsRefusal(err) {
		status = http.StatusForbidden
	}
	http.Error(w, fmt.Sprintf("agent-code's sandbox did not connect to %s: %v", hostport, err), status)
}

func (p *Proxy) splice(w http.ResponseWriter, r *http.Request) {
	guard := p.guard()
	far, err := guard.DialContext(r.Context(), "tcp", r.Host)
	if err != nil {
		p.fail(w, guard, r.Host, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // If this fails, so does what follows.
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	join(r.Context(), near, far, func() error {
		if p.failed != nil {
			_, err := far.Write(early)
			return err
		}
		return guard.passGreeting(r.Context(), r.Host, early, near, far)
	})
}
