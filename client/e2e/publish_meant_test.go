package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func (c colleague) git(args ...string) {
	c.t.Helper()
	rig.Start(c.t, c.Command(rig.Need(c.t, "git"), args...)).Wait().Want(c.t, 0)
}

func (c colleague) wantFiles(ref, want string) {
	c.t.Helper()
	if got := gjson.Get(c.does("manage info --json "+ref, 0).Stdout, "files.#.path").Raw; got != want {
		c.t.Errorf("%s holds %s, not %s", ref, got, want)
	}
}

func TestPublishLeavesOutWhatGitIgnores(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.git("init")
	alice.git("config", "--global", "core.excludesFile", "~/ignored")
	alice.Write(alice.Home+"/ignored", "*.mine\n")
	alice.Write(".gitignore", "*.local.yaml\n*.csv\ndist/\n")
	for _, name := range []string{"config.local.yaml", "customers.csv", "sample.csv", ".npmrc", ".venv/bin/python", ".env~", "todo.mine", "dist/app.js", "dist/app.map"} {
		alice.Write("notes/"+name, "content\n")
	}
	alice.git("add", "--force", "notes/sample.csv")
	alice.publishes("notes", "1.0.0").Want(t, 0, "left out .env~, .npmrc, .venv, config.local.yaml, customers.csv, dist, todo.mine", ".skillignore")
	alice.wantFiles("alice/notes", `["SKILL.md","sample.csv"]`)

	alice.Write("notes/.skillignore", "!dist/app.js\nsample.csv\n")
	alice.publishes("notes", "1.1.0").Want(t, 0, "dist/app.map")
	alice.wantFiles("alice/notes", `[".skillignore","SKILL.md","dist/app.js"]`)
}

func TestPublishPassesOverInstalledSkills(t *testing.T) {
	registry := openRegistry(t)
	alice, bob := newColleague(t, registry, "alice"), newColleague(t, registry, "bob")
	alice.does("manage team create acme", 0)
	alice.does("manage team add acme bob", 0)
	alice.publishes("runbook", "1.0.0", "--team", "acme", "--private").Want(t, 0)
	bob.does("manage install --project acme/runbook --agent claude", 0)
	bob.does("manage install acme/runbook --agent claude", 0)
	bob.does("manage publish .", 1, "no skill of your own", "the installed skill acme/runbook")
	bob.does("manage publish .agents/skills/runbook", 1, "copy it to a folder of your own")
	bob.does("manage publish "+bob.Home, 1, "no skill of your own")
	bob.does("manage publish .agents/skills/runbook --team acme", 0, "unchanged")

	bob.Write(".claude/skills/mine/SKILL.md", rig.SkillFile("mine", "1.0.0", "Bob's own."))
	bob.Write(".gitignore", "vendor/\n")
	bob.Write("vendor/theirs/SKILL.md", rig.SkillFile("theirs", "1.0.0", "Not Bob's."))
	bob.does("manage publish .", 0, "published  bob/mine", "passed over .agents/skills/runbook")

	// The receipt still tells, and so it does when the project is itself a skill.
	rig.Check(t, os.Rename(bob.Path("agent-code.lock"), bob.Path("vendor/agent-code.lock")))
	bob.Write("SKILL.md", rig.SkillFile("whole", "1.0.0", "The whole project."))
	bob.does("manage publish .", 0, "left out .agents/skills/runbook, .claude/skills/runbook, vendor")
	bob.wantFiles("bob/whole", `[".claude/skills/mine/SKILL.md",".gitignore","SKILL.md"]`)
	lacks(t, publicLog(t, registry), "runbook", "theirs")
}

func TestAChangedNameNeverLandsOnAnotherSkill(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	publish := func(folder, name, body string, status int, texts ...string) {
		t.Helper()
		alice.Write(folder+"/SKILL.md", "---\nname: "+name+"\ndescription: Does one thing.\n---\n"+body)
		alice.Run("manage", "publish", folder).Want(t, status, texts...)
	}
	publish("img-up", "IMG放大", "one", 0, "alice/img-up@0.1.0")
	publish("img-down", "IMG缩小", "one", 0, "alice/img-down@0.1.0")
	publish("img-up", "IMG放大", "two", 0, "alice/img-up@0.1.1")
	publish("cpp", "C++ Helper", "one", 0, "alice/c-helper@0.1.0")
	publish("csharp", "C# Helper", "one", 0, "alice/csharp@0.1.0")
	publish("csharp", "C# Helper", "two", 0, "alice/csharp@0.1.1")
	publish("other/cpp", "c++ helper", "two", 0, "alice/c-helper@0.1.1")
	publish("other/img-up", "图片上传", "one", 1, "alice/img-up, is taken", "name: img-up")

	// A skill stays under the name that it was first published with.
	publish("first", "PDF合并", "one", 0, "alice/pdf@0.1.0")
	publish("pdf-merge", "PDF合并", "two", 0, "alice/pdf@0.1.1")
	publish("notes", "My Notes", "one", 0, "alice/my-notes@0.1.0")
	publish("notes", "my-notes", "one", 0, "alice/my-notes@0.1.1")

	// Nor does another skill land on it later, unless that is plainly the same one under a legal name.
	alice.Write("c/SKILL.md", "---\nname: C Helper\ndescription: Another thing.\n---\n")
	alice.does("manage publish c", 1, `alice/c-helper is the skill that is called "c++ helper"`)
	publish("other/cpp", "c-helper", "two", 0, "alice/c-helper@0.1.2")

	// A private skill does not come back in public under its folder's name.
	alice.Write("payroll/SKILL.md", "---\nname: Payroll & HR\n---\nPays.")
	alice.does("manage publish payroll --private", 0, "alice/payroll-hr@0.1.0")
	publish("payroll", "Payroll + HR", "one", 0, "alice/payroll@0.1.0", "it is private")
	publish("billing", "Billing (ACME)", "one", 0, "alice/billing-acme@0.1.0")
	alice.does("manage revoke billing-acme --reason bug --yes", 0)
	publish("billing", "Billing (ACME)", "two", 1, "name: billing-acme")
	publish("billing", "billing-acme", "two", 0, "alice/billing-acme@0.1.1")

	for i, text := range []string{"Does one thing.", "Does two."} {
		alice.Write("My Tool (v2)/SKILL.md", text)
		alice.Run("manage", "publish", "My Tool (v2)").Want(t, 0, fmt.Sprint("alice/my-tool-v2@0.1.", i))
	}

	alice.Write("both/left/SKILL.md", "---\nname: DOC左\n---\nleft")
	alice.Write("both/right/SKILL.md", "---\nname: DOC右\n---\nright")
	alice.does("manage publish both", 0, "alice/doc@0.1.0", "alice/right@0.1.0")
	alice.does("manage publish both/right both/left", 0, "0 published, 2 unchanged")

	// Comparing with an earlier release is no download of it. A restart stores the counts.
	registry.Restart()
	alice.does("manage info --json alice/c-helper", 0, `"downloads": 0`)
}

