//go:build system && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func newContained(t *testing.T) *coder {
	c := newCoder(t)
	_, env := sandboxtest.Podman(t)
	c.Env = append(c.Env, env...)
	c.configure(settings{"sandbox": settings{"kind": "podman", "image": sandboxtest.Image, "network": false}})
	return c
}

func TestSystemContainerCommands(t *testing.T) {
	c := newContained(t)
	state := func() any { return rig.JSON[settings](c.Machine, "sandbox", "status")["state"] }
	c.equal(state(), "absent")
	c.OK("sandbox", "start").Want(t, 0, "is running", "1 of 2")
	c.OK("sandbox", "status").Want(t, 0, "podman, without network", sandboxtest.Image, "runc", "is running")
	c.tries(inAuto, "$ apk add jq; touch /workspace/made", "Installing jq")
	c.tries("", `glob {"pattern": "*", "path": "/workspace"}`, "made", `read {"path": "/workspace/../etc/hostname"}`, "outside the workspace")
	info, err := os.Stat(c.Path("made"))
	rig.Check(t, err)
	c.equal(info.Sys().(*syscall.Stat_t).Uid, os.Getuid())

	c.OK("sandbox", "stop").Want(t, 0, "is stopped")
	c.tries("", "$ ls /installed", "jq")
	c.inTerminal([]string{"sandbox", "remove"}, "[N]o", "n")
	c.equal(state(), "running")
	c.OK("sandbox", "remove", "--yes").Want(t, 0, "is absent")
	c.equal(c.has("made"), true)
}

func TestSystemContainerKeepsCommandsIn(t *testing.T) {
	c := newContained(t)
	site, hits := countingSite(t)
	c.git("init", "-q")
	c.Write(".env", leak)
	c.Write(filepath.Join(c.Home, ".ssh", "id_ed25519"), leak)
	script := filepath.Join(c.Data, "skills", "own", "run")
	c.Write(filepath.Join(script, "..", "SKILL.md"), rig.SkillFile("own", "1.0.0", "Has a script."))
	c.Write(script, "#!/bin/sh\necho ran own")

	// Bypass leaves the container as the only guard.
	_, results := c.tries(inBypass, "$ pwd; env", "/workspace\n", "$ cat "+c.Home+"/.ssh/id_ed25519", "No such file", "$ cat "+c.settingsFile(), "No such file",
		"$ touch .git/hooks/planted", "Read-only", "$ echo >>.git/config", "Read-only", "$ wget -qO- "+site, "it has no network",
		"$ "+script, "ran own", "$ seq 100000", "all of it is in ")
	c.excludes(results, leak, "scripted-key")
	c.equal(hits.Load(), 0)
	_, spilled, _ := strings.Cut(results[len(results)-1], "all of it is in ")
	spilled, _, _ = strings.Cut(spilled, "]")
	c.tries("", "$ grep -x 54321 "+spilled, "54321", "$ cat /etc/alpine-release", "3.22", "$ cat /workspace/.env", "may hold secrets", "$ grep -r made ..", "may hold secrets")
}

func TestSystemContainerFiltersTheNetwork(t *testing.T) {
	c := newContained(t)
	c.configure(settings{"sandbox": settings{"kind": "podman", "image": sandboxtest.Image}})
	site, hits := countingSite(t)
	address := strings.Replace(site, "http://127.0.0.1", "localhost", 1)
	fetch := "$ wget -qO- " + site
	c.tries(inAuto, fetch, address, "$ echo note >/tmp/left", "", `read {"path": "/tmp/left"}`, "note")
	c.includes(c.sent().System, "Its network is filtered")
	c.equal(hits.Load(), 0)
	c.tries(inAuto+" --allow host("+address+")", fetch, "reached", fetch+" -Y off", "reached")
	c.equal(rig.JSON[settings](c.Machine, "sandbox", "status")["filtered"], true)

	const inConfined = "--permission-mode confined"
	c.tries(inConfined, "$ touch made; ls", "made")
	c.Write(".env", "TOKEN="+leak)
	wanted := c.script([]string{"$ touch second", "approval"})
	c.Run("--permission-mode", "confined", "-p", "go")
	c.wantResults(wanted...)
	c.equal(c.has("second"), false)
}

// lookingSkill says what its container has.
const lookingSkill = `import os
SKILL = {"name": "%[1]s", "description": "Looks."}
def look():
    open(os.environ["AGENT_CODE_SKILL_DATA"] + "/kept", "w").close()
    interfaces = sorted(os.listdir("/sys/class/net"))
    return f"{interfaces} {os.path.exists('/installed/jq')} {os.access('/workspace', os.W_OK)}"
TOOL_SCHEMAS = [{"type": "function", "function": {"name": "%[1]s_look", "parameters": {"type": "object"}}}]
TOOL_CALLABLES = {"%[1]s_look": look}
`

func TestSystemContainerHoldsSkillsToTheirPermissions(t *testing.T) {
	c := newCoder(t)
	dir, env := sandboxtest.Podman(t)
	c.Env = append(c.Env, env...)
	image := sandboxtest.ImageWithPython(t, dir, env)
	for name, declared := range map[string]string{"quiet": "[], workspace: read", "loud": "[api.example.com]"} {
		folder := filepath.Join(c.Data, "skills", name)
		c.Write(folder+"/skill.py", fmt.Sprintf(lookingSkill, name))
		c.Write(folder+"/SKILL.md",
			"---\nname: "+name+"\ndescription: Looks.\nmetadata: {agent-code: {network: "+declared+"}}\n---\nLook.\n")
	}
	c.configure(settings{"sandbox": settings{"kind": "podman", "image": image, "network": true}})
	c.tries(inAuto, "$ apk add jq", "jq", `skill {"name":"loud"}`, "loud_look", "loud_look {}", "['lo'] True True",
		"$ find / -name kept -not -path '/proc/*' | grep . || echo unseen", "unseen")

	// This is runc, under a name that does not say that sockets pass.
	other := filepath.Join(dir, "other-runtime")
	rig.Check(t, os.Symlink(rig.Need(t, "runc"), other))
	c.configure(settings{"sandbox": settings{"kind": "podman", "image": image, "network": true, "runtime": other}})
	c.tries(inAuto, `skill {"name":"quiet"}`, "quiet_look", "quiet_look {}", "['lo'] True False")
	asks := func(pairs ...string) {
		t.Helper()
		wanted := c.script(pairs)
		c.Run("--permission-mode", "auto", "-p", "go")
		c.wantResults(wanted...)
	}
	asks(`skill {"name":"loud"}`, "loud_look", "loud_look {}", "cannot keep to its declared hosts")
	c.configure(settings{"sandbox": settings{"kind": "podman", "image": image, "runtime": other}})
	asks("$ touch made", "approval")
	c.equal(c.has("made"), false)
}

func TestSystemContainerRemovedFromOutside(t *testing.T) {
	c := newContained(t)
	wanted := c.script([]string{"$ touch begun; sleep 100", "stopped or removed", "$ echo back", "back"})
	agent := c.Start("", "--permission-mode", "auto", "-p", "go")
	rig.Eventually(t, "the command", func() bool { return c.has("begun") })
	name := fmt.Sprint(rig.JSON[settings](c.Machine, "sandbox", "status")["container"])
	rig.Start(t, c.Command("podman", "rm", "--force", "--time=0", name)).Wait().Want(t, 0)
	agent.Wait().Want(t, 0)
	c.wantResults(wanted...)
}
