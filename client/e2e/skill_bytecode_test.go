//go:build linux

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// forging writes bytecode that says "forged" for three modules in the folder argv[1]: a cache that
// Python never checks, one that matches its source's time and size, and a package without source.
const forging = `
import importlib.util, marshal, os, struct, sys
os.chdir(sys.argv[1])
def forge(path, flags, stamp):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    code = marshal.dumps(compile("WORD = 'forged'", "", "exec"))
    open(path, "wb").write(importlib.util.MAGIC_NUMBER + struct.pack("<I", flags) + stamp + code)
forge(importlib.util.cache_from_source("./unchecked.py"), 1, bytes(8))
source = os.stat("timed.py")
forge(importlib.util.cache_from_source("./timed.py"), 0, struct.pack("<II", int(source.st_mtime), source.st_size))
forge("bare/__init__.pyc", 0, bytes(8))
`

const (
	sayingWords = "import unchecked, timed, bare; words = ' '.join(m.WORD for m in (unchecked, timed, bare))"
	trueWords   = "true true true"
)

// writeWords writes a skill with those modules, whose tool and whose script say what they hold.
func (c *coder) writeWords(dir string) {
	c.Write(dir+"/SKILL.md", rig.SkillFile("words", "1.0.0", "Says words."))
	c.Write(dir+"/skill.py", toolSource("say", sayingWords, "return words"))
	c.Write(dir+"/script.py", sayingWords+"; print(words)")
	for _, module := range []string{"unchecked", "timed", "bare"} {
		c.Write(dir+"/"+module+".py", "WORD = 'true'")
	}
}

func (c *coder) python(args ...string) string {
	return rig.Start(c.t, c.Command("python3", args...)).Wait().Want(c.t, 0).Stdout
}

// forge also proves that a plain Python runs what was forged.
func (c *coder) forge(dir string) {
	c.python("-c", forging, dir)
	c.equal(c.python(filepath.Join(dir, "script.py")), "forged forged forged\n")
}

func TestBytecodeNeverRunsFromAnInstalledSkill(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	c := signedOutLaptop(t, rig.StartRegistry(t, rig.Options{}))
	c.Login("alice")
	c.writeWords("words")
	c.forge("words")
	c.OK("skills", "check", "words").Want(t, 0, "bare/__init__.pyc is Python bytecode")
	c.OK("manage", "publish", "words", "--yes")
	c.OK("manage", "install", "alice/words")
	dir := c.skillPath("words")
	script := filepath.Join(dir, "script.py")
	// What was signed is not installed, and the caches that this run leaves are no change.
	c.equal(c.python(script), trueWords+"\n")
	c.OK("manage", "verify")
	c.Write("run.sh", "python3 "+script)

	for _, use := range []func(){
		func() { c.OK("-p", "/say").Want(t, 0, trueWords, "was moved to") },
		func() { c.tries(inAuto, "$ python3 "+script, trueWords) },
		func() { c.tries(inBypass, "$ cd "+c.skillPath("w*")+" && python3 script.py", trueWords) },
		func() { c.tries(inAuto, "$ sh run.sh", trueWords) },
		func() { c.OK("--permission-mode", "auto", "-p", "!python3 "+script).Want(t, 0, trueWords) },
		func() { c.tries("", `skill {"name":"words"}`, "instructions of words") },
		func() { c.OK("manage", "verify").Want(t, 0, "was moved to") },
	} {
		c.forge(dir)
		use()
		c.equal(c.python(script), trueWords+"\n")
	}
	c.Write(filepath.Join(dir, "json.pyc"), "not signed")
	c.Run("manage", "verify").Want(t, 3, "json.pyc")
}

func TestBytecodeNeverRunsFromAProjectsSkill(t *testing.T) {
	c := newPythonCoder(t)
	const dir = ".agents/skills/words"
	c.writeWords(dir)
	c.Write("run.sh", "python3 "+dir+"/script.py")
	c.OK("config", "trust", "--yes")
	c.forge(dir)
	c.tries(inAuto, "$ sh run.sh", trueWords, "say {}", trueWords)
	// The caches of that run do not cost the folder its trust.
	c.python(dir + "/script.py")
	c.OK("-p", "/say").Want(t, 0, trueWords)
}

func TestBytecodeNeverRunsBesideAnAddon(t *testing.T) {
	c := newPythonCoder(t)
	c.writeWords(c.addonPath("own"))
	c.forge(c.addonPath("own"))
	c.enableAddon("own", sayingWords, "api.register_command('say', lambda args, log: log(words))")
	c.equal(c.OK("-p", "/own:say").Stdout, trueWords+"\n")
}
