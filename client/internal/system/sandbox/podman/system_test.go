//go:build system && linux

package podman_test

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
)

const image = sandboxtest.Image

// engine is a Podman with storage of its own, and an image of busybox that passes for Alpine.
type engine struct {
	testing.TB
	host *sandbox.Host
	dir  string
}

func newEngine(t testing.TB) engine {
	dir, env := sandboxtest.Podman(t)
	sandboxtest.Write(t, dir, map[string]string{"home/.gitconfig": "[user]\nname = alice\nemail = alice@example.com\n", "home/.ssh/key": "secret"})
	for _, entry := range append(env, "CONTAINER_HOST=") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	os.Unsetenv("CONTAINER_HOST")
	e := engine{t, sandbox.NewHost(environ.Current()), dir}
	t.Cleanup(e.host.Close)
	return e
}

func (e engine) outside(script string) string {
	e.Helper()
	return sandboxtest.Must(e, e.host, e.dir, "set -e; "+script)
}

func (e engine) runner(t testing.TB, o podman.Options) *podman.Runner {
	r := podman.New(optionsIn(e.dir, o))
	t.Cleanup(r.Close)
	return r
}

// optionsIn fills in what a test has left out, for the engine in dir.
func optionsIn(dir string, o podman.Options) podman.Options {
	o.Env, o.Home, o.Image = environ.Current(), cmp.Or(o.Home, dir+"/home"), cmp.Or(o.Image, image)
	o.Network = cmp.Or(o.Network, sandbox.Filtered)
	folders := storage.Of(dir+"/data", o.Root)
	o.StateDir, o.ProgramDir, o.Use = folders.State, folders.Programs(), folders.Use
	return o
}

func status(t testing.TB, r *podman.Runner, want podman.State) podman.Status {
	t.Helper()
	got, err := r.Status(t.Context())
	if err != nil || got.State != want {
		t.Fatalf("the status is %+v (%v), want %s", got, err, want)
	}
	return got
}

