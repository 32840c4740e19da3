package gateway

import (
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Published knows which ports of the machine lead into a sandbox. The zero value is ready.
type Published struct {
	mu  sync.Mutex
	all []published

	hosted sync.Map // *Gateway to Servers
}

type published struct {
	sandbox.Server
	owner *Gateway
}

func (p *Published) add(server sandbox.Server, owner *Gateway) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = append(p.all, published{server, owner})
}

func (p *Published) remove(server sandbox.Server, owner *Gateway) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = slices.DeleteFunc(p.all, func(one published) bool { return one == published{server, owner} })
}

func (p *Published) list() []published {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.all)
}

// siblings lists the servers in the other sandboxes of g's group.
func (g *Gateway) siblings() []published {
	return slices.DeleteFunc(g.options.Published.list(), func(one published) bool {
		return one.owner == g || one.owner.options.Group != g.options.Group
	})
}
