package egress

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
)

// Destination is where a connection is to go.
type Destination struct {
	// Host is spelled as the function Host does.
	Host string
	Port uint16
	// Private says that its address is on this machine or a private network.
	Private bool
	// Tunnel says that the program, and not the proxy, speaks to the host.
	Tunnel bool
}

func (d Destination) String() string { return endpoint{d.Host, d.Port}.String() }

// DestinationOf returns where an http or https URL leads, with localhost for each of that host's names.
func DestinationOf(u *url.URL) (Destination, error) {
	to, err := parseEndpoint(HostPort(u))
	if IsLoopback(to.host) {
		to.host = "localhost"
	}
	return Destination{Host: to.host, Port: to.port}, err
}

// RefusedError is the no of a Guard's Consent.
type RefusedError struct{ Err error }

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// IsRefusal tells a connection that was not allowed from one that failed.
func IsRefusal(err error) bool {
	_, blocked := errors.AsType[*BlockedError](err)
	_, refused := errors.AsType[*RefusedError](err)
	return blocked || refused
}

// Report passes a failure on to Failed.
func (g *Guard) Report(hostport string, err error) {
	if g.Failed != nil {
		g.Failed(hostport, err)
	}
}

// route is find with the guard's Consent.
func (g *Guard) route(ctx context.Context, u *url.URL) (way, error) {
	to, err := parseEndpoint(HostPort(u))
	if err != nil || g.Consent == nil || g.Forbids(to.host, "") != "" {
		return g.find(ctx, u, false)
	}
	destination := Destination{Host: to.host, Port: to.port, Tunnel: u.Scheme != "http"}
	// A look-up can itself carry data out, so consent comes first.
	if !isPlainlyPrivate(to.host) {
		if err := g.Consent(ctx, destination); err != nil {
			return way{}, &RefusedError{err}
		}
	}
	found, err := g.find(ctx, u, false)
	if blocked, is := errors.AsType[*BlockedError](err); !is || blocked.Rule != "" {
		return found, err
	}
	destination.Private = true
	if err := g.Consent(ctx, destination); err != nil {
		return way{}, &RefusedError{err}
	}
	return g.find(ctx, u, true)
}

// isPlainlyPrivate needs no look-up.
func isPlainlyPrivate(host string) bool {
	address, err := netip.ParseAddr(host)
	return isLocalhost(host) || err == nil && Private(address)
}
