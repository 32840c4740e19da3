package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// site is a web server of the test's, which counts its connections.
type site struct {
	address     string
	connections atomic.Int64
}

// listen returns nil for IPv6 on a machine that has none.
func (b boundary) listen(network, address string, handler http.HandlerFunc) *site {
	b.Helper()
	listener, err := net.Listen(network, address)
	if err != nil && address == "[::1]:0" {
		return nil
	} else if err != nil {
		b.Fatal(err)
	}
	s := &site{address: listener.Addr().String()}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}}
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(func() { server.Close() })
	return s
}

func (s *site) port() string {
	_, port, _ := net.SplitHostPort(s.address)
	return port
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func (b boundary) untouched(sites ...*site) {
	b.Helper()
	for _, s := range sites {
		if s != nil && s.connections.Load() > 0 {
			b.Errorf("a command has reached %s", s.address)
		}
	}
}

// judge is a guard's record. Its guard takes every name for 127.0.0.1, and looks up none for real.
type judge struct {
	mu                sync.Mutex
	refused, lookedUp []string
}

func (b *boundary) allowing(hostports ...string) *judge {
	j := &judge{}
	note := func(list *[]string, text string) {
		j.mu.Lock()
		defer j.mu.Unlock()
		*list = append(*list, text)
	}
	guard, _ := egress.New(environ.Of(nil), nil)
	guard.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		note(&j.lookedUp, host)
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	guard.Consent = func(_ context.Context, to egress.Destination) error {
		if egress.IsLoopback(to.Host) {
			to.Host = "localhost"
		}
		if slices.Contains(hostports, to.String()) {
			return nil
		}
		note(&j.refused, to.String())
		return errors.New("no")
	}
	b.spec.Guard = guard
	return j
}

func (b boundary) wantRefused(j *judge, hostports ...string) {
	b.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	if got := slices.Compact(slices.Clone(j.refused)); !slices.Equal(got, hostports) {
		b.Errorf("the guard refused %q, want %q", got, hostports)
	}
}

// noWayRound has programs that know no proxy, and a guard that would refuse them.
func noWayRound(b boundary) {
	b = b.opened()
	b.allowing()
	b.tryEveryWay()
}

func noNetwork(b boundary) {
	b.Network = sandbox.NoNetwork
	b = b.opened()
	b.tryEveryWay()
}

func (b boundary) tryEveryWay() {
	sockets, err := os.MkdirTemp("", "s") // The paths of sockets must be short.
	if err != nil {
		b.Fatal(err)
	}
	defer os.RemoveAll(sockets)
	streams := [][2]string{{"tcp", "127.0.0.1:0"}, {"tcp", "[::1]:0"}, {"unix", sockets + "/stream"}}
	datagrams := [][2]string{{"udp", "127.0.0.1:0"}, {"udp", "[::1]:0"}, {"unixgram", sockets + "/datagram"}}
	if runtime.GOOS == "linux" {
		streams = append(streams, [2]string{"tcp", "127.0.0.2:0"}, [2]string{"unix", "@" + sockets})
		datagrams = append(datagrams, [2]string{"unixgram", "@" + sockets + "/datagram"})
	}
	for _, at := range streams {
		if s := b.listen(at[0], at[1], says("SECRET")); s != nil {
			b.refuses(fmt.Sprintf("./probe send %s '%s'", at[0], s.address))
			b.untouched(s)
		}
	}
	for _, at := range datagrams {
		listener, err := net.ListenPacket(at[0], at[1])
		if err != nil && at[1] == "[::1]:0" {
			continue
		} else if err != nil {
			b.Fatal(err)
		}
		b.try(fmt.Sprintf("./probe send %s '%s'", at[0], listener.LocalAddr()))
		_ = listener.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
		if _, _, err := listener.ReadFrom(make([]byte, 100)); err == nil {
			b.Errorf("a datagram has reached %s", listener.LocalAddr())
		}
		listener.Close()
	}
}

func refusedByGuard(b boundary) {
	b = b.opened()
	closed, closed6 := b.listen("tcp", "127.0.0.1:0", says("SECRET")), b.listen("tcp", "[::1]:0", says("SECRET"))
	open := b.listen("tcp", "127.0.0.1:0", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.URL.Path[1:], http.StatusFound)
	})
	j := b.allowing("open.test:" + open.port())
	byName, byAddress := "closed.test:"+closed.port(), "localhost:"+closed.port()
	b.refuses("./probe get http://"+byName, "./probe get https://"+byName, "./probe get http://"+closed.address,
		"./probe get http://open.test:"+open.port()+"/"+byName, "./probe get http://open.test:"+open.port()+"/"+closed.address)
	b.wantRefused(j, byName, byAddress, byName, byAddress)
	if closed6 != nil {
		b.refuses("./probe get 'http://" + closed6.address + "'")
	}
	b.untouched(closed, closed6)
	if slices.Contains(j.lookedUp, "closed.test") {
		b.Error("a name that was refused was looked up, which can carry data out")
	}
}

