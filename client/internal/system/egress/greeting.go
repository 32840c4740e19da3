package egress

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
)

// passGreeting sends the first bytes of a tunnel on. If they begin TLS for another host than the
// tunnel's, that one needs consent too: many sites share the addresses of a content network, and
// this name picks among them. early is what has been read of near already.
func (g *Guard) passGreeting(ctx context.Context, hostport string, early []byte, near, far net.Conn) error {
	read := bytes.NewBuffer(bytes.Clone(early))
	name, err := serverName(near, io.MultiReader(bytes.NewReader(early), io.TeeReader(near, read)))
	if err == nil && name != "" && g.Consent != nil {
		hostport, err = g.consentToName(ctx, hostport, name)
	}
	if err != nil {
		g.Report(hostport, err)
		return err
	}
	_, err = far.Write(read.Bytes())
	return err
}

// consentToName returns the HOST:PORT that it has judged.
func (g *Guard) consentToName(ctx context.Context, hostport, name string) (string, error) {
	to, err := parseEndpoint(hostport)
	if err != nil {
		return hostport, err
	}
	host, err := Host(name)
	if err != nil || host == to.host || isPlainlyPrivate(to.host) {
		return hostport, err
	}
	named := Destination{Host: host, Port: to.port, Tunnel: true}
	if rule := g.Forbids(host, ""); rule != "" {
		return named.String(), &BlockedError{HostPort: named.String(), Rule: rule}
	}
	if err := g.Consent(ctx, named); err != nil {
		return named.String(), &RefusedError{err}
	}
	return named.String(), nil
}

// serverName reads the name in a client's first TLS message. It is "" for any other protocol.
func serverName(conn net.Conn, from io.Reader) (name string, err error) {
	const handshakeRecord = 22
	reader := bufio.NewReader(from)
	if first, _ := reader.Peek(1); len(first) == 0 || first[0] != handshakeRecord {
		return "", nil
	}
	understood := false
	err = tls.Server(listening{conn, reader}, &tls.Config{
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			name, understood = hello.ServerName, true
			return nil, errors.New("that is all that is needed")
		},
	}).Handshake()
	if understood {
		return name, nil
	}
	return "", err
}

// listening is a connection that reads from elsewhere, and says nothing.
type listening struct {
	net.Conn
	from io.Reader
}

func (l listening) Read(p []byte) (int, error) { return l.from.Read(p) }
func (listening) Write(p []byte) (int, error)  { return len(p), nil }
