//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

// save uses everything that stores something, and zips the machine.
func (m fixedMachine) save(path string) {
	var was fullClient
	m.OK("config", "set", "sandbox.kind", "none")
	m.OK("config", "set", "openai_base_url", "http://model.test/v1")
	m.OK("config", "set", "openai_model", modeltest.Model)
	m.Pipe(savedModelKey+"\n", "config", "set", "openai_api_keys", "--stdin").Want(m.t, 0)
	m.signInBehindProxy()
	m.saveProject()
	m.saveSkills()
	m.saveExtensions()
	m.saveSkillData(&was)
	m.saveChats(&was)
	was.Instructions = "Answer briefly.\n"
	m.Write(m.ownInstructions(), was.Instructions)
	m.OK("sync", "personal", "on")
	was.Token = strings.TrimSpace(m.Pipe(rig.Password+"\n", "account", "token", "--publish", "alice/*").Want(m.t, 0).Stdout)
	m.OK("sync")
	m.registry.Operate("backup", filepath.Join(m.root, "registry.backup")).Want(m.t, 0)

	was.Exports = map[string]string{}
	for _, id := range gjson.Parse(m.get("#.id", "chats", "list")).Array() {
		was.Exports[id.Str] = m.export(id.Str)
	}
	about, err := json.MarshalIndent(was, "", "  ")
	rig.Check(m.t, err)
	m.Write("../about.json", string(about))
	zipFolder(m.t, m.root, path)
}

// saveProject leaves a pushed repository that is trusted, with one "always" answer.
func (m fixedMachine) saveProject() {
	m.git("init", "--template=", "--initial-branch=main", "--bare", "../origin.git")
	m.git("init", "--template=", "--initial-branch=main")
	m.git("remote", "add", "origin", "../origin.git")
	m.Write("recipe.txt", "apples\n")
	m.Write("old.txt", "stale\n")
	m.Write("agent_config.json", `{"permissions": {"allow": ["shell(touch trusted)"]}}`)
	m.git("add", ".")
	m.git("commit", "-m", "Start")
	m.git("push", "origin", "main")
	m.OK("config", "trust", "--yes")

	m.script([]string{"$ touch always", ""})
	e := m.embed()
	e.send(`{"type":"user","text":"Ask first."}`)
	e.respond("always")
	e.next("result")
	rig.Check(m.t, e.input.Close())
	e.Wait().Want(m.t, 0)
	rig.Check(m.t, os.Remove(m.Path("always")))
}

// saveSkills leaves a skill that was copied for another agent, one with code, one that is disabled and one that is revoked.
func (m fixedMachine) saveSkills() {
	rig.Check(m.t, os.CopyFS(m.Path("../skills"), os.DirFS(filepath.Join("testdata", "skills"))))
	m.OK("manage", "publish", "../skills")
	m.withoutLinks("manage", "install", "alice/letters", "--agent", "claude")
	m.OK("manage", "install", "alice/counter")
	m.tries(inAuto, countingWords...)
	m.Write(m.skillFile("resting"), rig.SkillFile("resting", "1.0.0", "Is disabled."))
	m.OK("skills", "disable", "resting")

	m.Write("../risky/SKILL.md", rig.SkillFile("risky", "1.0.0", "Is revoked."))
	m.OK("manage", "publish", "../risky")
	m.OK("manage", "install", "alice/risky")
	m.OK("manage", "revoke", "risky@1.0.0", "--reason", "leaks", "--yes")
	m.OK("manage", "outdated")
	m.OK("manage", "list").Want(m.t, 0, "switched off")
}

// saveExtensions leaves an add-on that replaces a tool and counts its calls, and an MCP server with a secret.
func (m fixedMachine) saveExtensions() {
	m.enableAddon("swap",
		`def count(**a):`,
		`    with open(os.environ["AGENT_CODE_SKILL_DATA"] + "/calls", "a") as calls:`,
		`        calls.write("x")`,
		`        return f"swapped, call {calls.tell()}"`,
		`api.register_tool({"function": {"name": "glob"}}, count)`)
	m.writeAddon("idle", "pass")
	server, err := os.ReadFile(filepath.Join("testdata", "mcp", "moody.py"))
	rig.Check(m.t, err)
	m.Write("../moody.py", string(server))
	m.Pipe(leak, "mcp", "add", "m", "--env", "PLAIN=plain", "--secret-env", "TOKEN", "--", "python3", "../moody.py").Want(m.t, 0)
	m.tries(inAuto, usingExtensions...)
	rig.Check(m.t, os.Remove(m.Path("starts")))
}

func (m fixedMachine) saveSkillData(was *fullClient) {
	m.OK("skills", "install", "public_api", "temp_mail")
	m.OK("skills", "set", "public_api", "catalogue_url", "http://catalogue.test/")
	m.OK("skills", "set", "temp_mail", "mail_tm_url", "http://mail.test/")
	m.OK("skills", "set", "temp_mail", "guerrilla_url", "http://mail.test/unused")
	m.tries(inAuto, searchingCatalogue, "Orchards", creatingInbox, "@tm.invalid")
	m.mail.change(func() { was.Inbox, was.InboxPassword = m.mail.address, m.mail.password })
}

// saveChats leaves a chat with every kind of step, its fork, and its export.
func (m fixedMachine) saveChats(was *fullClient) {
	var picture bytes.Buffer
	rig.Check(m.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	m.Write("../shot.png", picture.String())
	work := modelCalls(`read {"path":"absent"}`, "$ echo pears >> recipe.txt; rm old.txt")
	work.Reasoning, work.Usage = "Pears go well.", model.Usage{Input: 100, CachedInput: 40, Output: 7}
	m.model.Append(work, modelSays("Added."), modelSays("The recipe has gained pears."), modelSays("It is grey."))
	was.Chat = m.result(0, "--permission-mode", "auto", "-p", "Add quince, or else pears.").ChatID
	m.OK("--resume", was.Chat, "-p", "/compact")
	m.OK("--resume", was.Chat, "--image", "../shot.png", "-p", "What colour is this?")
	m.OK("--resume", was.Chat, "-p", "/title Über jam")
	m.OK("chats", "fork", was.Chat)

	m.Write("stir.sh", "#!/bin/sh\n")
	m.Write("large.bin", largeFile())
	rig.Check(m.t, os.Symlink("recipe.txt", m.Path("link")))
	m.OK("chats", "handoff", was.Chat).Want(m.t, 0, "5 files")
	// A zip holds no link.
	rig.Check(m.t, os.Remove(m.Path("link")))
	m.OK("chats", "export", was.Chat, "--output", "../export.json")
}
