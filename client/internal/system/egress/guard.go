// Package egress keeps the web tools away from this machine and its own network, except for
// the hosts and ports that the person allowed. It is also the one way out of a filtered sandbox.
//
// The check is made when dialling, and the address that passed it is the one dialled. Admit
// is only the occasion to ask: a redirect or a second DNS answer can still lead elsewhere.
package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// Guard decides where connections may go. Its fields may be replaced before its first use.
type Guard struct {
	// Lookup resolves a name.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Upstream names the proxy for a request, or nil. It starts as the proxy variables' choice.
	Upstream func(*http.Request) (*url.URL, error)
	// Forbids returns the person's rule against a host, or "". It is asked from any goroutine:
	// with an empty hostport before the look-up, and with one if the address is private.
	Forbids func(host, hostport string) (rule string)
	// Consent, if set, must agree to each connection, and may take its time to ask. It is called from
	// any goroutine: before a name is looked up, and again if that leads to a private address.
	Consent func(ctx context.Context, to Destination) error
	// Served, if set, returns where this machine has the server that a sandbox has at a port of its
	// loopback. That one is reached in its place, and needs no approval.
	Served func(port uint16) (netip.AddrPort, bool)
	// Failed, if set, hears of each connection of a command that was blocked or failed, from any goroutine.
	Failed func(hostport string, err error)

	// tls says which certificate authorities are trusted. Its result is shared, so it must be cloned.
	tls     func() *tls.Config
	allowed *sync.Map // set of endpoint
}

// BlockedError refuses a private address, or one that a rule forbids, or one for the reason Why.
type BlockedError struct{ HostPort, Rule, Why string }

func (e *BlockedError) Error() string {
	if e.Why != "" {
		return e.HostPort + " was blocked because " + e.Why
	}
	if e.Rule != "" {
		return e.HostPort + " was blocked by the rule " + e.Rule
	}
	return e.HostPort + " was blocked because it is on this machine or a private network; " +
		"opening it directly asks for approval, and the setting browser.allow_hosts allows it for good"
}

// New takes the proxy and the certificate authorities from env, and the HOST:PORT entries of browser.allow_hosts.
func New(env environ.Env, allowHosts []string) (*Guard, error) {
	g := &Guard{
		Lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Upstream: env.Proxy(),
		allowed:  &sync.Map{},
		tls:      sync.OnceValue(env.TLS),
		Forbids:  func(string, string) string { return "" },
	}
	for _, entry := range allowHosts {
		if err := g.Allow(strings.TrimSpace(entry)); err != nil {
			return nil, fmt.Errorf("browser.allow_hosts: %w", err)
		}
	}
	return g, nil
}

// Allow permits a HOST:PORT from now on.
func (g *Guard) Allow(hostport string) error {
	to, err := parseEndpoint(hostport)
	if err == nil {
		g.allowed.Store(to, nil)
	}
	return err
}

// Sharing returns a guard with the same fields, and the same approvals from now on too.
func (g *Guard) Sharing() *Guard { return new(*g) }

// Only returns a guard that allows one private HOST:PORT, and asks about nothing.
func (g *Guard) Only(hostport string) (*Guard, error) {
	only := g.Sharing()
	only.Consent, only.Served, only.allowed = nil, nil, &sync.Map{}
	return only, only.Allow(hostport)
}

// Admit calls approve if u leads to a private address that is not allowed yet, and allows it
// on nil. A nil approve refuses. Other failures are left for the request to meet and report.
func (g *Guard) Admit(ctx context.Context, u *url.URL, approve func(ctx context.Context, hostport string) error) error {
	_, err := g.find(ctx, u, false)
	blocked, ok := errors.AsType[*BlockedError](err)
	if !ok {
		return nil
	}
	if approve == nil || blocked.Rule != "" {
		return blocked
	}
	if err := approve(ctx, blocked.HostPort); err != nil {
		return err
	}
	return g.Allow(blocked.HostPort)
}

