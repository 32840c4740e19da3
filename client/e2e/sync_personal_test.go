//go:build linux

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func (l laptop) ownInstructions() string { return filepath.Join(l.Config, "AGENTS.md") }

func (l laptop) inSkill(name, file string) string { return filepath.Join(l.Data, "skills", name, file) }

func (l laptop) makeSkill(name, text string) {
	l.Write(l.skillFile(name), rig.SkillFile(name, "1.0.0", text))
}

func (l laptop) remove(path string) { rig.Check(l.t, os.RemoveAll(path)) }

// setAside is the content of all files that were displaced, in one text.
func (l laptop) setAside() string {
	var all strings.Builder
	for _, pattern := range []string{"*/*", "*/*/*", "*/*/*/*"} {
		paths, _ := filepath.Glob(filepath.Join(l.Data, "edited", pattern))
		for _, path := range paths {
			content, _ := os.ReadFile(path) // Some are folders.
			all.WriteString(filepath.Base(path) + ": " + string(content) + "\n")
		}
	}
	return all.String()
}

func (l laptop) waiting() string { return l.get("matters.#.[name,kind]", "sync", "status") }

func agreeingLaptops(t *testing.T) (registry *rig.Registry, home, work laptop) {
	registry, home, work = twoLaptops(t)
	home.OK("sync", "personal", "on")
	work.OK("sync", "personal", "on")
	return registry, home, work
}

func TestSyncSendsNothingPersonalBeforeAYes(t *testing.T) {
	registry, home, work := twoLaptops(t)
	records := func() int { return rig.Query[int](registry, `SELECT count(*) FROM records`) }
	before := records()
	home.Write(home.ownInstructions(), "Answer in marmosetspeak.\n")
	home.makeSkill("notes", "Takes notes.")
	home.OK("config", "set", "agents", "claude")
	home.OK("sync").Want(t, 0, "sync personal on")
	home.OK("sync", "on")
	home.equal([]any{records(), home.get("personal", "sync", "status")}, []any{before, "unasked"})

	home.OK("sync", "personal", "off")
	home.excludes(home.OK("sync", "--yes"), "sync personal")
	home.equal([]any{records(), home.get("personal", "sync", "status")}, []any{before, "off"})

	home.OK("sync", "personal", "on").Want(t, 0, "Sent your AGENTS.md", "Sent the skill notes")
	// A machine that has something of its own is asked too, and a sync that nobody asked for tells so once.
	work.Write(work.skillFile("other"), "text")
	work.OK("skills", "disable", "other", "--yes").Want(t, 0, "sync personal on")
	work.excludes(work.OK("skills", "enable", "other"), "sync personal on")
	work.equal(work.has(work.ownInstructions()), false)

	work.OK("sync", "--yes").Want(t, 0, "Received your AGENTS.md", "Received the skill notes")
	work.askOnly("Hello")
	work.includes(work.sent().System, "marmosetspeak", "Takes notes.")
	work.equal(work.OK("config", "get", "agents").Stdout, `["claude"]`+"\n")
	work.excludes(registry.Dump(), "marmoset", "AGENTS.md", "Takes notes")

	// The yes was for one account.
	home.OK("logout")
	home.Login("bob")
	home.excludes(home.OK("sync", "on").Want(t, 0, "sync personal on"), "Sent")
}

