//go:build system && linux

package podman_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
)

// run returns all that a process prints, whatever its status.
func run(t testing.TB, r sandbox.Runner, spec sandbox.Spec) string {
	t.Helper()
	spec.MergeStderr = true
	p, err := r.Start(t.Context(), spec)
	check(t, err)
	defer p.Close()
	output, _ := io.ReadAll(p.Stdout)
	<-p.Gone()
	return string(output)
}

func prints(t *testing.T, r sandbox.Runner, spec sandbox.Spec, want string) {
	t.Helper()
	if got := run(t, r, spec); got != want {
		t.Errorf("%s\nprinted %q, want %q", spec.Script, got, want)
	}
}

// job returns once the process has printed a line, with the rest of its output.
func job(t *testing.T, r sandbox.Runner, spec sandbox.Spec) io.Reader {
	t.Helper()
	spec.MergeStderr = true
	p, err := r.Start(t.Context(), spec)
	check(t, err)
	t.Cleanup(p.Close)
	output := bufio.NewReader(p.Stdout)
	_, err = output.ReadString('\n')
	check(t, err)
	return output
}

// site serves each path as its text, and returns its port.
func site(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path)
	}))
	t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return port
}

// allowing returns a guard that lets one port through, and takes every name for 127.0.0.1.
func allowing(port string) *egress.Guard {
	guard, _ := egress.New(environ.Of(nil), nil)
	guard.Lookup = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	guard.Consent = func(_ context.Context, to egress.Destination) error {
		if fmt.Sprint(to.Port) != port {
			return errors.New("no")
		}
		return nil
	}
	return guard
}

func TestSystemPackagesComeThroughTheProxy(t *testing.T) {
	r, port := newEngine(t).runner(t, podman.Options{Root: t.TempDir()}), site(t)
	spec := sandbox.Spec{
		Script: "apk add jq 2>/dev/null && cat /installed/jq", Env: []string{"MIRROR=http://mirror.test:" + port},
		Guard: allowing("none"),
	}
	prints(t, r, spec, "Installing jq\n")
	spec.Guard = allowing(port)
	prints(t, r, spec, "Installing jq\n/jq.apk")
}

func TestSystemAgentsShareAContainer(t *testing.T) {
	e, o, port := newEngine(t), podman.Options{Root: t.TempDir()}, site(t)
	first, second := e.runner(t, o), e.runner(t, o)
	direct := "wget -Y off -qO- http://127.0.0.1:" + port + "/direct 2>/dev/null || echo refused"
	prints(t, first, sandbox.Spec{Script: direct, Guard: allowing(port)}, "/direct")
	prints(t, second, sandbox.Spec{Script: direct, Guard: allowing("none")}, "refused\n")
	prints(t, first, sandbox.Spec{Script: direct, Guard: allowing(port)}, "/direct")

	// The machine has the server's port too, as it does while another agent publishes that.
	served := site(t)
	serve := "httpd -p 127.0.0.1:" + served
	expect(t, first, serve, "")
	job(t, first, sandbox.Spec{Script: "echo ready; sleep 99", Guard: allowing(port)})
	job(t, second, sandbox.Spec{Script: "echo ready; sleep 99", Guard: allowing(port)})
	for _, r := range []*podman.Runner{first, second, first} {
		if servers := r.Servers(); len(servers) != 1 || fmt.Sprint(servers[0].Inside) != served {
			t.Errorf("the servers are %v, want the one that is no proxy and no mirror", servers)
		}
	}
	expect(t, second, "killall httpd", "")
	second.Servers()
	prints(t, second, sandbox.Spec{Script: serve, Guard: allowing(port)}, "")
}

func TestSystemAgentsStartAtOnce(t *testing.T) {
	e, o := newEngine(t), podman.Options{Root: t.TempDir()}
	var starting sync.WaitGroup
	for range 3 {
		r := e.runner(t, o)
		starting.Go(func() {
			if err := r.Up(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
}

func TestSystemJobsOutliveTheHelper(t *testing.T) {
	r, port := newEngine(t).runner(t, podman.Options{Root: t.TempDir()}), site(t)
	fetch := "wget -qO- http://site.test:" + port
	waiting := "echo ready; until test -e go; do sleep 0.05; done; "
	output := job(t, r, sandbox.Spec{Script: waiting + fetch + "/job", Guard: allowing(port)})
	expect(t, r, "kill -9 $(ps | awk '/agent-code-sandbo[x]/ { print $1 }')", "")
	prints(t, r, sandbox.Spec{Script: fetch + "/next; touch go", Guard: allowing(port)}, "/next")
	if rest, _ := io.ReadAll(output); string(rest) != "/job" {
		t.Errorf("the job printed %q", rest)
	}
}

func TestSystemCanaryFailsClosed(t *testing.T) {
	e, o := newEngine(t), podman.Options{Root: t.TempDir()}
	r := e.runner(t, o)
	check(t, r.Up(t.Context()))
	name := status(t, r, podman.Running).Container
	r.Close()
	fails := func(want string) {
		t.Helper()
		_, err := e.runner(t, o).Start(t.Context(), sandbox.Spec{Script: "true"})
		if err == nil || !strings.Contains(err.Error(), "nothing was run") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	e.outside("chmod -x data/sandbox/programs/*/*")
	fails("permission denied")

	// This container says that it is the same, and has the bridge.
	e.outside(`chmod +x data/sandbox/programs/*/*; c=` + name + `
		plan=$(podman inspect $c --format '{{index .Config.Labels "agent-code.plan"}}')
		mounts=$(podman inspect $c --format '{{range .Mounts}} -v {{.Source}}:{{.Destination}}{{end}}')
		podman rm -f -t 0 $c; podman run -d --name $c --network bridge --label "agent-code.plan=$plan" $mounts ` +
		image + ` sleep 99`)
	fails("eth0")
}

func TestSystemWhereNoSocketPasses(t *testing.T) {
	e := newEngine(t)
	// It is runc, under a name that does not say that it shares the kernel.
	e.outside(`ln -s "$(command -v runc)" other-runtime`)
	r := e.runner(t, podman.Options{Root: t.TempDir(), Runtime: filepath.Join(e.dir, "other-runtime")})
	if got := r.Enforced().Network; got != sandbox.Open {
		t.Errorf("the network is said to be %s", got)
	}
	status(t, r, podman.Absent)
	spec := sandbox.Spec{Script: "echo $(ls /sys/class/net) $http_proxy", Guard: allowing("none")}
	prints(t, r, spec, "eth0 lo\n")
	spec.Limits = sandbox.Limits{Filtered: true, Offline: true}
	prints(t, r, spec, "lo\n")
}
