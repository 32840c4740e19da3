package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

const (
	// Ports are looked at this often while a command runs, and for a while after, since it may have started a daemon.
	lookEvery, lookAfter = 200 * time.Millisecond, 5 * time.Second
	// These bound the files that a sandbox, or a busy machine, can make the agent hold.
	maxServers, maxMirrors, maxConnections = 64, 512, 4096
	// A sandbox gets none of the machine's ports below this, which programs trust to be the system's.
	firstFreePort = 1024
)

// ports is what joins the two loopbacks.
type ports struct {
	mu sync.Mutex
	// inside and outside are the sockets that are asked which ports listen.
	inside, outside *os.File
	// mirrors are the machine's ports in the sandbox, and servers the sandbox's ports on the machine.
	mirrors, servers map[uint16]*forward
	// ended has when a server was found gone, for as long as another process may still have its port on the machine.
	ended map[uint16]time.Time
}

// forward is a port on both addresses of one loopback, whose connections go to the other loopback.
type forward struct {
	port      uint16
	listeners []net.Listener
}

func (f *forward) close() {
	for _, listener := range f.listeners {
		listener.Close()
	}
}

// watchPorts ends when there is nothing to watch, so that an idle agent does no work.
func (g *Gateway) watchPorts() {
	for {
		select {
		case <-g.life.Done():
			return
		case <-time.After(lookEvery):
		}
		serves := len(g.Servers()) > 0
		g.mu.Lock()
		inUse := slices.ContainsFunc(g.lanes, func(l *lane) bool { return l.busy }) || time.Since(g.lastUse) < lookAfter
		watching := serves || inUse
		g.watching = watching
		g.mu.Unlock()
		if !watching {
			return
		}
	}
}

// Servers lists what listens in the sandbox now, by its port there.
func (g *Gateway) Servers() (servers []sandbox.Server) {
	g.Sync()
	servers = g.hostedServers()
	g.ports.mu.Lock()
	defer g.ports.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(g.ports.servers)) {
		servers = append(servers, sandbox.Server{Inside: port, Outside: g.ports.servers[port].port})
	}
	return servers
}

// Sync brings the forwarded ports up to date. What fails is tried again the next time.
func (g *Gateway) Sync() {
	if g.options.Inside == nil {
		return
	}
	// So that a server that is started again finds its port free.
	synced := map[*Gateway]bool{}
	for _, server := range g.siblings() {
		if !synced[server.owner] {
			synced[server.owner] = true
			server.owner.sync(false)
		}
	}
	g.sync(true)
}

func (g *Gateway) sync(mirror bool) {
	p := &g.ports
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.life.Err() != nil {
		return
	}
	if p.mirrors == nil {
		p.mirrors, p.servers = map[uint16]*forward{}, map[uint16]*forward{}
		p.ended = map[uint16]time.Time{}
	}
	inside, err := listening(g.options.Inside, &p.inside)
	if err != nil {
		return
	}
	g.syncServers(inside)
	if !mirror {
		return
	}
	if g.options.Shared && !g.isBusy() {
		p.closeMirrors()
		return
	}
	if outside, err := listening(nil, &p.outside); err == nil {
		g.syncMirrors(outside, inside)
	}
}

// syncServers needs the ports' lock.
func (g *Gateway) syncServers(inside map[uint16]netip.Addr) {
	p := &g.ports
	for port, f := range p.servers {
		if !inside[port].IsValid() {
			f.close()
			g.options.Published.remove(sandbox.Server{Inside: port, Outside: f.port}, g)
			delete(p.servers, port)
			p.ended[port] = time.Now()
		}
	}
	proxies := g.ProxyPorts()
	for _, port := range slices.Sorted(maps.Keys(inside)) {
		known := p.servers[port] != nil || p.mirrors[port] != nil || slices.Contains(proxies, port)
		if known || g.options.Unpublished || !inside[port].IsValid() || len(p.servers) >= maxServers {
			continue
		}
		server := netip.AddrPortFrom(inside[port], port).String()
		connect := func(ctx context.Context) (net.Conn, error) { return dial(ctx, g.options.Inside, server) }
		var f *forward
		if port >= firstFreePort {
			f = g.open(nil, port, connect)
		}
		if f == nil {
			f = g.open(nil, 0, connect)
		}
		if f != nil {
			p.servers[port] = f
			g.options.Published.add(sandbox.Server{Inside: port, Outside: f.port}, g)
		}
	}
}

