//go:build linux

package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

var keepOwners = flag.String("owners.keep", "", "save a machine for TestOriginsOfASavedMachine under this name")

// saveNamesakes leaves a machine on which these have saved a token and data: alice/github, a copy
// of a folder, a trusted project's skill, and a skill that is gone. One entry is written ahead.
func (m fixedMachine) saveNamesakes(path string) {
	m.OK("config", "set", "sandbox.kind", "none")
	m.OK("config", "set", "openai_base_url", "http://model.test/v1")
	m.OK("config", "set", "openai_model", "scripted")
	m.signInBehindProxy()
	m.writeGithub("../github", "alice")
	m.OK("manage", "publish", "../github", "--yes")
	m.OK("manage", "install", "alice/github")
	m.answerAlways("own {}")
	for _, name := range []string{"tried", "gone"} {
		m.writeGithub("../"+name, "alice")
		m.OK("manage", "install", "../"+name, "--as", name)
	}
	m.writeGithub("../project/.agents/skills/theirs", "project")
	m.OK("config", "trust", "--yes", "--workspace", "../project")
	for _, name := range []string{"github", "tried", "gone", "theirs"} {
		m.Pipe(name+"-token", "skills", "set", name, "token", "--stdin", "--workspace", "../project").Want(m.t, 0)
		m.OK("-p", "/"+name+":own", "--workspace", "../project")
	}
	m.OK("manage", "remove", "gone")
	m.OK("skills", "set", "ahead", "token", "ahead-token")
	m.OK("sync", "off")
	zipFolder(m.t, m.root, path)
}

// Never change or remove a saved machine. That of 0.1.0 has everything by name alone.
func TestOriginsOfASavedMachine(t *testing.T) {
	t.Parallel()
	folder := filepath.Join("testdata", "clients", "owners")
	if *keepOwners != "" {
		newFixedMachine(t, rig.StartRegistry(t, rig.Options{})).saveNamesakes(filepath.Join(folder, *keepOwners+".zip"))
	}
	saved, _ := filepath.Glob(filepath.Join(folder, "*.zip"))
	if len(saved) == 0 {
		t.Fatal("there is no saved machine")
	}
	for _, path := range saved {
		for name, check := range map[string]func(fixedMachine){
			"kept": wantOwnersKept, "replaced": wantNewcomersWithout, "cut-short": wantUpgradeRepeated,
		} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				m := newFixedMachine(t, rig.StartRegistry(t, rig.Options{}))
				m.unpack(path)
				check(m)
			})
		}
	}
}

func wantOwnersKept(m fixedMachine) {
	m.tries("", "own {}", `{"token":"github-token"}, call 3`)
	m.OK("-p", "/theirs:own", "--workspace", "../project").Want(m.t, 0, `{"token":"theirs-token"}, call 2`)
	m.OK("manage", "install", "../tried", "--as", "tried")
	m.OK("-p", "/tried:own").Want(m.t, 0, `"token":"tried-token"`, "call 2")
	m.writeGithub(m.skillPath("ahead"), "newcomer")
	m.OK("-p", "/ahead:own").Want(m.t, 0, `{"token":"ahead-token"}, call 1`)
}

// wantNewcomersWithout has a removal be the first command after the upgrade.
func wantNewcomersWithout(m fixedMachine) {
	m.OK("manage", "remove", "github")
	for _, name := range []string{"github", "gone", "theirs"} {
		m.writeGithub(m.skillPath(name), "newcomer")
		m.OK("-p", "/"+name+":own").Want(m.t, 0, "newcomer has {}, call 1", anothers)
	}
	m.tries("", "own {}", "needs approval")
	m.OK("skills", "adopt", "gone", "--yes")
	m.OK("-p", "/gone:own").Want(m.t, 0, `{"token":"gone-token"}, call 2`)
}

// wantUpgradeRepeated first keeps the record from being written, and then has it be lost as a crash
// before its write would.
func wantUpgradeRepeated(m fixedMachine) {
	record := filepath.Join(m.Data, "skill-owners.json")
	rig.Check(m.t, os.RemoveAll(record))
	rig.Check(m.t, os.Mkdir(record, 0o700))
	m.Run("manage", "remove", "github").Want(m.t, 1, "no skill is added or removed")
	run := m.Run("-p", "/github:own").Want(m.t, 1, "skill-owners.json")
	m.equal(strings.Contains(run.Stdout, "token"), false)
	rig.Check(m.t, os.Remove(record))
	m.OK("manage", "list")
	rig.Check(m.t, os.Remove(record))
	m.tries("", "own {}", `{"token":"github-token"}, call 3`)
	wantNewcomersWithout(m)
}