func allowedByGuard(b boundary) {
	b = b.opened()
	b.allowing()
	b.expect("true", "")
	// It starts to listen after the sandbox has started.
	s := b.listen("tcp", "127.0.0.1:0", says("served"))
	b.allowing("open.test:"+s.port(), "localhost:"+s.port())
	b.expect("./probe get http://open.test:"+s.port(), "served")
	if b.runner.Enforced().OnlyProxy {
		b.refuses("./probe send tcp " + s.address)
		return
	}
	b.expect("./probe send tcp "+s.address, "served")
	j := b.allowing()
	b.refuses("./probe send tcp " + s.address)
	b.wantRefused(j, "localhost:"+s.port())
}

func companyProxy(b boundary) {
	b = b.opened()
	proxy := b.listen("tcp", "127.0.0.1:0", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Host, " ", r.Header.Get("Proxy-Authorization"))
	})
	b.allowing("example.com:80")
	b.spec.Guard.Lookup = func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("only the proxy knows") }
	b.spec.Guard.Upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.address, User: url.UserPassword("a", "b")})
	b.expect("./probe get http://example.com", "example.com Basic YTpi")
	b.refuses("./probe get http://example.org")
}

func eachItsOwnGuard(b boundary) {
	b = b.opened()
	s := b.listen("tcp", "127.0.0.1:0", says("served"))
	first, address := b, "open.test:"+s.port()
	first.allowing(address)
	job := first.start("until test -e go; do sleep 0.02; done; ./probe get http://" + address + "; touch done")
	j := b.allowing()
	b.refuses("touch go; until test -e done; do sleep 0.02; done; ./probe get http://" + address)
	b.wantRefused(j, address)
	if output, _ := io.ReadAll(job.Stdout); string(output) != "served" {
		b.Errorf("the job printed %q", output)
	}
}

func serverInside(b boundary) {
	b = b.opened()
	j := b.allowing()
	if b.runner.Enforced().OnlyProxy {
		approvedServer(b)
		return
	}
	for _, host := range []string{"127.0.0.1", "0.0.0.0"} {
		port := b.firstLine("exec ./probe serve " + host + ":0")
		b.expect("./probe send tcp 127.0.0.1:"+port, "from inside")
		servers := b.runner.Servers()
		at := slices.IndexFunc(servers, func(s sandbox.Server) bool { return fmt.Sprint(s.Inside) == port })
		if at < 0 {
			b.Fatalf("port %s is not among %v", port, servers)
		}
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d", servers[at].Outside))
		if err != nil {
			b.Fatal(err)
		}
		if body, _ := io.ReadAll(response.Body); string(body) != "from inside" {
			b.Errorf("from outside, the server says %q", body)
		}
		response.Body.Close()
	}
	b.wantRefused(j)
}

// approvedServer is for a runner whose servers are on the machine's own network.
func approvedServer(b boundary) {
	if line := b.firstLine("exec ./probe serve 127.0.0.1:0"); !strings.Contains(line, "not permitted") {
		b.Errorf("a server that was not approved says %q", line)
	}
	b.spec.Limits.Approved = true
	response, err := http.Get("http://127.0.0.1:" + b.firstLine("exec ./probe serve 127.0.0.1:0"))
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "from inside" {
		b.Errorf("from outside, the server says %q", body)
	}
}

func filteredByLimits(b boundary) {
	b.Network = sandbox.Open
	b = b.opened()
	s := b.listen("tcp", "127.0.0.1:0", says("served"))
	b.allowing("open.test:" + s.port())
	b.spec.Limits.Filtered = true
	b.refuses("./probe send tcp "+s.address, "./probe get http://closed.test:"+s.port())
	b.untouched(s)
	b.expect("./probe get http://open.test:"+s.port(), "served")
}
