package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const lockName = "agent-code.lock"

func TestTwoBranchesInstallsMergeCleanly(t *testing.T) {
	s := newSkillShop(t, "a@1.0.0", "b@1.0.0", "c@1.0.0", "d@1.0.0", "d@1.1.0")
	bob := s.project(false)
	for i, step := range [][3]string{
		{"alice/a", "alice/d@1.0.0", "[{a 1.0.0} {d 1.0.0}]"},
		{"alice/d@1.1.0", "alice/d --as e", "[{a 1.0.0} {d 1.1.0} {e 1.1.0}]"},
		{"alice/d@1.0.0 alice/b", "alice/c alice/b --agent claude", "[{a 1.0.0} {b 1.0.0} {c 1.0.0} {d 1.0.0} {e 1.1.0}]"},
	} {
		branch := fmt.Sprint("branch", i)
		bob.git("branch", branch)
		for side, name := range []string{branch, "main"} {
			bob.git("checkout", name)
			bob.manage(0, "install --project "+step[side])
			bob.commit()
		}
		bob.git("merge", "--no-edit", branch)
		if got := fmt.Sprint(rig.JSON[[]struct{ Name, Version string }](bob.Machine, "manage", "verify")); got != step[2] {
			t.Fatalf("after merge %d: %s", i, got)
		}
	}
	bob.clone().manage(0, "install --frozen")
	bob.keptAside("SKILL.md")
}

func TestACloneGetsExactlyWhatIsLocked(t *testing.T) {
	for _, ignored := range []bool{false, true} {
		t.Run(fmt.Sprint("ignored=", ignored), func(t *testing.T) {
			s := newSkillShop(t, "pdf@1.0.0", "csv@1.0.0")
			bob := s.project(ignored)
			bob.manage(0, "install --project alice/pdf alice/csv --agent claude", ".gitattributes")
			bob.commit()
			s.publish("pdf@1.1.0")

			ci := bob.clone()
			if !strings.Contains(ci.Read(lockName), "\r\n") {
				t.Fatal("git did not convert the line ends")
			}
			if ignored {
				ci.manage(3, "verify", "missing")
			} else {
				ci.manage(0, "verify", "pinned digest only")
			}
			frozen := func(version string, texts ...string) {
				t.Helper()
				ci.manage(0, "install --frozen", texts...)
				rig.SameFiles(t, bob.Path(".agents/skills"), ci.Path(".agents/skills"))
				ci.holds(".claude/skills/pdf", version)
				if status := ci.git("status", "--porcelain"); status != "" {
					t.Fatalf("--frozen changed the repository:\n%s", status)
				}
			}
			frozen("1.0.0")
			ci.Write(".agents/skills/csv/notes.md", "mine")
			ci.manage(3, "verify", "notes.md")
			ci.manage(1, "install --frozen", "local edits")
			ci.manage(0, "install --frozen --yes")

			s.publish("pdf@1.2.0")
			bob.manage(0, "update --yes")
			bob.manage(0, "remove csv")
			bob.commit()
			ci.git("pull", "--ff-only")
			s.registry.Stop()
			if ignored {
				ci.manage(3, "verify", "changed")
			} else {
				ci.manage(0, "verify", "alice/pdf@1.2.0")
			}
			if text, _ := ci.agentLoads("pdf"); strings.Contains(text, "was changed") != ignored {
				t.Errorf("the agent got %q", text)
			}
			s.registry.Restart()
			frozen("1.2.0")
			ci.lacks(".claude/skills/csv")
			ci.keptAside("notes.md", "mine")
			s.registry.Stop()
			ci.manage(0, "verify", "ok       pdf")
		})
	}
}

func TestWhatGitPutsInAProjectIsNoLocalEdit(t *testing.T) {
	s := newSkillShop(t, "pdf@1.0.0")
	bob := s.project(false)
	bob.manage(0, "install --project alice/pdf")
	bob.git("add", lockName, ".agents")
	bob.git("commit", "-m", "Add a skill, without .gitattributes")
	carol := bob.clone()
	carol.manage(3, "verify", "--frozen")
	carol.manage(0, "install --frozen")
	rig.SameFiles(t, s.alice.Path("pdf"), carol.Path(".agents/skills/pdf"))

	bob.commit()
	carol = bob.clone()
	carol.manage(0, "install --frozen")
	s.publish("pdf@1.1.0")
	bob.manage(0, "update --yes")
	bob.commit()
	carol.git("pull", "--ff-only")
	carol.manage(0, "remove pdf")
	carol.lacks(".agents/skills/pdf")
	carol.keptAside("SKILL.md")
}

func TestASubfolderUsesTheLockFileAboveIt(t *testing.T) {
	s := newSkillShop(t, "pdf@1.0.0", "csv@1.0.0")
	bob := s.project(true)
	bob.manage(0, "install --project alice/pdf")
	bob.Write("app/file", "")
	bob.Dir = bob.Path("app")
	bob.manage(0, "install --project alice/csv")
	bob.lacks(lockName, ".agents")
	rig.Check(t, os.RemoveAll(bob.Path("../.agents")))
	bob.manage(0, "install --frozen")
	bob.holds("../.agents/skills/csv", "1.0.0")

	bob.Write("../.agents/skills/csv/notes.md", "mine")
	bob.manage(3, "verify", "notes.md", "ok       pdf")
	if text, _ := bob.agentLoads("csv"); !strings.Contains(text, "was changed") {
		t.Errorf("the agent got %q", text)
	}
	s.alice.OK("manage", "revoke", "alice/pdf@1.0.0", "--yes", "--reason", "It does harm.")
	bob.OK("manage", "info", "alice/csv")
	bob.manage(0, "list", "switched off")
	bob.manage(0, "remove csv")
	bob.lacks("../.agents/skills/pdf", "../.agents/skills/csv")
}
