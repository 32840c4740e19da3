//go:build linux

package landlock_test

import (
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func newRepository(t *testing.T) *machine {
	sandboxtest.NeedProgram(t, "git")
	m := newMachine(t, ubuntuABI)
	m.outside(`git init -q --template=; git add .; git commit -qm first; git worktree add -q ../tree
		mkdir .git/hooks; echo : >.git/hooks/own; chmod 750 .git/hooks/own; ln -s own .git/hooks/link`)
	return m
}

// notesOf returns what the runner has said by the time that Wait returns.
func (m *machine) notesOf(script string) string {
	notes := make(chan string, 10)
	p, _ := m.job(m.confined(), sandbox.Spec{Script: script, Stopped: func(note string) { notes <- note }})
	if status, err := p.Wait(); status != 0 || err != nil {
		m.Fatalf("%s\nended with %d, %v", script, status, err)
	}
	defer p.Close()
	select {
	case note := <-notes:
		return note
	default:
		return ""
	}
}

func TestGitsHooksAndSettingsArePutBack(t *testing.T) {
	const state = "cd .git; stat -c '%N %a' hooks/* config; cat hooks/own config; test ! -L hooks; test ! -L ../.git; " +
		"cat worktrees/*/commondir 2>/dev/null; true"
	for _, script := range []string{
		"git config core.pager x", "echo x >.git/hooks/new", "echo x >.git/hooks/own", "chmod 700 .git/hooks/own",
		"rm -r .git/hooks", "mv .git/hooks h; ln -s ../h .git/hooks", "rm .git/config; mkfifo .git/config",
		"echo x >.git/hooks/new; chmod 0 .git/hooks .git", "truncate -s 1G .git/hooks/new",
		"echo /tmp >.git/worktrees/tree/commondir",
	} {
		m := newRepository(t)
		before := m.outside(state)
		if note := m.notesOf(script); !strings.Contains(note, "took back") {
			t.Errorf("%s\nwas told %q", script, note)
		}
		if after := m.outside(state); after != before {
			t.Errorf("%s\nleft\n%s\nin place of\n%s", script, after, before)
		}
	}
}

func TestARepositoryCannotBeSwapped(t *testing.T) {
	for _, then := range []string{"", "ln -s old .git", "echo gitdir: old >.git"} {
		m := newRepository(t)
		m.notesOf("mv .git old; echo x >old/hooks/new; " + then)
		m.notesOf("rm -rf .git; mv old .git")
		m.outside("test ! -e .git/hooks/new; git log")
	}
}

func TestTheDisplacedVersionIsKept(t *testing.T) {
	m := newRepository(t)
	_, kept, _ := strings.Cut(m.notesOf("git config core.pager displaced"), "that version in ")
	m.outside("grep displaced '" + kept + "/.git/config'")
}

func TestCommandsThatOverlapShareTheOriginal(t *testing.T) {
	m := newRepository(t)
	first, _ := m.job(m.confined(), sandbox.Spec{Script: "echo x >.git/hooks/new; echo; exec cat"})
	second, _ := m.job(m.confined(), sandbox.Spec{Script: "echo; exec cat"})
	first.Close()
	second.Close()
	m.outside("test ! -e .git/hooks/new")
}

func TestOtherChangesToARepositoryStay(t *testing.T) {
	m := newRepository(t)
	m.expect("true", "")
	m.outside("git config core.pager mine")
	job, _ := m.job(m.confined(), sandbox.Spec{Script: "echo; exec cat"})
	m.outside("git -C ../tree checkout -qb other")
	if note := m.notesOf("git commit -qm second --allow-empty"); note != "" {
		t.Errorf("was told %q", note)
	}
	job.Close()
	if got := m.outside("git config core.pager; git -C ../tree branch --show-current"); got != "mine\nother\n" {
		t.Errorf("got %q", got)
	}
}

func TestAWorktreeInTheTempFolderIsTakenOffTheList(t *testing.T) {
	m := newRepository(t)
	note := m.notesOf(`git worktree add -q --detach "$TMPDIR/brief"`)
	if listed := m.outside("git worktree list"); !strings.Contains(note, "off git's list") || strings.Count(listed, "\n") != 2 {
		t.Errorf("was told %q, and git lists %s", note, listed)
	}
}
