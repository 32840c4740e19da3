package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/proxy"
)

const (
	dialTimeout = 20 * time.Second
	// nextAddressAfter keeps one dead address from using up the time of the others.
	nextAddressAfter = 3 * time.Second
)

// DialContext opens a TCP connection to a HOST:PORT, through the proxy for https if there is one.
func (g *Guard) DialContext(ctx context.Context, _, hostport string) (net.Conn, error) {
	way, err := g.route(ctx, &url.URL{Scheme: "https", Host: hostport})
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	switch {
	case err != nil:
		return nil, err
	case way.upstream == nil:
		return dialAny(ctx, way.addresses)
	}
	conn, err := g.tunnel(ctx, way.upstream, hostport)
	if err != nil {
		return nil, fmt.Errorf("reach %s through the proxy %s: %w", hostport, way.upstream.Host, err)
	}
	return conn, nil
}

func dialAny(ctx context.Context, addresses []netip.AddrPort) (net.Conn, error) {
	var first error
	for i, address := range addresses {
		dialer := net.Dialer{Timeout: nextAddressAfter}
		if i == len(addresses)-1 {
			dialer.Timeout = dialTimeout
		}
		conn, err := dialer.DialContext(ctx, "tcp", address.String())
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// tunnel does not check the proxy's own address, which the person chose.
func (g *Guard) tunnel(ctx context.Context, upstream *url.URL, hostport string) (net.Conn, error) {
	var dialer proxy.ContextDialer = &net.Dialer{}
	switch upstream.Scheme {
	case "http":
	case "https":
		dialer = &tls.Dialer{Config: g.tls().Clone()}
	default:
		socks, err := proxy.FromURL(upstream, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", hostport)
	}
	conn, err := dialer.DialContext(ctx, "tcp", HostPort(upstream))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := connect(conn, upstream.User, hostport); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// connect may drop its read buffer, because in HTTP and TLS the client speaks first.
func connect(conn net.Conn, user *url.Userinfo, hostport string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: hostport}, Host: hostport, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 64<<10)), request) //nolint:bodyclose // The body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered %s", response.Status)
	}
	return err
}
