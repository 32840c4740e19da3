package gateway_test

import (
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
)

func TestProxiesKeepToTheReservedPorts(t *testing.T) {
	g := gateway.New(gateway.Options{Published: &gateway.Published{}})
	defer g.Close()
	ports, err := g.Reserve(2)
	if err != nil {
		t.Fatal(err)
	}
	enter := func(port uint16) (leave func()) {
		t.Helper()
		variables, leave, err := g.Enter(&egress.Guard{}, environ.Of(nil))
		env := environ.Of(variables)
		if err != nil || env.Get("HTTPS_PROXY") != fmt.Sprint("http://127.0.0.1:", port) || env.Get("NO_PROXY") != "" {
			t.Fatalf("for port %d, got %q and %v", port, variables, err)
		}
		return leave
	}
	enter(ports[0])()
	leaveFirst := enter(ports[0])
	enter(ports[1])
	if _, _, err := g.Enter(&egress.Guard{}, environ.Of(nil)); err == nil {
		t.Error("a third command has got a proxy")
	}
	leaveFirst()
	enter(ports[0])
	if got := g.ProxyPorts(); !slices.Equal(got, []uint16{ports[1], ports[0]}) {
		t.Errorf("the proxies are at %v", got)
	}
}

func TestCloseFreesAPortThatWasNeverUsed(t *testing.T) {
	g := gateway.New(gateway.Options{Published: &gateway.Published{}})
	ports, err := g.Reserve(1)
	if err != nil {
		t.Fatal(err)
	}
	g.Close()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", ports[0]))
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}
