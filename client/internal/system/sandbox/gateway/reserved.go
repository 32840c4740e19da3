package gateway

import (
	"fmt"
	"net"
)

// Reserve opens all the ports that the proxies will ever have, for a sandbox that must know them at its
// start and can reach no others. It comes before the first Enter. The ports are held until Close, so that
// no service of the machine's can get one.
func (g *Gateway) Reserve(count int) (ports []uint16, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for range count {
		listener, err := listen(g.options.Inside, "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("reserve a port for the sandbox's proxy: %w", err)
		}
		g.reserved = append(g.reserved, listener)
		ports = append(ports, portOf(listener.Addr().String()))
	}
	return ports, nil
}

// nextListener returns the listener for a new lane. It needs the lock.
func (g *Gateway) nextListener() (net.Listener, error) {
	switch {
	case g.reserved == nil:
		return listen(g.options.Inside, "127.0.0.1:0")
	case len(g.lanes) == len(g.reserved):
		return nil, fmt.Errorf("%d commands are running in this sandbox already; end one of them", len(g.lanes))
	}
	return g.reserved[len(g.lanes)], nil
}

// reservedVariables send requests for the loopback to the proxy too, where it is the only way there.
func (g *Gateway) reservedVariables() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reserved == nil {
		return nil
	}
	return []string{"NO_PROXY=", "no_proxy=", "npm_config_noproxy="}
}

func (g *Gateway) closeReserved() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, listener := range g.reserved {
		listener.Close()
	}
}
