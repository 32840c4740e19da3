//go:build !windows

package confinement_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// fixture is a chat in the mode confined, with a runner that says what it is told to, and a person who agrees.
type fixture struct {
	*testing.T
	chat         *confinement.Chat
	gate         *permission.Gate
	root, record string
	enforced     sandbox.Enforced
	questions    atomic.Int64
}

func (f *fixture) Enforced() (sandbox.Enforced, bool) { return f.enforced, true }
func (*fixture) Servers() []sandbox.Server            { return nil }
func (*fixture) Git() git.Repo                        { return git.Repo{} }

func (f *fixture) Ask(context.Context, ask.Question) (ask.Answer, error) {
	f.questions.Add(1)
	return ask.Yes, nil
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, root: workspace.Resolve(t.TempDir(), ".")}
	f.enforced = sandbox.Enforced{Network: sandbox.Filtered, GitHooks: true, Limits: true}
	f.record = filepath.Join(t.TempDir(), "record.json")
	f.gate = &permission.Gate{Asker: f}
	f.chat = confinement.New(confinement.Options{Runner: f, Gate: f.gate, Root: f.root, Home: t.TempDir(), Network: sandbox.Filtered,
		Record: f.record})
	t.Cleanup(f.chat.Close)
	f.gate.Change(func(p *permission.Policy) {
		p.Mode, p.Root, p.Confined, p.Unenforced = permission.Confined, f.root, f.chat.Active, f.chat.Unenforced
	})
	return f
}

func (f *fixture) command() (*confinement.Process, sandbox.Spec) {
	p, err := f.chat.ForCommand(f.Context(), confinement.Command{Line: "make"})
	if err != nil {
		f.Fatal(err)
	}
	var spec sandbox.Spec
	p.Apply(&spec)
	return p, spec
}

func TestWhatIsHiddenFollowsEveryChange(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	somewhere := func() string {
		return filepath.Join(append([]string{f.root}, []string{"a", "b", "c", "a"}[random.IntN(3):][:random.IntN(3)]...)...)
	}
	for step := range 300 {
		// Some of these fail, which changes nothing.
		switch name := []string{".env", "id_rsa", "main.go"}[random.IntN(3)]; random.IntN(6) {
		case 0:
			_ = os.Remove(filepath.Join(somewhere(), name))
		case 1:
			_ = os.Rename(filepath.Join(somewhere(), "a"), filepath.Join(somewhere(), "b"))
		case 2:
			_ = os.RemoveAll(filepath.Join(somewhere(), "c"))
		default:
			sandboxtest.Write(t, somewhere(), map[string]string{name: "x"})
		}
		var want []string
		_ = filepath.WalkDir(f.root, func(path string, entry os.DirEntry, _ error) error {
			if !entry.IsDir() && entry.Name() != "main.go" {
				want = append(want, path)
			}
			return nil
		})
		slices.Sort(want)
		if _, spec := f.command(); !slices.Equal(spec.Limits.Hidden, want) {
			t.Fatalf("after step %d it hides %q, want %q", step, spec.Limits.Hidden, want)
		}
	}
}

func TestTheGateAsksAboutWhatTheRunnerCannotEnforce(t *testing.T) {
	f := newFixture(t)
	expect := func(mode permission.Mode, want string) {
		t.Helper()
		if got := f.chat.Unenforced(mode); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", mode, got, want)
		}
	}
	f.enforced = sandbox.Enforced{Network: sandbox.Filtered}
	expect(permission.Confined, "")
	sandboxtest.Write(t, f.root, map[string]string{".env": "x"})
	expect(permission.Confined, "single files")
	sandboxtest.Write(t, f.root, map[string]string{".git/HEAD": ""})
	expect(permission.Confined, "git's hooks")
	expect(permission.Auto, "")
	f.enforced.Network = sandbox.Open
	expect(permission.Auto, "cannot filter")
}

func TestACommandAsksOnceItIsKnownThatUndoRecordsNothing(t *testing.T) {
	f := newFixture(t)
	action := tool.Action{Needs: []tool.Need{{Access: tool.Shell, Target: "make"}}}
	for i, unrecorded := range []string{"", "the disk is full", "the disk is full"} {
		if err := f.gate.Permit(t.Context(), "shell", action); err != nil {
			t.Fatal(err)
		}
		if err := f.chat.Cover(t.Context(), action, nil, unrecorded); err != nil || f.questions.Load() != int64(i) {
			t.Errorf("command %d: %d questions, %v", i, f.questions.Load(), err)
		}
	}
}

func TestTooManyGuardedFilesAsk(t *testing.T) {
	f := newFixture(t)
	for i := range 1001 {
		sandboxtest.Write(t, f.root, map[string]string{fmt.Sprint(i, ".env"): "x"})
	}
	if _, err := f.chat.ForCommand(t.Context(), confinement.Command{Line: "make"}); err == nil || f.chat.Unenforced(permission.Confined) == "" {
		t.Errorf("got %v", err)
	}
}

func TestConnectionsAtOnceShareOneQuestion(t *testing.T) {
	f := newFixture(t)
	p, spec := f.command()
	defer p.Attend(t.Context())()
	var connecting sync.WaitGroup
	for i := range 40 {
		host := []string{"git.example", "proxy.golang.org"}[i%2]
		connecting.Go(func() {
			if err := spec.Guard.Consent(t.Context(), egress.Destination{Host: host, Port: 443, Tunnel: true}); err != nil {
				t.Error(err)
			}
		})
	}
	connecting.Wait()
	if f.questions.Load() != 1 {
		t.Errorf("%d questions", f.questions.Load())
	}
}

func TestTheRecordOfMovedFilesOfVersion1Opens(t *testing.T) {
	f := newFixture(t)
	stored, err := os.ReadFile("testdata/moved-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	sandboxtest.Write(t, filepath.Dir(f.record), map[string]string{"record.json": strings.ReplaceAll(string(stored), "/work", f.root)})
	sandboxtest.Write(t, f.root, map[string]string{"node_modules/api/.env": "x", "node_modules/other/.env": "x"})
	if _, spec := f.command(); !slices.Equal(spec.Limits.Hidden, []string{f.root + "/node_modules/api/.env"}) {
		t.Errorf("it hides %q", spec.Limits.Hidden)
	}
}

func TestAFileThatThePersonHasRenamedIsJudgedByItsNewName(t *testing.T) {
	f := newFixture(t)
	sandboxtest.Write(t, f.root, map[string]string{".env": "NAME=\n"})
	f.command()
	if err := os.Rename(f.root+"/.env", f.root+"/.env.example"); err != nil {
		t.Fatal(err)
	}
	if _, spec := f.command(); len(spec.Limits.Hidden) > 0 || f.chat.HiddenAs(f.root+"/.env.example") != "" {
		t.Errorf("it hides %q", spec.Limits.Hidden)
	}
}

func TestOnlyTheSandboxsOwnSignsAreBlamedOnIt(t *testing.T) {
	f := newFixture(t)
	f.enforced.Temp = t.TempDir()
	for output, want := range map[string]string{
		"ModuleNotFoundError: No module named 'a'": "", "npm error Could not resolve dependency:": "",
		"TestFileAccess failed: filePermission": "", "ENOENT: no such file or directory, mkdir '" + f.root + "/a/b'": "",
		"ssh: Could not resolve hostname git.example": "no route out", "getaddrinfo ENOTFOUND db.example": "no route out",
		"ENOENT: no such file or directory, mkdir '/usr/lib/node_modules/a'": "only the workspace",
	} {
		p, _ := f.command()
		if got := strings.Join(p.Notes(output, true), ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}