func TestSyncHoldsCodeBackUntilAYesOnTheReceivingMachine(t *testing.T) {
	_, home, work := twoLaptops(t)
	home.Write(home.ownInstructions(), "Be terse.\n")
	home.makeSkill("tool", "First.")
	home.Write(home.inSkill("tool", "run.sh"), "echo one\n")
	rig.Check(t, os.Chmod(home.inSkill("tool", "run.sh"), 0o755))
	home.Write(home.inSkill("tool", ".env"), "KEY=home\n")
	home.Write(home.inSkill("tool", ".skillignore"), "drafts\n")
	home.Write(home.inSkill("tool", "drafts/a.md"), "private")
	home.OK("sync", "--yes").Want(t, 0, "without .env, drafts")

	// A machine with nothing of its own follows that yes, but not for code.
	work.OK("sync").Want(t, 0, "Received your AGENTS.md", "run.sh", "sync accept tool")
	work.Run("sync", "accept", "tool").Want(t, 1, "+echo one", "--yes")
	work.Run("sync", "keep", "tool").Want(t, 1, "sync accept tool")
	work.equal(work.has(work.inSkill("tool", "")), false)
	work.OK("sync", "accept", "tool", "--yes").Want(t, 0, "Received the skill tool")
	files := rig.Files(t, work.inSkill("tool", ""))
	work.equal(slices.Sorted(maps.Keys(files)), "[.skillignore SKILL.md run.sh]")
	work.includes(files["run.sh"], "executable=true")

	// New text comes unasked, and what never left this machine stays on it.
	work.Write(work.inSkill("tool", ".env"), "KEY=work\n")
	home.makeSkill("tool", "Second.")
	syncAll(home, work)
	work.includes(work.Read(work.skillFile("tool")), "Second.")

	home.Write(home.inSkill("tool", "run.sh"), "echo two\n")
	syncAll(home, work)
	work.equal(work.Read(work.inSkill("tool", "run.sh"))+work.waiting(), "echo one\n"+`[["tool","code"]]`)
	work.OK("sync", "--yes", "--json").Want(t, 0, "-echo one", "+echo two")
	work.equal(work.Read(work.inSkill("tool", "run.sh"))+work.Read(work.inSkill("tool", ".env")), "echo two\nKEY=work\n")

	// A file makes way for a folder.
	home.remove(home.inSkill("tool", "run.sh"))
	home.Write(home.inSkill("tool", "run.sh/about.md"), "gone")
	syncAll(home, work)
	work.equal(work.Read(work.inSkill("tool", "run.sh/about.md"))+work.Read(work.inSkill("tool", ".env")), "goneKEY=work\n")
	work.includes(work.setAside(), "echo two")
}

func TestSyncKeepsBothOfTwoCopiesThatDiffer(t *testing.T) {
	_, home, work := agreeingLaptops(t)
	home.Write(home.ownInstructions(), "from home\n")
	work.Write(work.ownInstructions(), "from work\n")
	home.makeSkill("notes", "Start.")
	syncAll(home, work)
	home.makeSkill("notes", "Home's edit.")
	work.makeSkill("notes", "Work's edit.")
	syncAll(home, work)
	home.OK("sync").Want(t, 0, "your AGENTS.md differs", "the skill notes differs")
	work.equal(work.waiting(), `[["AGENTS.md","differs"],["notes","differs"]]`)
	work.equal(home.Read(home.ownInstructions())+work.Read(work.ownInstructions()), "from home\nfrom work\n")

	work.OK("sync", "diff", "agents.md").Want(t, 0, "-from work", "+from home")
	work.OK("sync", "accept", "AGENTS.md", "--yes").Want(t, 0, "is kept in")
	work.OK("sync", "keep", "notes").Want(t, 0, "notes.zip")
	home.OK("sync").Want(t, 0, "is kept in")
	for _, l := range []laptop{home, work} {
		l.equal(l.Read(l.ownInstructions())+l.waiting(), "from home\n")
		l.includes(l.Read(l.skillFile("notes")), "Work's edit.")
	}
	home.includes(home.setAside(), "Home's edit.")
	work.includes(work.setAside(), "from work")
}

func TestSyncLetsAnEditOutliveARemoval(t *testing.T) {
	registry, home, work := agreeingLaptops(t)
	for _, name := range []string{"first", "second", "plain"} {
		home.makeSkill(name, "Start of "+name)
	}
	home.Write(home.ownInstructions(), "rules\n")
	syncAll(home, work)

	home.remove(home.inSkill("first", ""))
	work.makeSkill("first", "Edited.")
	home.makeSkill("second", "Edited.")
	work.remove(work.inSkill("second", ""))
	home.remove(home.inSkill("plain", ""))
	home.remove(home.ownInstructions())
	home.OK("sync")
	work.OK("sync").Want(t, 0, "first was removed on one machine", "second was removed on one machine", "Removed the skill plain")
	syncAll(home, work)
	for _, l := range []laptop{home, work} {
		l.includes(l.Read(l.skillFile("first")), "Edited.")
		l.includes(l.Read(l.skillFile("second")), "Edited.")
		l.equal([]bool{l.has(l.skillFile("plain")), l.has(l.ownInstructions())}, "[false false]")
	}
	work.includes(work.setAside(), "Start of plain", "rules")
	// The four archives that were replaced take no room any more.
	work.equal(rig.Query[int](registry, `SELECT count(*) FROM records WHERE sealed IS NULL`), 4)
}