func expect(t *testing.T, r sandbox.Runner, script, want string) {
	t.Helper()
	if got := sandboxtest.Must(t, r, "", script); got != want {
		t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSystemConforms(t *testing.T) {
	e := newEngine(t)
	sandboxtest.Run(t, func(t *testing.T, workspace string) sandbox.Runner {
		r := e.runner(t, podman.Options{Root: workspace})
		check(t, r.Up(t.Context()))
		return r
	})
}

func TestSystemConfines(t *testing.T) {
	e := newEngine(t)
	sandboxtest.RunConfining(t, func(t *testing.T, m sandboxtest.Machine) sandboxtest.Confining {
		return e.runner(t, podman.Options{Root: m.Workspace, Home: m.Home, Network: m.Network})
	})
}

func TestSystemLifeOfAContainer(t *testing.T) {
	e := newEngine(t)
	o := podman.Options{Root: t.TempDir(), Network: sandbox.Open, Runtime: sandboxtest.NeedProgram(t, "runc")}
	r := e.runner(t, o)
	status(t, r, podman.Absent)
	var heard string
	check(t, r.Up(progress.Listen(t.Context(), func(u progress.Update) { heard += u.Label + "\n" })))
	if !strings.Contains(heard, "temporary error\nInstalling bash") {
		t.Errorf("the progress was %q", heard)
	}
	expect(t, r, "echo $(ls /installed) $(ls /sys/class/net) $PWD; grep -c '^https.*/v3.22/' /etc/apk/repositories; apk add jq",
		"bash build-base coreutils curl git py3-pip python3 eth0 lo /workspace\n2\nInstalling jq\n")
	check(t, r.Down(t.Context()))
	status(t, r, podman.Stopped)
	expect(t, r, "ls /installed/jq", "/installed/jq\n")

	o.Network = sandbox.NoNetwork
	r = e.runner(t, o)
	expect(t, r, "echo $(ls /installed/jq) $(ls /sys/class/net)", "/installed/jq lo\n")
	if got := status(t, r, podman.Running); got.Network || got.Runtime != o.Runtime || got.Image != image {
		t.Errorf("the status is %+v", got)
	}
	check(t, r.Remove(t.Context()))
	status(t, r, podman.Absent)
	check(t, r.Remove(t.Context()))
	check(t, r.Down(t.Context()))
	expect(t, r, "test -e /installed/jq || echo fresh", "fresh\n")
}

func TestSystemBoundary(t *testing.T) {
	e := newEngine(t)
	e.outside(`export HOME=$PWD/home; git init -q main; git -C main commit -qm first --allow-empty; git -C main worktree add -q ../tree
		mkdir -p skills/a main/deep/config; echo 'print("skill")' >skills/a/skill.py; touch main/deep/config/key`)
	// The machine's own programs stand in for Alpine's git and Python.
	o := podman.Options{
		Readable: []string{"/usr/bin", "/usr/lib", "/usr/lib64", e.dir + "/skills"},
		Hidden:   []string{e.dir + "/main/deep/config"},
	}
	for _, o.Root = range []string{e.dir + "/main", e.dir + "/tree"} {
		r := e.runner(t, o)
		expect(t, r, "touch new; git add new; git commit -qm second; git log -1 --format=%an; python3 "+r.Path(e.dir+"/skills/a/skill.py")+
			"; grep -e CapEff -e NoNewPrivs /proc/self/status",
			"alice\nskill\nCapEff:\t00000000000400cb\nNoNewPrivs:\t1\n")
		if info, err := os.Stat(o.Root + "/new"); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			t.Errorf("the new file is not the person's (%v)", err)
		}
		e.outside("git -C main config some.setting 1")
		expect(t, r, `g=$(git rev-parse --git-common-dir); for try in "git config a.b c" "touch $g/hooks/x" "mv .git x" "ls deep/config/key" \
			"cat `+e.dir+`/home/.ssh/key" "touch `+e.dir+`/skills/x"; do $try 2>/dev/null && echo $try; done; echo /tmp >$g/commondir`, "")
		e.outside("test ! -e main/.git/commondir")
	}
}

func TestSystemRemovedFromOutside(t *testing.T) {
	e := newEngine(t)
	r := e.runner(t, podman.Options{Root: t.TempDir()})
	p, err := r.Start(t.Context(), sandbox.Spec{Script: "sleep 99"})
	check(t, err)
	defer p.Close()
	e.outside("podman rm --all --force")
	if _, err := p.Wait(); err == nil || !strings.Contains(err.Error(), "stopped or removed") {
		t.Errorf("got %v", err)
	}
	expect(t, r, "echo back", "back\n")
	e.outside("podman rm --all --force")
	expect(t, r, "echo again", "again\n")
}

func TestSystemWorktreeInTheDataFolder(t *testing.T) {
	e := newEngine(t)
	e.outside(`export HOME=$PWD/home; git init -q main; touch main/file; git -C main commit -qm first --allow-empty
		git -C main worktree add -q ../data/worktrees/a/app; mkdir data/daemon`)
	r := e.runner(t, podman.Options{
		Root: e.dir + "/data/worktrees/a/app", Hidden: []string{e.dir + "/data"},
		Readable: []string{"/usr/bin", "/usr/lib", "/usr/lib64"},
	})
	expect(t, r, "touch new; git add new; git commit -qm second; git status --short; git log -1 --format=%s", "second\n")
	e.outside("git -C main worktree add -q -b late ../data/worktrees/b/app")
	expect(t, r, "cd "+e.dir+`; for try in "ls data/daemon" "ls data/worktrees/b" "ls main/file" \
		"touch main/.git/worktrees/app1/x"; do $try 2>/dev/null && echo $try; done; ls main/.git/worktrees`, "app\napp1\n")
}

func TestSystemKilledAgentLeavesNothing(t *testing.T) {
	if root := os.Getenv("PODMAN_TEST_ROOT"); root != "" {
		r := podman.New(optionsIn(filepath.Dir(root), podman.Options{Root: root}))
		_, err := r.Start(t.Context(), sandbox.Spec{Script: "sleep 97", Limits: sandbox.Limits{Private: "mail"}})
		check(t, err)
		p, err := r.Start(t.Context(), sandbox.Spec{Script: "setsid sleep 98 >/dev/null 2>&1 & echo ready; env -i sleep 98"})
		check(t, err)
		_, _ = io.Copy(os.Stdout, p.Stdout)
		return
	}
	e := newEngine(t)
	e.outside("mkdir workspace")
	r := e.runner(t, podman.Options{Root: e.dir + "/workspace"})
	check(t, r.Up(t.Context()))
	agent := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	agent.Env = append(os.Environ(), "PODMAN_TEST_ROOT="+e.dir+"/workspace")
	output, _ := agent.StdoutPipe()
	check(t, agent.Start())
	_, _ = bufio.NewReader(output).ReadString('\n')
	const count = "ps | grep 'sleep 9[8]$' | wc -l"
	expect(t, r, count, "2\n")
	e.wantSkills(1)
	check(t, agent.Process.Kill())
	_ = agent.Wait()
	for deadline := time.Now().Add(20 * time.Second); sandboxtest.Must(t, r, "", count) != "0\n"; {
		if time.Now().After(deadline) {
			t.Fatal("the commands outlive the agent")
		}
	}
	e.wantSkills(0)
	expect(t, r, "ps | grep -c 'agent-code-sandbo[x]'", "1\n")
}

func TestSystemSaysWhyItCannotStart(t *testing.T) {
	e := newEngine(t)
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	fails := func(o podman.Options, want string) {
		t.Helper()
		o.Root = t.TempDir()
		if err := e.runner(t, o).Up(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	fails(podman.Options{Image: registry.Listener.Addr().String() + "/absent:1"}, "sandbox.image")
	fails(podman.Options{Runtime: "no-such-runtime"}, "no-such-runtime")
	status(t, e.runner(t, podman.Options{Root: e.dir}), podman.Absent)
	sockets, _ := filepath.Glob(e.dir + "/agent-code-podman/*.sock")
	t.Setenv("CONTAINER_HOST", "unix://"+sockets[0])
	fails(podman.Options{Runtime: "runsc"}, "this Podman service uses runc")
	t.Setenv("CONTAINER_HOST", "")
	t.Setenv("XDG_RUNTIME_DIR", e.dir+"/other")
	t.Setenv("PATH", e.dir)
	fails(podman.Options{}, "not installed")
	t.Setenv("CONTAINER_HOST", "unix://"+e.dir+"/absent.sock")
	fails(podman.Options{}, "CONTAINER_HOST")
}

func BenchmarkSystemCommand(b *testing.B) {
	r := newEngine(b).runner(b, podman.Options{Root: b.TempDir()})
	check(b, r.Up(b.Context()))
	name := status(b, r, podman.Running).Container
	b.Run("runner", func(b *testing.B) {
		for b.Loop() {
			sandboxtest.Must(b, r, "", ":")
		}
	})
	b.Run("skill", func(b *testing.B) {
		for b.Loop() {
			run(b, r, sandbox.Spec{Script: ":", Limits: sandbox.Limits{Private: "mail"}})
		}
	})
	b.Run("podman-exec", func(b *testing.B) {
		for b.Loop() {
			check(b, exec.Command("podman", "exec", name, "sh", "-c", ":").Run())
		}
	})
}
