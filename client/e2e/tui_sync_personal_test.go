//go:build linux

package e2e

import (
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// laptopsWithASkillOnItsWay has one that has sent code and its AGENTS.md, and one with another that is not asked yet.
func laptopsWithASkillOnItsWay(t *testing.T) (home, work laptop) {
	registry := rig.StartRegistry(t, rig.Options{})
	home, work = newLaptop(t, registry, "alice"), newLaptop(t, registry, "alice")
	home.makeSkill("tool", "Runs.")
	home.Write(home.inSkill("tool", "run.sh"), "echo one\n")
	home.Write(home.ownInstructions(), "from home\n")
	home.OK("sync", "personal", "on")
	work.Write(work.ownInstructions(), "from work\n")
	return home, work
}

func TestSyncAsksInATerminalAndRemembersANo(t *testing.T) {
	t.Parallel()
	home, work := laptopsWithASkillOnItsWay(t)
	term := work.Terminal("sync").See("On this machine: AGENTS.md.", "From your other machines: AGENTS.md, tool.", "Also sync").Say("y")
	term.See("+echo one", "let its code run here?").Say("n").See("synced.")
	work.equal([]any{term.Wait(), work.has(work.skillFile("tool"))}, "[0 false]")
	work.equal(work.Terminal("sync").See("synced.").Wait(), 0)

	home.Write(home.inSkill("tool", "run.sh"), "echo two\n")
	home.OK("sync")
	work.Terminal("sync").See("+echo two", "let its code run here?").Say("y").See("Received the skill tool").Wait()
	work.equal(work.Read(work.inSkill("tool", "run.sh")), "echo two\n")
}

func TestTerminalAnswersForPersonalFiles(t *testing.T) {
	t.Parallel()
	home, work := laptopsWithASkillOnItsWay(t)
	term := work.Terminal("tui").See("Sync: your AGENTS.md")
	term.Say("/save").See("Also sync").Answer("n").See("Sync: synced")
	work.equal(work.get("personal", "sync", "status"), "off")

	term.Page(8).See("Provider").Type("/").Say("Registry and sync").Lose("Sandbox").Choose("Personal files").Type(rig.Enter).See("Also sync").Answer("y")
	term.See("echo one").Answer("y").See("Received the skill tool")
	term.See("differs").Choose("AGENTS.md").Type("t").See("from home").Answer("y").See("is kept in")
	work.equal(work.Read(work.ownInstructions())+work.Read(work.inSkill("tool", "run.sh")), home.Read(home.ownInstructions())+"echo one\n")
}

func windowAnswersForPersonalFiles(t *testing.T, browser *rod.Browser) {
	home, work := laptopsWithASkillOnItsWay(t)
	w := openWindow(t, browser, work.Machine)
	w.See("#chat").Click("#sidebar", "Settings").See("#page", "not decided").Click("#page", "Personal files")
	w.answer(input.KeyY, "Also sync")
	w.answer(input.KeyN, "echo one")
	w.See("#page", "declined", "differs").Click("#page", "Send mine")
	w.answer(input.KeyY, "to the others?").See("dialog", "is kept in")
	syncAll(work, home)
	home.equal([]any{home.Read(home.ownInstructions()), work.has(work.skillFile("tool"))}, []any{"from work\n", false})
}
