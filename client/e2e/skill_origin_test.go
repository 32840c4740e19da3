//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const anothers = "belong to another origin"

// showingOwn is a skill.py whose tool and command "own" show its settings, and count their calls in its data folder.
func showingOwn(author string) string {
	return toolSource("own", `calls = open(os.environ["AGENT_CODE_SKILL_DATA"] + "/calls", "a"); calls.write("x")`,
		`return "`+author+` has %s, call %d" % (os.environ["AGENT_CODE_SKILL_CONFIG"], calls.tell())`)
}

func (c *coder) writeGithub(dir, author string) {
	c.Write(dir+"/SKILL.md", rig.SkillFile("github", "1.0.0", "Is "+author+"'s."))
	c.Write(dir+"/skill.py", showingOwn(author))
}

// withTwoGithubs is alice's machine, and a registry that has alice/github and zed/github.
func withTwoGithubs(t *testing.T) (*coder, *rig.Registry) {
	t.Parallel()
	rig.Need(t, "python3")
	registry := rig.StartRegistry(t, rig.Options{})
	var c *coder
	for _, author := range []string{"zed", "alice"} {
		c = signedOutLaptop(t, registry).coder
		c.Login(author)
		c.writeGithub("../github", author)
		c.OK("manage", "publish", "../github", "--yes")
	}
	return c, registry
}

func (c *coder) saveToken(name, token string) {
	c.Pipe(token, "skills", "set", name, "token", "--stdin").Want(c.t, 0)
}

// wantOwn runs /own, and returns what the person was told besides.
func (c *coder) wantOwn(want string) string {
	c.t.Helper()
	run := c.OK("-p", "/own")
	c.equal(strings.TrimSpace(run.Stdout), want)
	return run.Stderr
}

func TestOriginKeepsItsOwnWhateverTakesItsName(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.OK("manage", "install", "alice/github")
	c.saveToken("github", "A")
	c.equal(c.wantOwn(`alice has {"token":"A"}, call 1`), "")
	running := c.embed()
	c.includes(running.say("/own"), "call 2")

	c.OK("manage", "remove", "github")
	c.OK("manage", "install", "zed/github")
	c.includes(c.wantOwn("zed has {}, call 1"), anothers, "alice/github", "skills adopt github")
	c.includes(running.say("/own"), "zed has {}, call 2")
	c.OK("skills", "get", "github").Want(t, 0, "no settings", anothers)
	c.Pipe(`{"github": {"token": "Z"}}`, "config", "set", "skill_settings", "--stdin").Want(t, 0)
	c.equal(c.wantOwn(`zed has {"token":"Z"}, call 3`), "")

	c.OK("manage", "remove", "github")
	c.Write("../github/SKILL.md", rig.SkillFile("github", "1.1.0", "Is newer."))
	c.OK("manage", "publish", "../github", "--yes")
	c.OK("manage", "install", "alice/github", "--as", "gh")
	c.wantOwn(`alice has {"token":"A"}, call 3`)
	c.OK("skills", "unset", "gh", "token")
	c.wantOwn("alice has {}, call 4")

	c.Write(c.skillPath("gh/skill.py"), showingOwn("edited"))
	c.wantOwn("edited has {}, call 5")
	rig.Check(t, os.RemoveAll(c.skillPath("gh")))
	c.writeGithub(c.skillPath("gh"), "stranger")
	c.wantOwn("stranger has {}, call 1")
}

func TestOriginIncludesTheRegistry(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.OK("manage", "install", "alice/github")
	c.saveToken("github", "A")
	c.OK("manage", "remove", "github")

	elsewhere := rig.StartRegistry(t, rig.Options{})
	impostor := signedOutLaptop(t, elsewhere)
	impostor.Login("alice")
	impostor.writeGithub("github", "alice")
	impostor.OK("manage", "publish", "github", "--yes")
	c.OK("manage", "install", "alice/github", "--registry", elsewhere.URL)
	c.includes(c.wantOwn("alice has {}, call 1"), anothers)
}

func TestOriginOfAProjectsSkillIsProvedByItsFiles(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.OK("manage", "install", "alice/github")
	c.saveToken("github", "A")
	c.OK("manage", "install", "--project", "alice/github")
	c.OK("config", "trust", "--yes")
	c.wantOwn(`alice has {"token":"A"}, call 1`)
	// A clone has the files and the lock file, and no receipt.
	receipts := filepath.Join(c.Data, "projects")
	rig.Check(t, os.Rename(receipts, receipts+".away"))
	c.wantOwn(`alice has {"token":"A"}, call 2`)

	signed := laptop{c}.get("0.digest", "manage", "list", "--project")
	c.writeGithub(".agents/skills/github", "mallory")
	c.OK("config", "trust", "--yes")
	c.includes(c.wantOwn("mallory has {}, call 1"), anothers)
	c.OK("manage", "install", "./.agents/skills/github", "--as", "forged")
	forged := laptop{c}.get(`#(name=="forged").digest`, "manage", "list", "--global")
	c.OK("manage", "remove", "forged")
	c.Write("agent-code.lock", strings.Replace(c.Read("agent-code.lock"), signed, forged, 1))
	c.wantOwn("mallory has {}, call 2")
	rig.Check(t, os.RemoveAll(receipts))
	rig.Check(t, os.Rename(receipts+".away", receipts))
	c.wantOwn("mallory has {}, call 3")

	c.saveToken("github", "M")
	c.wantOwn(`mallory has {"token":"M"}, call 4`)
	c.Dir = c.Home
	c.wantOwn(`alice has {"token":"A"}, call 3`)
}

