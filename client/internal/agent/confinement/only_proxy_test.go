package confinement_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

// likeSeatbelt says that it enforces what that does.
type likeSeatbelt struct{}

func (likeSeatbelt) Enforced() (sandbox.Enforced, bool) {
	return sandbox.Enforced{
		Network: sandbox.Filtered, GitHooks: true, Limits: true, LocksStandIns: true, OnlyProxy: true,
	}, true
}
func (likeSeatbelt) Servers() []sandbox.Server { return nil }
func (likeSeatbelt) Git() git.Repo             { return git.Repo{} }

func commandLikeSeatbelt(t *testing.T, root string, mode permission.Mode) (*confinement.Process, sandbox.Limits) {
	gate := &permission.Gate{}
	gate.Change(func(p *permission.Policy) { p.Mode, p.Root = mode, root })
	chat := confinement.New(confinement.Options{
		Runner: likeSeatbelt{}, Gate: gate, Root: root, Network: sandbox.Filtered,
	})
	p, err := chat.ForCommand(t.Context(), confinement.Command{Line: "make"})
	if err != nil {
		t.Fatal(err)
	}
	var spec sandbox.Spec
	p.Apply(&spec)
	return p, spec.Limits
}

func TestACommandThatRunsUnaskedMayNotListen(t *testing.T) {
	approved := map[permission.Mode]bool{permission.Ask: true, permission.Confined: false, permission.Auto: false}
	for mode, want := range approved {
		p, limits := commandLikeSeatbelt(t, t.TempDir(), mode)
		if limits.Approved != want {
			t.Errorf("in %s, Approved is %t", mode, limits.Approved)
		}
		notes := p.Notes("listen tcp 127.0.0.1:0: bind: operation not permitted", true)
		if !strings.Contains(strings.Join(notes, ""), "no port but its proxy's") {
			t.Errorf("in %s, the notes are %q", mode, notes)
		}
	}
}

func TestALoginIsHiddenWhereThereAreNoStandIns(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := exec.Command(sandboxtest.NeedProgram(t, "git"), "init", root).Run(); err != nil {
		t.Fatal(err)
	}
	sandboxtest.Write(t, root, map[string]string{
		".git/config": "[remote \"origin\"]\nurl = https://a:hunter2@a.test/r\n",
	})
	p, limits := commandLikeSeatbelt(t, root, permission.Confined)
	if !slices.Contains(limits.Hidden, filepath.Join(root, ".git", "config")) || len(limits.StandIns) > 0 {
		t.Errorf("the limits are %+v", limits)
	}
	notes := p.Notes("fatal: unable to access '.git/config': Operation not permitted", true)
	if !strings.Contains(strings.Join(notes, ""), "name the path in unlock") {
		t.Errorf("the notes are %q", notes)
	}
}