// syncMirrors needs the ports' lock. The servers of other groups are left out, so that two tasks can each
// have their own at one port.
func (g *Gateway) syncMirrors(outside, inside map[uint16]netip.Addr) {
	p := &g.ports
	for _, server := range g.options.Published.list() {
		delete(outside, server.Outside)
	}
	for _, server := range g.siblings() {
		outside[server.Inside] = netip.Addr{}
	}
	for port, at := range p.ended {
		if time.Since(at) > lookAfter {
			delete(p.ended, port)
		} else if g.options.Shared {
			// A mirror would be in the way of a server that starts again.
			delete(outside, port)
		}
	}
	for port, f := range p.mirrors {
		if _, listens := outside[port]; !listens {
			f.close()
			delete(p.mirrors, port)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(outside)) {
		if _, taken := inside[port]; taken || len(p.mirrors) >= maxMirrors {
			continue
		}
		connect := func(ctx context.Context) (net.Conn, error) { return g.dialMachine(ctx, port) }
		if f := g.open(g.options.Inside, port, connect); f != nil {
			p.mirrors[port] = f
		}
	}
}

// dialMachine reaches a port of the machine's loopback, if it may.
func (g *Gateway) dialMachine(ctx context.Context, port uint16) (net.Conn, error) {
	for _, server := range g.siblings() {
		if server.Inside == port {
			return dial(ctx, nil, joinPort("127.0.0.1", server.Outside))
		}
	}
	guard := g.Guard()
	if guard == nil {
		return nil, net.ErrClosed
	}
	conn, err := guard.DialContext(ctx, "tcp", joinPort("localhost", port))
	if err != nil {
		guard.Report(joinPort("localhost", port), err)
	}
	return conn, err
}

// open listens at a port, or at any for 0. It returns nil if that cannot be had.
func (g *Gateway) open(at Sockets, port uint16, connect func(context.Context) (net.Conn, error)) *forward {
	first, err := listen(at, joinPort("127.0.0.1", port))
	if err != nil {
		return nil
	}
	f := &forward{port: cmp.Or(port, portOf(first.Addr().String())), listeners: []net.Listener{first}}
	// Not every machine has IPv6.
	if second, err := listen(at, joinPort("::1", f.port)); err == nil {
		f.listeners = append(f.listeners, second)
	}
	for _, listener := range f.listeners {
		g.running.Go(func() { g.serve(listener, connect) })
	}
	return f
}

func (g *Gateway) serve(listener net.Listener, connect func(context.Context) (net.Conn, error)) {
	for {
		near, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			// The agent may be out of files for a moment.
			time.Sleep(lookEvery)
			continue
		}
		select {
		case g.forwarding <- struct{}{}:
		default:
			near.Close()
			continue
		}
		g.running.Go(func() {
			defer func() { <-g.forwarding }()
			far, err := connect(g.life)
			if err != nil {
				// A reset, so that a refusal does not pass for an empty answer.
				_ = near.(*net.TCPConn).SetLinger(0)
				near.Close()
				return
			}
			egress.Join(g.life, near, far)
		})
	}
}

// closeMirrors needs the ports' lock.
func (p *ports) closeMirrors() {
	for _, f := range p.mirrors {
		f.close()
	}
	clear(p.mirrors)
}

func (g *Gateway) closePorts() {
	p := &g.ports
	p.mu.Lock()
	defer p.mu.Unlock()
	g.syncServers(nil)
	p.closeMirrors()
	for _, socket := range []*os.File{p.inside, p.outside} {
		if socket != nil {
			socket.Close()
		}
	}
}

func joinPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// portOf takes a listener's address.
func portOf(address string) uint16 { return netip.MustParseAddrPort(address).Port() }
