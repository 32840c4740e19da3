package gateway

import (
	"context"
	"net"
)

// listen listens in a sandbox's network, or with nil in the machine's.
func listen(in Sockets, address string) (net.Listener, error) {
	config := net.ListenConfig{Control: moveInto(in)}
	return config.Listen(context.Background(), "tcp", address)
}

// dial is the same for a connection. The address has no name to look up.
func dial(ctx context.Context, in Sockets, address string) (net.Conn, error) {
	dialer := net.Dialer{Control: moveInto(in)}
	return dialer.DialContext(ctx, "tcp", address)
}
