//go:build linux

package toolset_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const commit = "date +%N >new && git status --short && git add -A && git commit -qm more"

// repository makes the project one, and returns it with settings whose data folder is outside the home folder.
func (m *machine) repository() (main string, settings *setup.Settings) {
	m.outside("cd project; git init -q; git add .; git commit -qm first")
	return m.home + "/project", m.settings("XDG_DATA_HOME=" + workspace.Resolve(m.TempDir(), "."))
}

func (m *machine) worktree(settings *setup.Settings, name string) string {
	dir := settings.Paths.Data + "/worktrees/" + name + "/project"
	m.outside("git -C project worktree add -q -b " + name + " " + dir)
	return dir
}

func (m *machine) refuses(runner sandbox.Runner, dir string, scripts ...string) {
	m.Helper()
	for _, script := range scripts {
		if output, status := sandboxtest.Try(m, runner, dir, script); status == 0 {
			m.Errorf("%s\nsucceeded: %s", script, output)
		}
	}
}

// hold starts a command that runs script only when the returned function is called.
func (m *machine) hold(runner sandbox.Runner, dir, script string) (finish func()) {
	p, err := runner.Start(m.Context(), sandbox.Spec{Script: "echo; read; " + script, Dir: dir, Stdin: true, MergeStderr: true})
	m.check(err)
	m.Cleanup(p.Close)
	_, err = bufio.NewReader(p.Stdout).ReadString('\n')
	m.check(err)
	return func() {
		m.check(p.Stdin.Close())
		<-p.Gone()
	}
}

func TestAWorktreeInTheDataFolderSeesOnlyItself(t *testing.T) {
	m := newMachine(t)
	main, outsideHome := m.repository()
	for name, settings := range map[string]*setup.Settings{"a": outsideHome, "b": m.settings()} {
		data := settings.Paths.Data
		own, sibling := m.worktree(settings, name+"1"), m.worktree(settings, name+"2")
		sandboxtest.Write(t, data, files{"daemon/socket": "", "chats.db": ""})
		sandboxtest.Write(t, sibling, files{"SKILL.md": "text"})
		m.outside("cd " + own + "; mkdir -p .agents/skills; ln -s " + sibling + " .agents/skills/planted")
		runner := m.runner(settings, own)
		sandboxtest.Must(t, runner, own, commit)
		m.refuses(runner, own, "ls "+data+"/daemon", "ls "+data+"/chats.db", "ls "+sibling, "touch ../beside",
			"mkdir "+data+"/daemon", "echo changed >"+main+"/file", "echo >.git", "git worktree add -q --detach more")
		if got := m.outside("cat project/file; git -C project log -1 --format=%s " + name + "1"); got != "text\nmore\n" {
			t.Errorf("the main checkout has %q", got)
		}

		set := m.tools(toolset.Options{Settings: settings, Root: own})
		if got := m.call(set, "grep", `{"pattern": "text"}`).Text; !strings.Contains(got, "file") {
			t.Errorf("a search found %q", got)
		}
		for path, want := range map[string]permission.Verdict{
			own + "/file": permission.Allowed, sibling + "/file": permission.MustAsk, data + "/daemon/socket": permission.MustAsk,
		} {
			for _, access := range []tool.Access{tool.Read, tool.Edit} {
				if got := set.Gate.Policy().Decide("edit", []tool.Need{{Access: access, Target: path}}); got.Verdict != want {
					t.Errorf("access %v to %s: %+v", access, path, got)
				}
			}
		}
	}
}

func TestCachesAreTheProjectsAndTmpTheWorkspaces(t *testing.T) {
	m := newMachine(t)
	main, settings := m.repository()
	sandboxtest.Write(t, settings.Paths.Data, files{"sandbox/" + workspace.Key(main) + "/cache/xdg/earlier": ""})
	sandboxtest.Must(t, m.runner(settings, main), main, "touch /tmp/own ~/.cache/built")
	tree := m.worktree(settings, "one")
	sandboxtest.Must(t, m.runner(settings, tree), tree, "test ! -e /tmp/own && cd ~/.cache && ls earlier built")
}

func TestAWorktreeAddedWhileCommandsRunWorksAndIsGuarded(t *testing.T) {
	m := newMachine(t)
	main, settings := m.repository()
	inMain := m.runner(settings, main)
	finishInMain := m.hold(inMain, main, "git worktree prune")
	first := m.worktree(settings, "first")
	inFirst := m.runner(settings, first)
	finishInFirst := m.hold(inFirst, first, "git worktree prune")

	late := m.worktree(settings, "late")
	inLate := m.runner(settings, late)
	sandboxtest.Must(t, inLate, late, commit)
	itsFolder := strings.TrimSpace(m.outside("git -C " + late + " rev-parse --absolute-git-dir"))
	for dir, runner := range map[string]sandbox.Runner{main: inMain, first: inFirst, late: inLate} {
		m.refuses(runner, dir, "echo >"+itsFolder+"/commondir", "mv "+itsFolder+" "+itsFolder+"x", "git config a.b c")
	}
	finishInMain()
	finishInFirst()
	sandboxtest.Must(t, inLate, late, commit)
	sandboxtest.Must(t, inFirst, first, commit)
}

func TestANewSubmoduleIsGuardedAlthoughACommandRuns(t *testing.T) {
	m := newMachine(t)
	main, settings := m.repository()
	inMain := m.runner(settings, main)
	defer m.hold(inMain, main, "true")()
	m.outside("git init -q --bare project/.git/modules/lib")
	m.refuses(inMain, main, "touch .git/modules/lib/hooks/post-checkout")
}
