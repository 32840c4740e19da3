package permission_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

func TestGitPrintsNoTrackedFileThatIsDenied(t *testing.T) {
	p := newPolicy(t)
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "vault", "src", "main.go"}} {
		check(t, exec.Command("git", append([]string{"-C", p.Root}, args...)...).Run())
	}
	printing := []string{
		"git diff", "git diff HEAD~1", "git -C src diff --cached", "git diff .", "git diff -- ':!main.go'", "git show",
		"git log -p", "git log --stat -U3", "git stash show -p", "git status -v", "cd src && git diff | head",
		"git log -p --full-diff -- src", "git status -v src", "git diff -- ':/!main.go'",
	}
	others := []string{
		"git diff --stat", "git diff src main.go", "git diff HEAD -- src", "git show HEAD:main.go", "git show -s", "git log", "git status",
		"git show HEAD -- ':/!vault/plans.txt'", "cd src && git log -p -- ':/!vault/plans.txt' | head",
	}
	for rule, want := range map[string]permission.Verdict{"read(plans.txt)": permission.Denied, "read(.env)": permission.Allowed} {
		p.Deny = denials(t, rule)
		for _, line := range printing {
			if got := verdictOf(p, "shell "+line); got != want {
				t.Errorf("with %s, %q gets %v", rule, line, got)
			}
		}
		for _, line := range others {
			if got := verdictOf(p, "shell "+line); got != permission.Allowed {
				t.Errorf("with %s, %q gets %v", rule, line, got)
			}
		}
	}
}

func TestASearchFollowsALinkThatAnEarlierCallMade(t *testing.T) {
	policy := newPolicy(t)
	policy.Deny = denials(t, "read(./late)")
	gate := &permission.Gate{}
	gate.Change(func(p *permission.Policy) { *p = policy })
	file := filepath.Join(policy.Root, "src", "a.go")
	before := gate.Readable(file)
	check(t, os.Symlink("src", filepath.Join(policy.Root, "late")))
	gate.Harmless("grep", tool.Action{})
	if !before || gate.Readable(file) {
		t.Errorf("readable before: %v, and after: %v", before, gate.Readable(file))
	}
}

func BenchmarkReadableUnderDenyRules(b *testing.B) {
	root := b.TempDir()
	deny, err := permission.ClaudeFile{Top: root, OfProject: true}.Translate(
		"Read(./.env)", "Read(./.env.*)", "Read(./secrets/**)", "Read(./config/credentials.json)", "Read(./build)",
		"Read(**/*.pem)", "Read(~/.ssh/**)", "Read(~/.aws/**)", "Read(*.key)", "Read(private/**)")
	if err != nil {
		b.Fatal(err)
	}
	gate := &permission.Gate{}
	gate.Change(func(p *permission.Policy) { p.Root, p.Deny = root, deny })
	file := filepath.Join(root, "src", "orders", "list.go")
	for b.Loop() {
		gate.Readable(file)
	}
}
