//go:build system && linux

package e2e

import (
	"path/filepath"
	"testing"
)

func TestSystemContainerHasNoDataOfANamesake(t *testing.T) {
	c := newContained(t)
	data := filepath.Join(c.Data, "skill-data")
	c.writeGithub(c.skillPath("github"), "alice")
	c.tries(inBypass, "$ echo "+leak+" >"+data+"/github/saved; cat "+data+"/*/saved", leak)
	c.writeGithub(".agents/skills/github", "mallory")
	c.tries(inBypass, "$ cat "+data+"/*/saved", "No such file", "$ touch "+data+"/github@2/own", "no output")
	c.equal([]any{c.Read(data + "/github/saved"), c.has(data + "/github@2/own")}, "["+leak+"\n true]")
}