// NeedsApproval returns the HOST:PORT that Admit would ask about, where that is known without a
// look-up, which could itself carry data out. Otherwise it returns "".
func (g *Guard) NeedsApproval(ctx context.Context, u *url.URL) string {
	if _, err := netip.ParseAddr(u.Hostname()); err != nil && !isLocalhost(u.Hostname()) {
		return ""
	}
	_, err := g.find(ctx, u, false)
	if blocked, ok := errors.AsType[*BlockedError](err); ok {
		return blocked.HostPort
	}
	return ""
}

func isLocalhost(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// way leads to a host: through a proxy, or else straight to one of its addresses.
type way struct {
	upstream  *url.URL
	addresses []netip.AddrPort
}

// find asks nobody. With approved, u may lead to a private address.
func (g *Guard) find(ctx context.Context, u *url.URL, approved bool) (way, error) {
	to, err := parseEndpoint(HostPort(u))
	if err != nil {
		return way{}, err
	}
	upstream, err := g.Upstream(&http.Request{URL: u})
	if err != nil {
		return way{}, err
	}
	blocked := &BlockedError{HostPort: to.String(), Rule: g.Forbids(to.host, "")}
	if blocked.Rule != "" {
		return way{}, blocked
	}
	approved = approved || g.allows(to)
	permitted, refused, err := g.judge(ctx, to, approved)
	if served, found := g.served(to); found {
		permitted, refused, upstream = []netip.AddrPort{served}, false, nil
	}
	if refused || approved || slices.ContainsFunc(permitted, func(a netip.AddrPort) bool { return Private(a.Addr()) }) {
		blocked.Rule = g.Forbids(to.host, to.String())
	}
	switch {
	case blocked.Rule != "":
		return way{}, blocked
	case upstream == nil && len(permitted) > 0:
		return way{addresses: permitted}, nil
	case refused:
		// A proxy picks among the addresses itself, so one private address is too many.
		return way{}, blocked
	case upstream == nil:
		return way{}, err
	case err != nil && looksLocal(to.host) && !approved:
		return way{}, blocked
	}
	// Behind many proxies no outside name resolves, so a failed look-up is no refusal.
	return way{upstream: upstream}, nil
}

// judge returns the addresses of to that may be dialled, and whether any may not.
func (g *Guard) judge(
	ctx context.Context, to endpoint, approved bool,
) (permitted []netip.AddrPort, refused bool, err error) {
	addresses, err := g.resolve(ctx, to.host)
	for _, address := range addresses {
		address = address.Unmap()
		// Approval goes by name. If it went by address, any site could point a name of its own
		// at an approved server and read it as the same origin. Only localhost is nobody's.
		if approved || !Private(address) && !isOwn(address) ||
			to.host == "localhost" && g.allows(endpoint{address.String(), to.port}) ||
			(to.host == "127.0.0.1" || to.host == "::1") && g.allows(endpoint{"localhost", to.port}) {
			permitted = append(permitted, netip.AddrPortFrom(address, to.port))
		} else {
			refused = true
		}
	}
	return permitted, refused, err
}

// Serves reports whether u leads to a server in the sandbox.
func (g *Guard) Serves(u *url.URL) bool {
	to, err := parseEndpoint(HostPort(u))
	if err != nil {
		return false
	}
	_, found := g.served(to)
	return found
}

func (g *Guard) served(to endpoint) (netip.AddrPort, bool) {
	if g.Served == nil || !IsLoopback(to.host) {
		return netip.AddrPort{}, false
	}
	return g.Served(to.port)
}

// IsLoopback reports whether a host, as Host spells it, is localhost or one of its two addresses.
func IsLoopback(host string) bool { return isLocalhost(host) || host == "127.0.0.1" || host == "::1" }

func (g *Guard) allows(to endpoint) bool {
	_, ok := g.allowed.Load(to)
	return ok
}

func (g *Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if isLocalhost(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	addresses, err := g.Lookup(ctx, host)
	if err == nil && len(addresses) == 0 {
		err = fmt.Errorf("%s has no address", host)
	}
	return addresses, err
}

// looksLocal reports whether a proxy might take host for a neighbour of its own, or for an
// address in a form such as 0x7f.1.
func looksLocal(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	last := host[dot+1:]
	return dot < 0 || last == "" || last[0] >= '0' && last[0] <= '9' ||
		slices.Contains([]string{"arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain"}, last)
}