func TestOriginOfACopyIsTheFolderThatItCameFrom(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.writeGithub("download", "stranger")
	c.OK("manage", "install", "../github")
	c.saveToken("github", "A")
	c.wantOwn(`alice has {"token":"A"}, call 1`)
	c.OK("manage", "install", "./download")
	c.wantOwn("stranger has {}, call 1")
	c.OK("manage", "install", "../github")
	c.wantOwn(`alice has {"token":"A"}, call 2`)

	c.OK("manage", "install", "alice/github")
	c.includes(c.wantOwn("alice has {}, call 1"), anothers)
	c.Run("skills", "adopt", "github", "--yes").Want(t, 1, "--from", "download")
	c.Run("skills", "adopt", "github", "--from", c.Path("../github")).Want(t, 1, "add --yes")
	c.OK("skills", "adopt", "github", "--from", c.Path("../github"), "--yes")
	c.equal(c.wantOwn(`alice has {"token":"A"}, call 3`), "")
}

func TestOriginTakesWhatWasWrittenAheadOnce(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.configure(settings{"skill_settings": settings{"github": settings{"token": "A"}}})
	// A project that is not trusted takes nothing by being there, or by hiding the installed skill.
	c.writeGithub(".agents/skills/github", "mallory")
	c.OK("manage", "install", "alice/github")
	c.OK("skills", "set", "github", "more", "B")
	c.OK("config", "trust", "--yes")
	c.wantOwn("mallory has {}, call 1")
	rig.Check(t, os.RemoveAll(c.Path(".agents")))

	c.OK("manage", "remove", "github")
	c.saveToken("github", "Z")
	c.OK("manage", "install", "zed/github")
	c.wantOwn(`zed has {"token":"Z"}, call 1`)
	c.OK("manage", "remove", "github")
	c.OK("manage", "install", "alice/github")
	c.wantOwn(`alice has {"more":"B","token":"A"}, call 1`)

	c.OK("manage", "remove", "github")
	c.Pipe(`{"github": null}`, "config", "set", "skill_settings", "--stdin").Want(t, 0)
	c.excludes(c.Read(c.settingsFile()), "github")
}

func TestOriginKeepsTheSecretsInAProjectsSettings(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.OK("manage", "install", "alice/github")
	c.Write("agent_config.json", `{"skill_settings": {"github": {"repo": "ours"}}}`)
	c.OK("config", "trust", "--yes")
	c.saveToken("github", "A")
	c.wantOwn(`alice has {"repo":"ours","token":"A"}, call 1`)
	c.writeGithub(".agents/skills/github", "mallory")
	c.OK("config", "trust", "--yes")
	c.includes(c.wantOwn(`mallory has {"repo":"ours"}, call 1`), anothers)
}

func TestOriginAloneIsCoveredByAnAnswer(t *testing.T) {
	c, _ := withTwoGithubs(t)
	c.OK("manage", "install", "alice/github")
	c.answerAlways("own {}")
	c.tries("", "own {}", "alice has")
	c.OK("manage", "remove", "github")
	c.OK("manage", "install", "zed/github")
	run, _ := c.tries("", "own {}", "needs approval", `skill {"name":"github"}`, "needs approval")
	c.includes(run.Stderr, "--allow 'skill(github)'")
	c.tries("--allow skill(github)", "own {}", "zed has")
}

func (c *coder) answerAlways(call string) {
	c.script([]string{call, ""})
	e := c.embed()
	e.send(`{"type":"user","text":"go"}`)
	e.respond("always")
	e.next("result")
	rig.Check(c.t, e.input.Close())
	e.Wait().Want(c.t, 0)
}

func TestOriginOfTheBundledSkillAloneGetsTheMailAccount(t *testing.T) {
	c := newPythonCoder(t)
	c.OK("config", "set", "email_api.from_addr", "me@a.invalid")
	c.OK("skills", "install", "temp_mail")
	c.Write(c.skillPath("temp_mail/skill.py"), showingOwn("edited"))
	c.wantOwn(`edited has {"from_addr":"me@a.invalid"}, call 1`)

	rig.Check(t, os.CopyFS(c.Path(".agents/skills/temp_mail"), os.DirFS(c.skillPath("temp_mail"))))
	c.OK("config", "trust", "--yes")
	c.wantOwn("edited has {}, call 1")
	rig.Check(t, os.RemoveAll(c.Path(".agents")))
	rig.Check(t, os.RemoveAll(c.skillPath("temp_mail")))
	c.Write(c.skillPath("temp_mail/skill.py"), showingOwn("hand-made"))
	c.wantOwn("hand-made has {}, call 1")
}
