// Package gateway is the filtered network of one sandbox, which has no route out.
//
// Each command gets a proxy on the sandbox's loopback, so that it is known whose a connection is.
// Where that loopback is the sandbox's own, the gateway also joins it to the machine's: the machine's
// ports appear inside, behind the same guard, and the sandbox's servers appear outside.
//
// The sandbox's helper only makes the sockets. The agent binds them and serves them itself.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// Sockets makes the sockets of a network.
type Sockets interface {
	Socket(domain, kind, protocol int) (*os.File, error)
}

// Options configures a Gateway.
type Options struct {
	// Inside is the sandbox's own network. It is nil where commands are on the machine's loopback.
	Inside Sockets
	// Published must be the same for all gateways of a process.
	Published *Published
	// Group names the sandboxes that reach each other's servers unasked.
	Group string
	// Shared says that other gateways, of any process, may serve the same Inside. A port can have only one
	// mirror, so each of them then has its mirrors only while a command of its own runs.
	Shared bool
	// Unpublished keeps the sandbox's servers from the machine.
	Unpublished bool
}

// Gateway is safe for concurrent use.
type Gateway struct {
	options Options
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// forwarding has a place for each forwarded connection that may be open.
	forwarding chan struct{}

	mu sync.Mutex
	// lanes are in the order in which their commands started.
	lanes []*lane
	// reserved has the listeners of all lanes, present and future. It is nil without Reserve.
	reserved []net.Listener
	// lastUse is when a command last ended, and watching says that watchPorts runs.
	lastUse  time.Time
	watching bool

	ports ports
}

// lane is a proxy that serves one command after another. It stays open in between, for what a command
// has left behind, such as a build's daemon, which then counts as part of the next.
type lane struct {
	proxy *egress.Proxy
	guard *egress.Guard
	busy  bool
}

// New opens nothing yet.
func New(o Options) *Gateway {
	life, end := context.WithCancel(context.Background())
	return &Gateway{options: o, life: life, end: end, forwarding: make(chan struct{}, maxConnections)}
}

// Enter readies the network for a command whose connections guard judges, and returns the variables
// that lead to its proxy, to go on top of its own. The caller calls leave once, when the command is gone.
func (g *Gateway) Enter(guard *egress.Guard, own environ.Env) (variables []string, leave func(), err error) {
	l, err := g.takeLane(guard)
	if err != nil {
		return nil, nil, fmt.Errorf("open the sandbox's proxy: %w", err)
	}
	g.Sync()
	return append(proxyVariables(l.proxy.Address(), own), g.reservedVariables()...), func() {
		g.mu.Lock()
		l.busy, g.lastUse = false, time.Now()
		g.mu.Unlock()
		if g.options.Shared {
			g.sync(true)
		}
	}, nil
}

func (g *Gateway) takeLane(guard *egress.Guard) (*lane, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil {
		return nil, errors.New("the sandbox has ended")
	}
	l := &lane{}
	if free := slices.IndexFunc(g.lanes, func(l *lane) bool { return !l.busy }); free >= 0 {
		l = g.lanes[free]
		g.lanes = slices.Delete(g.lanes, free, free+1)
	} else {
		listener, err := g.nextListener()
		if err != nil {
			return nil, err
		}
		l.proxy = egress.Serve(listener, func() *egress.Guard {
			g.mu.Lock()
			defer g.mu.Unlock()
			return l.guard
		})
	}
	l.guard, l.busy = guard, true
	g.lanes = append(g.lanes, l)
	if g.options.Inside != nil && !g.watching {
		g.watching = true
		g.running.Go(g.watchPorts)
	}
	return l, nil
}

// Guard judges a connection that goes round the proxies, and so does not say whose it is. It is that of
// the newest command that runs, or else of the last one. It is nil before the first.
func (g *Gateway) Guard() *egress.Guard {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, l := range slices.Backward(g.lanes) {
		if l.busy {
			return l.guard
		}
	}
	if len(g.lanes) == 0 {
		return nil
	}
	return g.lanes[len(g.lanes)-1].guard
}

// isBusy reports whether a command runs.
func (g *Gateway) isBusy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.lanes, func(l *lane) bool { return l.busy })
}

// ProxyPorts lists the ports of the commands' proxies.
func (g *Gateway) ProxyPorts() (ports []uint16) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, l := range g.lanes {
		ports = append(ports, portOf(l.proxy.Address()))
	}
	return ports
}

// Close drops every connection, and gives the machine its ports back.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.end()
	lanes := slices.Clone(g.lanes)
	g.mu.Unlock()
	for _, l := range lanes {
		l.proxy.Close()
	}
	g.closeReserved()
	g.closePorts()
	g.options.Published.hosted.Delete(g)
	g.running.Wait()
}

// proxyVariables replace the person's own, which the proxy follows in its turn.
func proxyVariables(address string, own environ.Env) (variables []string) {
	const direct = "localhost,127.0.0.1,::1"
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy",
		// These outrank a proxy in the tool's own settings.
		"npm_config_proxy", "npm_config_https_proxy", "PIP_PROXY", "CARGO_HTTP_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY",
	} {
		variables = append(variables, name+"=http://"+address)
	}
	host, port, _ := net.SplitHostPort(address) // It is a listener's.
	java := fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s", host, port)
	// Java reads none of those. A variable for all of its programs would make each print a line.
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"} {
		variables = append(variables, name+"="+strings.TrimSpace(own.Get(name)+" "+java))
	}
	variables = append(variables, "MAVEN_ARGS="+strings.TrimSpace(own.Get("MAVEN_ARGS")+" -Daether.connector.http.useSystemProperties=true"))
	return append(variables, "NO_PROXY="+direct, "no_proxy="+direct, "npm_config_noproxy="+direct, "NODE_USE_ENV_PROXY=1")
}
