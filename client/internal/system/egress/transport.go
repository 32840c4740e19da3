package egress

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Transport is an http.RoundTripper whose every request meets the guard.
type Transport struct {
	guard func() *Guard
	http  *http.Transport
}

// wayKey carries a request's way to the dialer, which therefore resolves nothing again.
type wayKey struct{}

// Transport returns a new one, whose idle connections the caller closes.
func (g *Guard) Transport() *Transport { return newTransport(func() *Guard { return g }) }

func newTransport(guard func() *Guard) *Transport {
	return &Transport{guard, &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return r.Context().Value(wayKey{}).(way).upstream, nil },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if way := ctx.Value(wayKey{}).(way); way.upstream == nil {
				return dialAny(ctx, way.addresses)
			}
			return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		},
		TLSClientConfig:        guard().tls().Clone(),
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    dialTimeout,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}}
}

// RoundTrip fails with a *BlockedError for a private address that is not allowed.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	way, err := t.guard().route(r.Context(), r.URL)
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	return t.http.RoundTrip(r.WithContext(context.WithValue(r.Context(), wayKey{}, way)))
}

// CloseIdleConnections is also what http.Client's method of that name calls.
func (t *Transport) CloseIdleConnections() { t.http.CloseIdleConnections() }
