//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const passingGuard = "api.on('before_tool_call', lambda app, call: None)"

func TestAddonGuardThatFailsLetsNoCallRun(t *testing.T) {
	t.Parallel()
	hook := func(body string) func(*coder) {
		return func(c *coder) { c.writeAddon("guard", "api.on('before_tool_call', lambda app, call: "+body+")") }
	}
	remove := func(path string) func(*coder) {
		return func(c *coder) { rig.Check(c.t, os.RemoveAll(c.addonPath(path))) }
	}
	for fault, cause := range map[string]func(*coder){
		"ZeroDivisionError":    hook("1 / 0"),
		"a string to veto":     hook("{'block': True}"),
		"ended with status 3":  hook("os._exit(3)"),
		"SyntaxError":          func(c *coder) { c.writeAddon("guard", "return )") },
		"there is no addon.py": remove("guard/addon.py"),
		"is gone":              remove(""),
		"addon.json":           func(c *coder) { c.Write(c.addonPath("guard/addon.json"), "{") },
		"was not found":        func(c *coder) { c.OK("config", "set", "python", "no-such-python") },
		"dependencies are not installed": func(c *coder) {
			source := c.Read(c.addonPath("guard/addon.py"))
			c.Write(c.addonPath("guard/addon.py"), "# /// script\n# dependencies = ['absent']\n# ///\n"+source)
		},
		"ModuleNotFoundError": func(c *coder) {
			c.writeAddon("guard", "import no_such_module")
			rig.Check(c.t, os.RemoveAll(filepath.Join(c.Data, "cache")))
		},
		"another folder": func(c *coder) {
			rig.Check(c.t, os.Rename(c.addonPath("guard"), c.Path("../other")))
			rig.Check(c.t, os.Symlink(c.Path("../other"), c.addonPath("guard")))
		},
	} {
		t.Run(fault, func(t *testing.T) {
			c := newPythonCoder(t)
			c.enableAddon("guard", passingGuard)
			cause(c)
			run, _ := c.tries(inBypass+" --allow shell", "$ touch ran", fault, `glob {"pattern":"*"}`, "not checked by the add-on guard")
			c.includes(run.Stderr, "Refused a call of shell", "agent-code addons disable guard")
			c.Run("--allow", "shell", "-p", "!touch ran").Want(t, 1, "not checked by the add-on guard")
			c.equal(c.has("ran"), false)
			c.OK("addons", "disable", "guard")
			c.tries(inAuto, "$ echo ran", "ran")
		})
	}
}

func TestAddonGuardJudgesACommandInAPrompt(t *testing.T) {
	c := newPythonCoder(t)
	c.enableAddon("guard", "api.on('before_tool_call', lambda app, call: 'push' in call['arguments']['command'] and 'no pushing')")
	c.Run("--allow", "shell", "-p", "!touch push").Want(t, 1, "no pushing")
	c.OK("--allow", "shell", "-p", "!touch pull")
	c.equal([]bool{c.has("push"), c.has("pull")}, []bool{false, true})
}

func TestAddonGuardThatHangsIsWaitedForOnceAndEveryCallAsks(t *testing.T) {
	c := newPythonCoder(t)
	c.enableAddon("guard", "api.on('before_tool_call', lambda app, call: [open('../tries', 'a').write('x'), time.sleep(200)])")
	e := c.embedIn("bypass")
	wanted := c.script([]string{"$ echo first", "first", "$ touch second", "the person refused"})
	e.send(`{"type":"user","text":"go"}`)
	for _, answer := range []string{"yes", "no"} {
		c.includes(e.respond(answer), "not checked by the add-on guard", "no answer within 5s")
	}
	e.next("result")
	c.wantResults(wanted...)
	c.equal([]any{c.Read("../tries"), c.has("second")}, "[x false]")

	c.writeAddon("guard", passingGuard)
	e.say("/reload")
	c.triesIn(e, "$ echo mended", "mended")
	c.writeAddon("guard", "pass")
	c.triesIn(e, "$ echo unguarded", "unguarded")
}

func TestAddonWithoutAGuardBlocksNothing(t *testing.T) {
	c := newPythonCoder(t)
	c.enableAddon("plain", "pass")
	c.writeAddon("plain", passingGuard, "return )")
	c.tries(inAuto, "$ echo ran", "not checked by the add-on plain")
	c.writeAddon("plain", "return )")
	c.tries(inAuto, "$ echo ran", "ran\n")
	rig.Check(t, os.RemoveAll(c.addonPath("plain")))
	c.tries(inAuto, "$ echo ran", "ran\n")
	c.OK("addons", "list").Want(t, 0, "is gone")
	c.OK("addons", "new", "plain")
	c.OK("addons", "list").Want(t, 0, "disabled")
}

func TestAddonGuardHoldsWhileTheListOfEnabledOnesIsDamaged(t *testing.T) {
	c := newPythonCoder(t)
	c.enableAddon("guard", passingGuard)
	c.Write(filepath.Join(c.Config, "addons.json"), "{")
	c.tries(inBypass, "$ touch ran", "addons.json is damaged")
	c.equal(c.has("ran"), false)
}
