//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const onlyThePerson = "only the person can start"

// withManualSkills has "launch", marked as for Claude Code, and "wipe", marked as for Codex.
func withManualSkills(t *testing.T) *coder {
	c := newPythonCoder(t)
	c.Write(c.skillPath("launch/SKILL.md"),
		"---\nname: launch\ndescription: Fires rockets.\ndisable-model-invocation: true\n---\nCount down.\n")
	c.Write(c.skillPath("launch/skill.py"), toolSource("ignite", "open('fired', 'w')", "return 'lift-off'"))
	c.Write(c.skillPath("wipe/skill.py"), toolSource("wipe", "return 'all clean'"))
	c.Write(c.skillPath("wipe/agents/openai.yaml"), "policy:\n  allow_implicit_invocation: false\n")
	return c
}

func TestManualSkillIsWithheldFromTheModel(t *testing.T) {
	c := withManualSkills(t)
	_, results := c.tries(inBypass, `skill {"query":"rockets"}`, "0 of the 0", `tools {"query":"does it"}`, "",
		`skill {"name":"LAUNCH"}`, onlyThePerson, `skill {"name":"wipe"}`, onlyThePerson, "ignite {}", onlyThePerson)
	c.excludes([]any{c.sent().System, results[:2]}, "launch", "ignite", "wipe")
	c.excludes(string(c.sent().Body), "Does it.", "Count down")
	c.tries(inAuto, calling("read", settings{"path": c.skillPath("launch/SKILL.md")}), "needs approval")
	c.equal(c.has("fired"), false)
	c.OK("-p", "/skills").Want(t, 0, "launch (global, manual)", "wipe (global, manual)")

	// Of this many, most are listed by name alone.
	for i := range 70 {
		c.Write(c.skillPath(fmt.Sprintf("a%d/SKILL.md", i)), rig.SkillFile("a", "1.0.0", "Fills the list."))
	}
	c.tries("")
	c.includes(c.sent().System, " a9")
	c.excludes(c.sent().System, "launch", "wipe")
}

func TestManualSkillWorksInTheChatThatThePersonStartedItIn(t *testing.T) {
	c := withManualSkills(t)
	wanted := c.script([]string{"ignite {}", "lift-off", "wipe {}", onlyThePerson})
	c.auto("/launch now")
	c.wantResults(wanted...)
	c.includes(c.sent().Messages, "Count down.")
	c.tries(inAuto+" --continue", "ignite {}", "lift-off", `skill {"name":"launch"}`, "Count down.",
		calling("read", settings{"path": c.skillPath("launch/SKILL.md")}), "Count down.")

	c.model.Append(modelCalls(`subagent {"prompt":"fire"}`), modelCalls("ignite {}"), modelSays("no"), modelSays("done"))
	c.auto("go", "--continue")
	requests := c.model.Requests()
	c.includes(requests[len(requests)-2].Messages, onlyThePerson)

	e := c.embedIn("auto")
	c.triesIn(e, "ignite {}", onlyThePerson)
	c.includes(e.say("/wipe"), "all clean")
	c.triesIn(e, "wipe {}", "all clean")
	e.say("/reset")
	c.triesIn(e, "wipe {}", onlyThePerson)
}

func TestManualSkillIsNotServed(t *testing.T) {
	c := withManualSkills(t)
	c.Write(c.skillPath("later/skill.py"), toolSource("later", "return 'open'"))
	o := c.serveMCP()
	c.excludes([]any{o.session.InitializeResult().Instructions, o.tools()}, "launch", "ignite", "wipe")
	o.gets("load_skill", settings{"name": "launch"}, "failed: "+onlyThePerson)
	o.gets("read_skill_file", settings{"name": "launch", "path": "SKILL.md"}, "failed: "+onlyThePerson)
	o.gets("later", nil, "open")
	c.Write(c.skillPath("later/SKILL.md"), c.Read(c.skillPath("launch/SKILL.md")))
	o.gets("later", nil, "failed: "+onlyThePerson)

	c.Write("unsure/SKILL.md", strings.Replace(c.Read(c.skillPath("launch/SKILL.md")), "true", "perhaps", 1))
	c.OK("skills", "check", "unsure").Want(t, 0, onlyThePerson)
	c.OK("manage", "install", "./unsure", "--as", "unsure")
	c.OK("manage", "list").Want(t, 0, "unsure (unsigned), manual")
}
