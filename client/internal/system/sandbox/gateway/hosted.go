package gateway

import (
	"net/netip"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Listener is a TCP socket that listens on the machine.
type Listener struct {
	At netip.AddrPort
	// Cookie tells it from every other socket since the machine started.
	Cookie uint64
}

// Servers knows which of the machine's listeners are those of one sandbox.
type Servers interface {
	Has(Listener) bool
	// Ports lists, in order, the ports of loopback at which only that sandbox listens.
	Ports() []uint16
}

// Host tells the gateway of a sandbox on the machine's loopback how to find its servers, until Close.
func (g *Gateway) Host(servers Servers) { g.options.Published.hosted.Store(g, servers) }

// InGroup reports whether a listener is that of a sandbox in the gateway's group.
func (g *Gateway) InGroup(listener Listener) bool {
	for other, servers := range g.options.Published.hosted.Range {
		if other.(*Gateway).options.Group == g.options.Group && servers.(Servers).Has(listener) {
			return true
		}
	}
	return false
}

func (g *Gateway) hostedServers() (servers []sandbox.Server) {
	hosted, found := g.options.Published.hosted.Load(g)
	if !found {
		return nil
	}
	for _, port := range hosted.(Servers).Ports() {
		servers = append(servers, sandbox.Server{Inside: port, Outside: port})
	}
	return servers
}
