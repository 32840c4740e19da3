//go:build linux

package landlock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func (m *machine) listen(network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { listener.Close() })
	return listener.Addr()
}

func (m *machine) listenOnAPort() int { return m.listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port }

func connect(host string, port any) string {
	return py(fmt.Sprintf("create_connection(('%s', %v))", host, port))
}

func connectUnix(path string) string { return py("socket(AF_UNIX).connect('" + path + "')") }

func serve(host string, port int) string {
	return py(fmt.Sprintf("import time; s = create_server(('%s', %d)); print(s.getsockname()[1], flush=True); "+
		"time.sleep(99)", host, port))
}

func TestOnlyItsOwnSocketsAreReached(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	atEachABI(t, func(t *testing.T, abi int) {
		m := newMachine(t, abi)
		port := m.listenOnAPort()
		m.onlyOutside(connect("0.0.0.0", port), py("socket(AF_INET, SOCK_DGRAM)"), py("socketpair(AF_UNIX, SOCK_DGRAM)"))
		m.expect(py("s = socket(); s.listen(); create_connection(s.getsockname()); "+
			"print(s.getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16))"), "b'lo\\x00'\n")
		for _, name := range []string{"own", `\0` + m.Root} {
			m.expect(py("s = socket(AF_UNIX); s.bind('"+name+"'); s.listen(); socket(AF_UNIX).connect('"+name+"')"), "")
		}
		// The name was the sandbox's a moment ago.
		m.listen("unix", "@"+m.Root)
		m.onlyOutside(connectUnix(`\0` + m.Root))
	})
}

func TestAnOpenNetworkLeavesOutThePersonsUnixSockets(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	atEachABI(t, func(t *testing.T, abi int) {
		m := newMachine(t, abi)
		m.Network = sandbox.Open
		m.expect(connect("127.0.0.1", m.listenOnAPort()), "")
		m.expect(py("s = socket(AF_INET, SOCK_DGRAM); s.bind(('127.0.0.1', 0)); s.sendto(b'', s.getsockname())"), "")
		m.listen("unix", m.Home+"/bus")
		m.listen("unix", "@"+m.Home)
		m.outside("ln -s ../bus link")
		m.onlyOutside(connectUnix("../bus"), connectUnix("link"), connectUnix(`\0`+m.Home),
			py("socket(AF_UNIX, SOCK_DGRAM)"))
	})
}

func TestServersAreSharedOnlyWithinAGroup(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	m := newMachine(t, ubuntuABI)
	m.Network = sandbox.Filtered
	_, port := m.job(m.confined(), sandbox.Spec{Script: serve("127.0.0.1", 0)})
	reaches := func(spec sandbox.Spec) bool {
		spec.Script = connect("127.0.0.1", port)
		_, complaint := m.job(m.confined(), spec)
		return complaint == ""
	}
	if !reaches(sandbox.Spec{Mounts: []sandbox.Mount{{Path: t.TempDir()}}}) {
		t.Error("another sandbox of the workspace does not reach the server")
	}
	if reaches(sandbox.Spec{Limits: sandbox.Limits{Apart: "skill"}}) {
		t.Error("a sandbox that is apart reaches the server")
	}
}

func TestTakingAPortElsewhereDoesNotOpenThePersons(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	m := newMachine(t, ubuntuABI)
	m.Network = sandbox.Filtered
	port := m.listenOnAPort()
	m.job(m.confined(), sandbox.Spec{Script: serve("127.0.0.2", port)})
	m.expect(connect("127.0.0.2", port), "")
	m.onlyOutside(connect("127.0.0.1", port))
	if servers := m.confined().Servers(); len(servers) > 0 {
		t.Errorf("the servers are %v", servers)
	}
}

func TestAQuestionHoldsUpOnlyItsConnection(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	m := newMachine(t, ubuntuABI)
	m.Network = sandbox.Filtered
	port, forbidden := m.listenOnAPort(), m.listenOnAPort()
	asked, answer, reported := make(chan string, 2), make(chan error), make(chan string, 2)
	guard, _ := egress.New(environ.Of(nil), nil)
	guard.Consent = func(_ context.Context, to egress.Destination) error {
		asked <- to.String()
		return <-answer
	}
	guard.Forbids = func(_, hostport string) string {
		if hostport == fmt.Sprint("localhost:", forbidden) {
			return "a rule"
		}
		return ""
	}
	guard.Failed = func(hostport string, _ error) { reported <- hostport }
	script := fmt.Sprintf("echo; for p in %d %d %[2]d; do (: </dev/tcp/127.0.0.1/$p) 2>/dev/null; "+
		"echo $? >>results; done", forbidden, port)
	p, _ := m.job(m.confined(), sandbox.Spec{Script: script, Guard: guard})
	for _, reply := range []error{errors.New("no"), nil} {
		if got := <-asked; got != fmt.Sprint("localhost:", port) {
			t.Errorf("asked about %s", got)
		}
		m.expect("chmod 600 file", "")
		answer <- reply
	}
	_, _ = io.ReadAll(p.Stdout)
	if results, _ := os.ReadFile(m.Root + "/results"); string(results) != "1\n1\n0\n" {
		t.Fatalf("the statuses are %q", results)
	}
	want := []string{fmt.Sprint("localhost:", forbidden), fmt.Sprint("localhost:", port)}
	if got := []string{<-reported, <-reported}; !slices.Equal(got, want) {
		t.Errorf("reported %q, want %q", got, want)
	}
}
