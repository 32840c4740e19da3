//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// offerWheel makes the package "tiny" the only one that pip and uv can find. It is in the
// workspace, where the sandbox can see it.
func (c *coder) offerWheel() {
	c.Write("wheels/tiny-1.0-py3-none-any.whl", tinyWheel(c.t))
	c.Env = append(c.Env, "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+c.Path("wheels"), "UV_OFFLINE=1", "UV_FIND_LINKS="+c.Path("wheels"))
}

func needing(requirement string) string {
	return "# /// script\n# dependencies = [\n#   \"" + requirement + "\",\n# ]\n# ///\n" + toolSource("word", "import tiny; return tiny.WORD")
}

func TestSkillDependenciesGoIntoItsOwnEnvironmentOnceAgreed(t *testing.T) {
	rig.Need(t, "python3")
	c := newConfined(t, settings{"kind": "bubblewrap", "network": false})
	c.offerWheel()
	c.Write(c.skillPath("needy/skill.py"), needing("tiny>=1"))
	c.Write(c.skillPath("other/skill.py"), toolSource("other", "import tiny"))
	environments := func() int {
		found, err := filepath.Glob(filepath.Join(c.Data, "skill-data", "needy", ".venv-*"))
		rig.Check(t, err)
		return len(found)
	}
	c.tries(inAuto, "word {}", "its dependencies are not installed")
	c.Run("-p", "/word").Want(t, 1, "tiny>=1", "add --yes")
	e := c.embed()
	e.send(`{"type":"user","text":"/word"}`)
	c.includes(e.respond("no"), "for needy alone", "tiny>=1")
	c.includes(e.next("result"), "not installed")
	c.equal(environments(), 0)

	c.equal(c.OK("--yes", "-p", "/word").Stdout, "from the wheel\n")
	c.tries(inAuto, "word {}", "from the wheel", "other {}", "No module named 'tiny'")
	c.equal(environments(), 1)

	c.Write(c.skillPath("needy/skill.py"), needing("tiny>=2"))
	c.Run("-p", "/word").Want(t, 1, "tiny>=2", "add --yes")
	c.Run("--yes", "-p", "/word").Want(t, 1, "skill needy: its dependencies could not be installed", "tiny>=2")
	c.Run("-p", "/word").Want(t, 1, "add --yes")
	c.Write(c.skillPath("needy/skill.py"), needing("tiny>=1"))
	c.equal(c.OK("-p", "/word").Stdout, "from the wheel\n")

	// As when the Python that it links to is removed.
	links, _ := filepath.Glob(filepath.Join(c.Data, "skill-data", "needy", ".venv-*", "bin", "python"))
	for _, link := range links {
		rig.Check(t, os.Remove(link))
	}
	c.Run("-p", "/word").Want(t, 1, "tiny>=1", "add --yes")
}
