//go:build linux

package bubblewrap_test

import (
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

const (
	repository = "cd project; git init -q --template=; mkdir sub; echo >sub/a; git add .; git commit -qm first; "
	commit     = "echo new >new; touch x.swp; git add -A && git commit -qam second && git show --name-status --format=%an"
)

func TestGitCommitsButKeepsItsHooksAndSettings(t *testing.T) {
	sandboxtest.NeedProgram(t, "git")
	for name, c := range map[string]struct{ setUp, root, added string }{
		"repository": {"", "project", "new"},
		"subfolder":  {"", "project/sub", "sub/new"},
		"worktree":   {"git worktree add -q ../tree", "tree", "new"},
		"submodule":  {"git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib", "project/lib", "new"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.outside(repository + c.setUp)
			m.Root = m.Home + "/" + c.root
			m.expect(commit, "alice \"a\" b\n\nA\t"+c.added+"\n")
			const common = `g=$(git rev-parse --git-common-dir); `
			m.refuses("git config core.pager x", common+"mkdir -p $g/hooks; touch $g/hooks/pre-commit", common+"mv $g/hooks $g/old",
				common+"mv $g $g.old", "cd $(git rev-parse --show-toplevel); mv .git moved")
			m.must(common + "echo /tmp >$g/commondir")
			m.outside(`test -z "$(find . -name commondir -not -path '*/worktrees/*')"`)
		})
	}
}

func TestGitSideDoorsAreShut(t *testing.T) {
	sandboxtest.NeedProgram(t, "git")
	m := newMachine(t)
	m.outside(repository + `git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib deep/lib
		git config extensions.worktreeConfig true; git worktree add -q ../tree; git worktree add -q inner`)
	m.refuses("echo >.git/config.worktree", "echo >.git/worktrees/tree/commondir", "echo >.git/worktrees/inner/commondir",
		"echo >.git/worktrees/inner/config.worktree", "echo >inner/.git", "echo >>.git/modules/deep/lib/config",
		"touch .git/modules/deep/lib/hooks/post-checkout", "mv .git/modules .git/old", "mv .git/modules/deep .git/old")
	m.must("git -C inner commit -qm inner --allow-empty && git -C deep/lib commit -qm lib --allow-empty; git worktree prune; true")
	if got := m.outside("git -C tree log --format=%s; git -C project/inner log -1 --format=%s"); got != "first\ninner\n" {
		t.Errorf("the worktrees have the commits %q", got)
	}
}

func TestNewRepositoryIsGuardedFromTheNextCommand(t *testing.T) {
	sandboxtest.NeedProgram(t, "git")
	m := newMachine(t)
	m.outside("git init -q; touch private")
	m.must("test ! -e ~/private && git init -q && " + commit)
	m.refuses("touch .git/hooks/pre-commit", "echo >>.git/config")
}

func TestRealWork(t *testing.T) {
	sandboxtest.RunRealWork(t, func(t *testing.T, on sandboxtest.Machine) sandbox.Runner {
		m := newMachine(t)
		m.Home, m.Root, m.Network = on.Home, on.Workspace, on.Network
		return m.confined()
	})
}
