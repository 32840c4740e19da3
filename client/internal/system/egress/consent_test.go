package egress_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// commandProxy takes every name for 127.0.0.1, and consents to one host. asked lists what it has judged.
func commandProxy(t *testing.T, host string) (proxy *url.URL, asked func() []string) {
	var mu sync.Mutex
	var all []string
	guard, _ := egress.New(environ.Of(nil), nil)
	guard.Lookup = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	guard.Consent = func(_ context.Context, to egress.Destination) error {
		mu.Lock()
		defer mu.Unlock()
		all = append(all, fmt.Sprint(to.Host, " private=", to.Private))
		if to.Host != host {
			return errors.New("not that one")
		}
		return nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := egress.Serve(listener, func() *egress.Guard { return guard })
	t.Cleanup(p.Close)
	return &url.URL{Scheme: "http", Host: p.Address()}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}
}

func TestATunnelCannotNameAnotherSiteAtTheSameAddress(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.TLS.ServerName) }))
	defer secure.Close()
	address := fmt.Sprint("https://packages.test:", secure.Listener.Addr().(*net.TCPAddr).Port)
	for name, want := range map[string]string{"packages.test": "packages.test", "PACKAGES.test": "PACKAGES.test", "other.test": ""} {
		proxy, asked := commandProxy(t, "packages.test")
		transport := &http.Transport{
			Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{ServerName: name, InsecureSkipVerify: true},
		}
		got, err := get(transport, address)
		transport.CloseIdleConnections()
		wantAsked := []string{"packages.test private=false", "packages.test private=true"}
		if want == "" {
			wantAsked = append(wantAsked, "other.test private=false")
		}
		if got != want || (err != nil) != (want == "") || !slices.Equal(asked(), wantAsked) {
			t.Errorf("%s: got %q, %v after %q", name, got, err, asked())
		}
	}
}

func TestACommandIsToldWhyItWasRefused(t *testing.T) {
	proxy, _ := commandProxy(t, "")
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}
	response, err := client.Get("http://other.test/")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if want := "agent-code's sandbox did not connect to other.test:80: not that one\n"; response.StatusCode != http.StatusForbidden || string(body) != want {
		t.Errorf("got %s: %s", response.Status, body)
	}
}

func TestATunnelCarriesAServerThatSpeaksFirstAndAClientThatEndsFirst(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "hello")
		heard, _ := io.ReadAll(conn)
		fmt.Fprint(conn, "heard ", string(heard))
	}()
	proxy, _ := commandProxy(t, "127.0.0.1")
	conn, err := net.Dial("tcp", proxy.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: x\r\n\r\n", listener.Addr())
	const greeting = "HTTP/1.1 200 OK\r\n\r\nhello"
	if got, _ := io.ReadAll(io.LimitReader(conn, int64(len(greeting)))); string(got) != greeting {
		t.Fatalf("got %q", got)
	}
	fmt.Fprint(conn, "all of this")
	_ = conn.(*net.TCPConn).CloseWrite()
	if got, _ := io.ReadAll(conn); string(got) != "heard all of this" {
		t.Errorf("got %q", got)
	}
}
