// Package sandboxtest is the conformance suite that every sandbox.Runner passes.
//
// Process numbers mean nothing across a runner's boundary, so the suite tells that a process
// is dead by the end of the output pipe that it held, or of its writing to a file.
package sandboxtest

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Run tests the runners that open makes for a workspace. open closes them through t.Cleanup.
func Run(t *testing.T, open func(t *testing.T, workspace string) sandbox.Runner) {
	t.Setenv("SOME_PROVIDER_API_KEY", "secret-key")
	t.Setenv("AGENT_CODE_TOKEN", "secret-token")
	t.Setenv("DB_PASS", "secret-password")
	t.Setenv("DATABASE_URL", "postgres://app:secret-password@db/app")
	for name, test := range map[string]func(fixture){
		"output and status": output,
		"merged output":     merged,
		"arguments":         arguments,
		"input":             input,
		"environment":       environment,
		"no terminal":       noTerminal,
		"paths and mounts":  paths,
		"missing program":   missing,
		"cancellation":      cancellation,
		"killing":           killing,
		"timeout":           timeout,
		"background":        background,
	} {
		t.Run(name, func(t *testing.T) {
			workspace := t.TempDir()
			test(fixture{t, open(t, workspace), workspace})
		})
	}
}

type fixture struct {
	*testing.T
	runner    sandbox.Runner
	workspace string
}

func (f fixture) start(ctx context.Context, spec sandbox.Spec) *sandbox.Process {
	f.Helper()
	spec.Dir = f.workspace
	p, err := f.runner.Start(ctx, spec)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(p.Close)
	return p
}

// rest reads to the end, which never comes while a process that holds the pipe is alive.
func (f fixture) rest(r io.Reader) string {
	f.Helper()
	read := make(chan string, 1)
	go func() {
		data, _ := io.ReadAll(r)
		read <- string(data)
	}()
	select {
	case text := <-read:
		return text
	case <-time.After(30 * time.Second):
		f.Fatal("the output never ended: a process is still alive")
		return ""
	}
}

func (f fixture) expect(spec sandbox.Spec, want string) {
	f.Helper()
	spec.MergeStderr = true
	if got := f.rest(f.start(f.Context(), spec).Stdout); got != want {
		f.Errorf("output is %q, want %q", got, want)
	}
}

func (f fixture) expectLine(r *bufio.Reader, want string) {
	f.Helper()
	if got, err := r.ReadString('\n'); got != want+"\n" {
		f.Fatalf("read %q (%v), want the line %q", got, err, want)
	}
}

func output(f fixture) {
	p := f.start(f.Context(), sandbox.Spec{Script: "echo out; echo err >&2; exit 7"})
	if status, err := p.Wait(); status != 7 || err != nil {
		f.Errorf("Wait = %d, %v, want 7", status, err)
	}
	<-p.Gone()
	if out, errs := f.rest(p.Stdout), f.rest(p.Stderr); out != "out\n" || errs != "err\n" {
		f.Errorf("after the exit, stdout is %q and stderr %q", out, errs)
	}
}

func merged(f fixture) {
	f.expect(sandbox.Spec{Script: "echo 1; echo 2 >&2; echo 3"}, "1\n2\n3\n")
}

func arguments(f fixture) {
	f.expect(sandbox.Spec{Args: []string{"printf", "[%s]", "a b", "", "$HOME; 'é'"}}, "[a b][][$HOME; 'é']")
}

func input(f fixture) {
	f.expect(sandbox.Spec{Script: "cat; echo end"}, "end\n")

	p := f.start(f.Context(), sandbox.Spec{Args: []string{"cat"}, Stdin: true})
	replies := bufio.NewReader(p.Stdout)
	for _, line := range []string{"one", "two"} {
		if _, err := io.WriteString(p.Stdin, line+"\n"); err != nil {
			f.Fatal(err)
		}
		f.expectLine(replies, line)
	}
	p.Stdin.Close()
	if status, err := p.Wait(); status != 0 || err != nil {
		f.Errorf("Wait = %d, %v after the input ended", status, err)
	}
}

func environment(f fixture) {
	f.expect(sandbox.Spec{
		Script: `echo "[$SOME_PROVIDER_API_KEY][$AGENT_CODE_TOKEN$DB_PASS$DATABASE_URL][$AGENT_CODE_SKILL_CONFIG]"`,
		Env:    []string{"AGENT_CODE_SKILL_CONFIG=a b"},
	}, "[][][a b]\n")
}

