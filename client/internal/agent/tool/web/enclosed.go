package web

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/agent-code/agent-code/client/internal/system/egress"
)

// Enclosure keeps a page that comes from the sandbox to the hosts that are allowed. A command could
// otherwise have a script or a redirect carry out what it may not send itself.
type Enclosure struct {
	// Guard is the one to use. It shares its approvals with the one that it was made from.
	Guard   *egress.Guard
	reached atomic.Bool
	named   sync.Map
}

// Enclose takes the function that says whether a host needs no question. It may be nil.
func Enclose(guard *egress.Guard, allows func(host string) bool) *Enclosure {
	e := &Enclosure{Guard: guard}
	if guard.Served == nil || allows == nil {
		return e
	}
	e.Guard = guard.Sharing()
	e.Guard.Served = func(port uint16) (netip.AddrPort, bool) {
		address, found := guard.Served(port)
		if found {
			e.reached.Store(true)
		}
		return address, found
	}
	e.Guard.Consent = func(_ context.Context, to egress.Destination) error {
		_, named := e.named.Load(to.Host)
		switch {
		case to.Private:
			return &egress.BlockedError{HostPort: to.String()}
		case !e.reached.Load() || named || allows(to.Host):
			return nil
		}
		return &egress.BlockedError{HostPort: to.String(), Why: "a page from the sandbox is kept to the hosts that are allowed; " +
			"opening this one directly asks for approval"}
	}
	return e
}

// Named allows a host that the gate has let the model open.
func (e *Enclosure) Named(target Target) { e.named.Store(target.Need.Target, nil) }