func TestSyncKeepsBackWhatCannotGoAndTakesItForNoRemoval(t *testing.T) {
	_, home, work := agreeingLaptops(t)
	for _, name := range []string{"large", "leaky", "linked", "torn"} {
		home.makeSkill(name, "Start.")
	}
	home.OK("skills", "install", "temp_mail")
	syncAll(home, work)
	work.equal(work.has(work.inSkill("temp_mail", "")), false)

	home.Write(home.inSkill("large", "data.csv"), "")
	rig.Check(t, os.Truncate(home.inSkill("large", "data.csv"), 17<<20))
	home.makeSkill("leaky", "Use "+madeUpToken())
	rig.Check(t, os.Rename(home.inSkill("linked", ""), home.Path("linked")))
	rig.Check(t, os.Symlink(home.Path("linked"), home.inSkill("linked", "")))
	home.remove(home.skillFile("torn"))
	home.OK("sync").Want(t, 0, "larger than 16 MiB", "seems to hold a secret", "is a link", "has no SKILL.md", "pushed 0 events")
	home.OK("sync", "keep", "leaky")
	work.OK("sync")
	work.includes(work.Read(work.skillFile("leaky")), madeUpToken())
	work.equal([]bool{work.has(work.skillFile("linked")), work.has(work.skillFile("torn"))}, "[true true]")
}

func TestSyncCarriesLinksAndRespectsARegistrySkillsName(t *testing.T) {
	registry, home, work := agreeingLaptops(t)
	linked := func(l laptop, folder, name string) bool {
		return l.has(filepath.Join(l.Home, folder, "skills", name, "SKILL.md"))
	}
	work.makeSkill("notes", "Work's own.")
	for _, name := range []string{"pdf", "notes"} {
		home.publishSkill(name, "1.0.0")
		home.OK("manage", "install", "alice/"+name, "--agent", "claude")
	}
	home.Write("draft/SKILL.md", rig.SkillFile("draft", "1.0.0", "A draft."))
	home.OK("manage", "install", "./draft", "--agent", "codex")
	home.OK("sync")
	work.OK("sync").Want(t, 0, "Linked pdf to claude", "Linked draft to codex", "notes does not follow")
	work.equal([]bool{linked(work, ".claude", "pdf"), linked(work, ".agents", "draft"), linked(work, ".claude", "notes")}, "[true true false]")
	home.OK("sync").Want(t, 0, "its name is that of alice/notes")
	home.OK("manage", "verify", "notes")
	work.includes(work.Read(work.skillFile("notes")), "Work's own.")

	// An edit from elsewhere is one here too, which installing the folder again must not overwrite.
	work.makeSkill("draft", "Improved at work.")
	syncAll(work, home)
	home.Run("manage", "install", "./draft")
	home.includes(home.Read(home.skillFile("draft"))+home.setAside(), "Improved at work.")

	// An older client syncs beside these, and neither gets nor undoes any of it.
	old := newReleasedLaptop(t, registry)
	old.equal([]bool{old.has(old.skillFile("pdf")), old.has(old.skillFile("draft"))}, "[true false]")
	old.ask("From the old one")
	syncAll(work, home)
	work.equal([]any{linked(work, ".claude", "pdf"), work.chatTitles(), old.chatTitles()}, `[true ["From the old one"] ["From the old one"]]`)
	old.Client = ""
	old.OK("sync", "personal", "on").Want(t, 0, "Received the skill draft", "Linked pdf to claude")

	// The published skill takes the draft's place everywhere.
	home.OK("manage", "remove", "draft")
	home.publishSkill("draft", "1.0.0")
	home.OK("manage", "install", "alice/draft", "--agent", "codex")
	syncAll(home, work, home)
	for _, l := range []laptop{home, work} {
		l.OK("manage", "verify", "draft")
		l.equal(linked(l, ".agents", "draft"), true)
	}
	work.includes(work.setAside(), "Improved at work.")
}

func TestSyncOfUnchangedPersonalFilesReadsNoneOfThem(t *testing.T) {
	t.Parallel()
	home, network := wiredLaptop(t, rig.StartRegistry(t, rig.Options{}))
	longAgo := time.Now().Add(-time.Hour)
	age := func() {
		for _, path := range []string{home.skillFile("notes"), home.inSkill("notes", "")} {
			rig.Check(t, os.Chtimes(path, longAgo, longAgo))
		}
	}
	home.makeSkill("notes", "One.")
	age()
	home.OK("sync", "personal", "on")
	home.OK("sync")

	// Only reading the file could tell this change.
	home.makeSkill("notes", "Two.")
	age()
	network.take()
	home.OK("sync")
	home.equal(network.take(), "[GET /api/v1/vault/records]")

	home.Write(home.inSkill("notes", "more.md"), "A new file.")
	home.OK("sync").Want(t, 0, "Sent the skill notes")
}
