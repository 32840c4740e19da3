package gateway

import (
	"slices"
	"sync"
)

// Published knows which ports of the machine lead into a sandbox. The zero value is ready.
type Published struct {
	owners sync.Map // port to *Gateway
	hosted sync.Map // *Gateway to Servers
}

func (p *Published) add(port uint16, owner *Gateway) { p.owners.Store(port, owner) }
func (p *Published) remove(port uint16)              { p.owners.Delete(port) }

// owner returns nil for a port that is the machine's own.
func (p *Published) owner(port uint16) *Gateway {
	stored, _ := p.owners.Load(port)
	owner, _ := stored.(*Gateway)
	return owner
}

// serversOf lists the gateways of a group that have a port.
func (p *Published) serversOf(group string) (gateways []*Gateway) {
	for _, stored := range p.owners.Range {
		if owner := stored.(*Gateway); owner.options.Group == group && !slices.Contains(gateways, owner) {
			gateways = append(gateways, owner)
		}
	}
	return gateways
}