func noTerminal(f fixture) {
	f.expect(sandbox.Spec{Script: "(: </dev/tty) 2>/dev/null || test -t 0 || test -t 1 || echo none"}, "none\n")
}

func paths(f fixture) {
	source, data := f.TempDir(), f.TempDir()
	if err := os.WriteFile(filepath.Join(source, "file"), []byte("content"), 0o644); err != nil {
		f.Fatal(err)
	}
	f.expect(sandbox.Spec{
		Script: `cp "$SOURCE/file" . && cp "$WORKSPACE/file" "$DATA"`,
		Env:    []string{"SOURCE=" + f.runner.Path(source), "DATA=" + f.runner.Path(data), "WORKSPACE=" + f.runner.Path(f.workspace)},
		Mounts: []sandbox.Mount{{Path: source}, {Path: data, Writable: true}},
	}, "")
	for _, dir := range []string{f.workspace, data} {
		if got, err := os.ReadFile(filepath.Join(dir, "file")); string(got) != "content" {
			f.Errorf("the copy holds %q (%v)", got, err)
		}
	}
}

func missing(f fixture) {
	for _, program := range []string{"no-such-program", "/no/such/program"} {
		if _, err := f.runner.Start(f.Context(), sandbox.Spec{Args: []string{program}, Dir: f.workspace}); !errors.Is(err, exec.ErrNotFound) {
			f.Errorf("starting %s: %v, want exec.ErrNotFound", program, err)
		}
	}
}

func cancellation(f fixture) {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	bystander := f.start(f.Context(), sandbox.Spec{Script: "cat", Stdin: true})
	p := f.start(ctx, sandbox.Spec{Script: "trap '' TERM; sleep 99 & (nohup sleep 99 &); set -m; sleep 99 & echo ready; sleep 99"})
	out := bufio.NewReader(p.Stdout)
	f.expectLine(out, "ready")
	cancel()
	f.rest(out)
	if status, _ := p.Wait(); status == 0 {
		f.Error("a killed process has status 0")
	}
	if _, err := io.WriteString(bystander.Stdin, "alive\n"); err != nil {
		f.Fatal(err)
	}
	f.expectLine(bufio.NewReader(bystander.Stdout), "alive")
	if _, err := f.runner.Start(ctx, sandbox.Spec{Script: "true", Dir: f.workspace}); !errors.Is(err, context.Canceled) {
		f.Errorf("Start after the context ended: %v", err)
	}
}

// killing does not go by the pipes, which a runner could close while the process lives on.
func killing(f fixture) {
	p := f.start(f.Context(), sandbox.Spec{Script: `trap '' TERM PIPE; echo >beat
		for i in $(seq 500); do echo >>beat; sleep 0.02; done >/dev/null 2>&1 & echo ready; wait`})
	f.expectLine(bufio.NewReader(p.Stdout), "ready")
	p.Kill()
	beat := filepath.Join(f.workspace, "beat")
	if err := os.Remove(beat); err != nil {
		f.Fatal(err)
	}
	time.Sleep(150 * time.Millisecond)
	if _, err := os.Stat(beat); err == nil {
		f.Error("a process still writes after Kill")
	}
}

func timeout(f fixture) {
	ctx, cancel := context.WithTimeout(f.Context(), time.Second)
	defer cancel()
	p := f.start(ctx, sandbox.Spec{Script: "sleep 99; echo late"})
	if out := f.rest(p.Stdout); strings.Contains(out, "late") {
		f.Errorf("the script went on after its deadline: %q", out)
	}
}

func background(f fixture) {
	p := f.start(f.Context(), sandbox.Spec{Script: "(until test -e go; do sleep 0.02; done; echo alive; sleep 99) &"})
	if status, err := p.Wait(); status != 0 || err != nil {
		f.Fatalf("Wait = %d, %v", status, err)
	}
	if err := os.WriteFile(filepath.Join(f.workspace, "go"), nil, 0o644); err != nil {
		f.Fatal(err)
	}
	out := bufio.NewReader(p.Stdout)
	f.expectLine(out, "alive")
	select {
	case <-p.Gone():
		f.Error("the tree is gone while a process of it runs")
	default:
	}
	p.Kill()
	<-p.Gone()
	f.rest(out)
}
