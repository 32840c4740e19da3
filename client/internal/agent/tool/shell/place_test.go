package shell_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/shell"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/bubblewrap"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func expectNeed(t *testing.T, of tool.Tool, arguments string, want tool.Access) {
	t.Helper()
	action, err := of.Prepare(t.Context(), json.RawMessage(arguments))
	if err != nil || !slices.Equal(action.Needs, []tool.Need{{Access: want, Target: "ls"}}) {
		t.Errorf("%s needs %v (%v), want %s", arguments, action.Needs, err, want)
	}
}

// confining is a sandbox that can be switched off.
type confining struct {
	*confine.Runner
	off bool
}

func (c *confining) Enforced() (sandbox.Enforced, bool) { return c.Runner.Enforced(), !c.off }
func (c *confining) Git() git.Repo                      { return git.Repo{Runner: c.Runner} }

// confined returns a shell whose commands run in a sandbox without network, in the home folder's "project".
func confined(t *testing.T, host *sandbox.Host) (*shell.Shell, *confining) {
	home := t.TempDir()
	root := home + "/project"
	sandboxtest.Write(t, home, map[string]string{"notes": "private", "project/file": "Read-only file system\n"})
	runner := &confining{Runner: confine.New(confine.Options{
		Backend: bubblewrap.Backend{Host: host, Root: root}, Host: host, Root: root, Home: home,
		StateDir: t.TempDir(), CacheDir: t.TempDir(), Network: sandbox.NoNetwork,
	})}
	t.Cleanup(runner.Close)
	sandboxtest.Need(t, runner.Check(t.Context()))
	chat := confinement.New(confinement.Options{Runner: runner, Gate: &permission.Gate{}, Root: root, Home: home})
	s := shell.New(shell.Options{Runner: runner, Outside: host, Root: root, Confinement: chat})
	t.Cleanup(s.Close)
	return s, runner
}

func TestLeavingTheSandboxIsANeedOfItsOwn(t *testing.T) {
	const leave = `{"command": "ls", "outside_sandbox": true}`
	f := setUp(t)
	s, runner := confined(t, f.host)
	confined := s.Tools()[0]
	if !json.Valid(confined.Parameters) || !strings.Contains(string(confined.Parameters), "outside_sandbox") ||
		strings.Contains(string(f.tools[0].Parameters), "outside_sandbox") {
		t.Errorf("the schemas are %s and %s", confined.Parameters, f.tools[0].Parameters)
	}
	expectNeed(t, confined, leave, tool.Unconfined)
	expectNeed(t, confined, `{"command": "ls"}`, tool.Shell)
	expectNeed(t, f.tools[0], leave, tool.Shell)
	expectNeed(t, f.Remote(f.host), leave, tool.Remote)
	runner.off = true
	expectNeed(t, confined, leave, tool.Shell)
}

func TestConfinementIsNamedAsACause(t *testing.T) {
	f := setUp(t)
	s, _ := confined(t, f.host)
	f.tools = s.Tools()
	f.expect(f.run("touch ~/x"), true, `\n\[the sandbox may be the cause: only the workspace.*outside_sandbox\]$`)
	f.expect(f.run("touch ~/x; true"), false, `\n\[the sandbox stopped a part of this.*outside_sandbox\]$`)
	f.expect(f.run("cat ~/notes"), true, `hides the home folder`)
	f.expect(f.run(": </dev/tcp/127.0.0.1/8080"), true, `has no network`)
	f.expect(f.run("cat $PWD/absent"), true, `\[exit status 1\]$`)
	f.expect(f.run("cat file"), false, `system\n$`)
	f.expect(f.call(t.Context(), "shell", args{"command": "cat ../notes", "outside_sandbox": true}), false, `^private$`)
}

// slowRunner reports progress and then never starts anything.
type slowRunner struct{ sandbox.Runner }

func (slowRunner) Start(ctx context.Context, _ sandbox.Spec) (*sandbox.Process, error) {
	progress.Report(ctx, progress.Update{Label: "connecting"})
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestASlowStartIsHeardAndCanBeStopped(t *testing.T) {
	f := setUp(t)
	f.tools = []tool.Tool{f.Remote(slowRunner{})}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.expect(f.call(progress.Listen(ctx, func(progress.Update) { cancel() }), "remote_shell", args{"command": "ls"}), true, "could not be started")
}

func TestRemoteShell(t *testing.T) {
	f := setUp(t)
	f.tools = []tool.Tool{f.Remote(f.host)}
	if !f.tools[0].OnDemand {
		t.Error("remote_shell is sent with every request")
	}
	f.expect(f.call(t.Context(), "remote_shell", args{"command": "(sleep 0.5; echo late) & exit 3"}), true, `^late\n\[exit status 3\]$`)
	f.expect(f.call(t.Context(), "remote_shell", args{"command": "sleep 99", "timeout_seconds": 0.1}), true, `raise timeout_seconds\]$`)
}
