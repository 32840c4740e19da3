package setup_test

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// checkouts makes a repository, and a linked worktree of it in the data folder.
func (m *machine) checkouts() (main, tree string) {
	main = workspace.Resolve(m.t.TempDir(), ".")
	tree = workspace.Resolve(filepath.Dir(m.user), "worktrees/one/app")
	for _, args := range [][]string{{"init"}, {"commit", "--allow-empty", "-m", "first"}, {"worktree", "add", tree}} {
		identity := []string{"-C", main, "-c", "user.name=alice", "-c", "user.email=alice@example.com"}
		check(m.t, exec.Command("git", append(identity, args...)...).Run())
	}
	return main, tree
}

func (m *machine) in(dir string) *app.App { return m.load(app.Options{Workspace: dir}) }

func (m *machine) expectMode(dir, want string) {
	m.t.Helper()
	if got := m.in(dir).Settings.PermissionMode; got != want {
		m.t.Errorf("the mode in %s is %s, want %s", dir, got, want)
	}
}

func (m *machine) writeMode(dir, mode string) {
	m.write(filepath.Join(dir, m.project), fmt.Sprintf(`{"permission_mode": %q}`, mode))
}

func TestTrustGoesByContentInEveryCheckout(t *testing.T) {
	m := newMachine(t)
	main, tree := m.checkouts()
	trust := func(dir string) { check(t, m.in(dir).Project().Trust(t.Context(), m)) }
	m.writeMode(main, "auto")
	m.write(main+"/.mcp.json", `{"mcpServers": {"docs": {"command": "serve"}}}`)
	m.expectMode(tree, "")
	trust(tree)
	m.expectMode(main, "auto")
	m.expectMode(tree, "auto")
	_, err := m.in(tree).FindServer("docs")
	check(t, err)

	m.writeMode(tree, "auto")
	m.expectMode(tree, "auto")
	m.writeMode(main, "plan")
	m.expectMode(main, "")
	trust(main)
	m.expectMode(main, "plan")
	m.expectMode(tree, "auto")

	m.write(tree+"/.agents/skills/new/skill.py", "")
	m.expectMode(tree, "")
	trust(tree)
	m.expectMode(tree, "auto")
	m.expectMode(main, "plan")

	// No checkout had this content at the last trust.
	m.writeMode(main, "auto")
	m.expectMode(main, "")
	check(t, m.in(main).Project().Untrust(t.Context()))
	m.expectMode(tree, "")
}

func TestStoredFingerprintsStayValid(t *testing.T) {
	for _, inWorktree := range []bool{false, true} {
		m := newMachine(t)
		dir, tree := m.checkouts()
		if inWorktree {
			dir = tree
		}
		m.writeMode(dir, "auto")
		path := filepath.Join(dir, m.project)
		stored := sha256.Sum256(fmt.Appendf(nil, "%x %q\n", sha256.Sum256([]byte(m.read(path))), path))
		m.write(filepath.Join(filepath.Dir(m.user), "projects.json"),
			fmt.Sprintf(`{"version": 1, "state": {%q: {"trusted": "%x"}}}`, dir, stored))
		m.expectMode(dir, "auto")
		check(t, m.in(dir).Project().Untrust(t.Context()))
		m.expectMode(dir, "")
	}
}

func TestAnInheritedWorkspaceSettingStaysInTheWorktree(t *testing.T) {
	m := newMachine(t)
	main, tree := m.checkouts()
	sub := filepath.Join(tree, "sub")
	for setting, want := range map[string]string{"sub": sub, main + "/sub": sub, main: tree, "..": tree} {
		m.write(filepath.Join(main, m.project), fmt.Sprintf(`{"workspace": %q}`, setting))
		if got := m.load(app.Options{Dir: tree, TrustProject: true}).Root; got != want {
			t.Errorf("%s leads to %s", setting, got)
		}
		if got := m.load(app.Options{Workspace: tree, TrustProject: true}).Root; got != tree {
			t.Errorf("despite the flag, %s leads to %s", setting, got)
		}
	}
}

func TestTheMainCheckoutsDenyRulesGuardBoth(t *testing.T) {
	m := newMachine(t)
	main, tree := m.checkouts()
	deny := func(rules ...any) string { return fmt.Sprintf(`{"permissions": {"deny": [%q, %q]}}`, rules...) }
	m.write(main+"/agent_config.json", deny("read(a/key)", "read("+main+"/b)"))
	m.write(main+"/.claude/settings.json", deny("Read(/c)", "Bash(deploy *)"))
	m.write(main+"/.claude/settings.local.json", deny("Read(./d/**)", "Read(/"+main+"/e)"))
	expect := func() {
		t.Helper()
		rules, err := m.in(tree).Settings.Rules(tree, nil, nil)
		check(t, err)
		policy := permission.Policy{Mode: permission.Bypass, Root: tree, Deny: rules.Deny}
		for name, denied := range map[string]bool{"a/key": true, "b": true, "c": true, "d/x": true, "e": true, "f": false} {
			for _, path := range []string{filepath.Join(main, name), filepath.Join(tree, name)} {
				if policy.Readable(path) == denied {
					t.Errorf("%s: want it denied: %v", path, denied)
				}
			}
		}
		if policy.Decide("shell", []tool.Need{{Access: tool.Shell, Target: "deploy now"}}).Verdict != permission.Denied {
			t.Error("the command is not denied")
		}
	}
	expect()
	for _, name := range []string{"agent_config.json", ".claude/settings.json", ".claude/settings.local.json"} {
		m.write(filepath.Join(tree, name), "{}")
	}
	expect()
}

func TestAProjectsSkillHasOneOriginInEveryCheckout(t *testing.T) {
	m := newMachine(t)
	main, tree := m.checkouts()
	for _, dir := range []string{main, tree} {
		m.write(dir+"/.agents/skills/tidy/skill.py", "")
	}
	there, here := m.in(main).Skill(t.Context(), "tidy"), m.in(tree).Skill(t.Context(), "tidy")
	if there != here || here.Origin == "" {
		t.Errorf("the origins are %q and %q", there.Origin, here.Origin)
	}
}