func TestAChangeOfVisibilityKeepsAPreReleaseOne(t *testing.T) {
	alice := newColleague(t, openRegistry(t), "alice")
	alice.Write("notes/SKILL.md", "Takes notes.")
	alice.does("manage publish notes --version 2.0.0-beta.1 --private", 0)
	alice.does("manage publish notes --public", 0, "alice/notes@2.0.0-beta.1.1")
}

func TestADryRunNamesEveryFileAndItsDigestHoldsThePublishToThem(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.Write("notes/scripts/run.sh", "#!/bin/sh\n")
	shown := alice.publishes("notes", "1.0.0", "--dry-run", "--json").Want(t, 0).Stdout
	if got := gjson.Get(shown, "0.[files,contents.#.path]").Raw; got != `[2,["SKILL.md","scripts/run.sh"]]` {
		t.Errorf("got %s", got)
	}
	digest := gjson.Get(shown, "0.digest").Str
	alice.does("manage publish notes --dry-run", 0, "SKILL.md", "scripts/run.sh", digest)
	alice.Write("notes/later.txt", "added")
	alice.does("manage publish notes --digest "+digest, 1, "not those that --digest names")
	rig.Check(t, os.Remove(alice.Path("notes/later.txt")))
	alice.does("manage publish notes --digest "+digest, 0, "published")
}

func TestAFirstPublicReleaseAsksInATerminal(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.Write("notes/SKILL.md", rig.SkillFile("notes", "1.0.0", "Takes notes."))
	alice.Write("notes/guide.md", "A guide.")
	answer := func(meanwhile func(), key string, status int, shown ...string) {
		t.Helper()
		terminal := alice.Terminal("manage", "publish", "notes").See(shown...)
		meanwhile()
		if got := terminal.Say(key).Wait(); got != status {
			t.Fatalf("status %d:\n%s", got, terminal.Screen())
		}
	}
	answer(func() {}, "", 1, "alice/notes@1.0.0, public", "guide.md", "Publish for anyone to read?")
	answer(func() { alice.Write("notes/guide.md", "Changed after it was shown.") }, "y", 1, "[y]es")
	if status := alice.Logged("manage", "publish", "notes").Wait(); status != 1 {
		t.Errorf("with the question out of sight, the status is %d", status)
	}
	lacks(t, publicLog(t, registry), "notes")
	answer(func() { alice.Write("notes/later.txt", "Added after the list was shown.") }, "y", 0, "[y]es")
	alice.wantFiles("alice/notes", `["SKILL.md","guide.md"]`)

	if status := alice.Terminal("manage", "publish", "notes", "--version", "1.1.0").Wait(); status != 0 {
		t.Errorf("a later release has status %d", status)
	}
	hiding := alice.Terminal("manage", "publish", "notes", "--version", "1.2.0", "--private").See("hides the public versions 1.0.0 and 1.1.0", "[y]es")
	if status := hiding.Say("n").Wait(); status != 1 {
		t.Errorf("a refusal has status %d", status)
	}
	alice.does("manage publish notes --version 1.2.0 --private", 0, "hides the public versions 1.0.0 and 1.1.0")
}

func TestANewSkillOfATeamWithOnlyPrivateOnesIsPrivate(t *testing.T) {
	registry := openRegistry(t)
	alice, stranger := newColleague(t, registry, "alice"), newColleague(t, registry, "")
	alice.does("manage team create acme", 0)
	alice.publishes("first", "1.0.0", "--team", "acme", "--private").Want(t, 0)
	job, _ := alice.ciJob("--publish acme/second")
	job.publishes("second", "1.0.0", "--team", "acme").Want(t, 0, "--public makes it public")
	stranger.does("manage install acme/second", 1, "has no skill")
	alice.publishes("third", "1.0.0", "--team", "acme", "--public").Want(t, 0)
	stranger.does("manage install acme/third", 0)
	alice.publishes("fourth", "1.0.0", "--team", "acme").Want(t, 0)
	stranger.does("manage install acme/fourth", 0)
}
