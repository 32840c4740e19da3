//go:build linux

package e2e

import (
	"os"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestAnOpenNetworkIsReported(t *testing.T) {
	c := newConfined(t, settings{"network": true})
	c.OK("sandbox", "status").Want(t, 0, "with an open network", "confined asks about commands, because sandbox.network")
	c.includes(c.Run("doctor").Stdout, "with an open network", "config unset sandbox.network")
	c.Run("doctor", "--security").Want(t, 1, "sandbox.network is true")

	c.configure(settings{"sandbox": settings{"network": false}})
	status := rig.JSON[settings](c.Machine, "sandbox", "status")
	c.equal([]any{status["network"], status["network_enforced"], status["confined_asks"]}, "[false none <nil>]")
	c.includes(c.Run("doctor", "--security").Stdout, "bubblewrap, without network", "single files can be guarded")
}

func TestASandboxThatFailsItsCanaryIsReported(t *testing.T) {
	c := newConfined(t, settings{"kind": "bubblewrap"})
	// It passes the quick check, and then runs the helper with no boundary.
	c.Write("../bin/bwrap", "#!/bin/sh\ntest \"$1\" = --args || exit 0\nshift 2\nexec \"$@\"")
	c.Setenv("PATH", c.Path("../bin")+":"+os.Getenv("PATH"))
	c.Run("sandbox", "status").Want(t, 1, "does not keep commands from writing")
	c.Run("doctor").Want(t, 1, "does not keep commands from writing")
}

func TestTheSandboxIsProvedFromTheHomeFolderToo(t *testing.T) {
	c := newConfined(t, settings{})
	c.OK("--workspace", c.Home, "sandbox", "status").Want(t, 0, "bubblewrap, with a filtered network")
}
