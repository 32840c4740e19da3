//go:build linux

package e2e

import (
	"path/filepath"
	"testing"
)

func TestAutoFallsToLandlock(t *testing.T) {
	c := newCoder(t)
	c.configure(settings{"sandbox": settings{}})
	c.blockBubblewrap()
	c.Setenv("AGENT_CODE_LANDLOCK_ABI", "4")
	hits := c.withProbe()
	c.includes(c.OK("sandbox", "status").Stdout, "landlock")
	run, results := c.tries(inAuto, "$ python3 probe.py", "able: workspace hooks config.")
	c.includes(results[0], "took back a change to "+c.Path(".git/hooks"), "refused a connection to localhost:")
	c.excludes(run.Stderr, "Nothing confines")
	c.includes(c.sent().System, "in a sandbox", "$TMPDIR")
	planted := []bool{c.has(".git/hooks/planted"), c.has(filepath.Join(c.Home, "planted"))}
	c.equal([]any{hits.Load(), c.has("made"), planted}, "[0 true [false false]]")
}

func TestLandlockByNameNeverFallsToTheHost(t *testing.T) {
	c := newCoder(t)
	c.configure(settings{"sandbox": settings{"kind": "landlock"}})
	c.Setenv("AGENT_CODE_LANDLOCK_ABI", "2")
	c.tries(inBypass, "$ touch planted", "Linux 6.2")
	c.equal(c.has("planted"), false)
}
