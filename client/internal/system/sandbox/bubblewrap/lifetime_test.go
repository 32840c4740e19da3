//go:build linux

package bubblewrap_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/bubblewrap"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

// which prints something that differs between two sandboxes.
const which = "cat /dev/shm/id 2>/dev/null || echo $RANDOM$RANDOM$RANDOM | tee /dev/shm/id"

// another is a second chat in the same process.
func (m *machine) another() *machine {
	other := &machine{TB: m.TB, Options: m.Options}
	other.confined()
	return other
}

// job starts a script that goes on running, and returns its first line.
func (m *machine) job(spec sandbox.Spec) (*sandbox.Process, string) {
	m.Helper()
	spec.Dir, spec.MergeStderr = m.Root, true
	p, err := m.confined().Start(m.Context(), spec)
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(p.Close)
	line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
	return p, strings.TrimSpace(line)
}

func TestChatsShareASandboxAndEachEndsItsOwnProcesses(t *testing.T) {
	first := newMachine(t)
	first.Shared = &confine.Shared{}
	second := first.another()
	second.expect(which, first.must(which))
	const detach = "setsid sleep %d >/dev/null 2>&1 & until pgrep -f '^sleep %[1]d' >/dev/null; do sleep 0.01; done"
	first.must(fmt.Sprintf(detach, 771))
	second.must(fmt.Sprintf(detach, 772))
	first.confined().Close()
	second.expect("pgrep -af '^sleep' | cut -d' ' -f2-", "sleep 772\n")
	second.confined().Close()
	first.outside("! pgrep -f '^sleep 77[12]$'")
}

func TestAJobKeepsItsSandboxWhenTheViewChanges(t *testing.T) {
	m := newMachine(t)
	before := m.must(which)
	job, _ := m.job(sandbox.Spec{Script: "echo; read; " + which, Stdin: true})
	for i := range 5 {
		m.job(sandbox.Spec{Script: "echo", Mounts: []sandbox.Mount{{Path: t.TempDir(), Writable: i%2 == 0}}})
	}
	m.outside("git init -q project")
	if m.must(which) == before {
		t.Error("a repository got no sandbox that guards it")
	}
	job.Stdin.Close()
	if after, _ := io.ReadAll(job.Stdout); string(after) != before {
		t.Errorf("the job printed %q, want %q", after, before)
	}
}

func TestASandboxWhoseHelperWasKilledStartsAgain(t *testing.T) {
	m := newMachine(t)
	job, _ := m.job(sandbox.Spec{Script: "echo; sleep 99"})
	// It waits, so that the helper has told of its start.
	killer, _ := m.job(sandbox.Spec{Script: "echo; read; kill -KILL $PPID", Stdin: true})
	killer.Stdin.Close()
	if _, err := job.Wait(); !errors.Is(err, helper.ErrLost) {
		t.Errorf("the job ended with %v", err)
	}
	// This ends only when the job has.
	_, _ = io.ReadAll(job.Stdout)
	m.expect("echo again", "again\n")
}

func TestACommandCannotReachTheAgentsProgramThroughTheHelper(t *testing.T) {
	m := newMachine(t)
	m.refuses("head -c1 /proc/$PPID/exe", "head -c1 /proc/$PPID/fd/3", "head -c1 /proc/1/fd/3")
	m.expect("ls /proc/$$/fd; printf %s \xff", "0\n1\n2\n\xff")
}

func TestTwoWorkspacesEachServeAtOnePort(t *testing.T) {
	python := sandboxtest.NeedProgram(t, "/usr/bin/python3")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := uint16(free.Addr().(*net.TCPAddr).Port)
	free.Close()
	guard, _ := egress.New(environ.Of(nil), nil)
	serve := func(m *machine, limits sandbox.Limits) (*sandbox.Process, string) {
		return m.job(sandbox.Spec{Guard: guard, Limits: limits, Script: fmt.Sprintf(`exec %s -Sc '
import os, socket
server = socket.create_server(("127.0.0.1", %d)); print("listens", flush=True)
while True: server.accept()[0].sendall(os.getcwd().encode())'`, python, port)})
	}
	first, second := newMachine(t), newMachine(t)
	first.Network, first.Shared = sandbox.Filtered, &confine.Shared{}
	second.Network, second.Shared = first.Network, first.Shared
	var job *sandbox.Process
	for _, m := range []*machine{second, first} {
		job, _ = serve(m, sandbox.Limits{})
		servers := m.confined().Servers()
		if len(servers) != 1 || servers[0].Inside != port || (servers[0].Outside == port) != (m == second) {
			t.Fatalf("the servers are %v", servers)
		}
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", servers[0].Outside))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(conn); string(got) != m.Root {
			t.Errorf("%v leads to %q", servers, got)
		}
		conn.Close()
	}

	// A command with another view of the workspace finds its server at the same port, and can then take its place.
	otherView := sandbox.Limits{ReadOnly: []string{first.Root + "/file"}}
	_, got := first.job(sandbox.Spec{Guard: guard, Limits: otherView, Script: fmt.Sprintf("cat </dev/tcp/127.0.0.1/%d", port)})
	if got != first.Root {
		t.Errorf("from another view, the server says %q", got)
	}
	job.Kill()
	if _, got := serve(first, otherView); got != "listens" {
		t.Errorf("starting it again: %s", got)
	}
}

// swapping puts a link in the place of a folder while the sandbox is made, as a command in another one could.
type swapping struct {
	bubblewrap.Backend
	folder, target string
}

func (s swapping) Launch(plan confine.Plan, start confine.Starter) (func(), error) {
	if info, err := os.Lstat(s.folder); err == nil && info.IsDir() {
		if err := errors.Join(os.Rename(s.folder, s.folder+".old"), os.Symlink(s.target, s.folder)); err != nil {
			return nil, err
		}
	}
	return s.Backend.Launch(plan, start)
}

func TestAFolderThatIsSwappedForALinkShowsNothing(t *testing.T) {
	m := newMachine(t)
	sandboxtest.Write(t, m.Home, files{"private/key": "SECRET", "project/data/key": ""})
	m.Backend = swapping{bubblewrap.Backend{Host: m.Host, Root: m.Root}, m.Root + "/data", "../private"}
	m.runner = confine.New(m.Options)
	t.Cleanup(m.runner.Close)
	_, got := m.job(sandbox.Spec{Script: "cat ~/private/key data/key 2>/dev/null; echo", Limits: sandbox.Limits{ReadOnly: []string{m.Root + "/data"}}})
	if got != "" {
		t.Errorf("the command printed %q", got)
	}
}

func TestClosingAFolderTakesNoGuardOff(t *testing.T) {
	if os.Getuid() == 0 {
		// No folder is closed to root.
		cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
		cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "CI=" + os.Getenv("CI")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	m := newMachine(t)
	m.outside("git init -q project; mkdir project/api; echo SECRET >project/api/.env")
	defer m.outside("chmod 700 project/api")
	m.must("chmod 600 .git api")
	m.refuses("chmod 700 .git; touch .git/hooks/pre-commit")
	_, got := m.job(sandbox.Spec{
		Script: "(chmod 700 api; cat api/.env) 2>/dev/null; echo", Limits: sandbox.Limits{Hidden: []string{m.Root + "/api/.env"}},
	})
	if got != "" {
		t.Errorf("the command printed %q", got)
	}
}
