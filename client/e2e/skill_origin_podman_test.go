//go:build system && linux

package e2e

import (
	"path/filepath"
	"testing"
)

func TestSystemContainerHasNoDataOfSkills(t *testing.T) {
	c := newContained(t)
	data := filepath.Join(c.Data, "skill-data")
	c.writeGithub(c.skillPath("github"), "alice")
	c.tries(inBypass, "$ touch "+data+"/github/planted", "No such file")
	c.Write(data+"/github/saved", leak)
	c.writeGithub(".agents/skills/github", "mallory")
	c.tries(inBypass, "$ cat "+data+"/*/saved", "No such file")
	c.equal(c.has(data+"/github/planted"), false)
}
