package protocol_test

import (
	"strings"
	"testing"

	"github.com/agent-code/agent-code/shared/protocol"
)

func TestTheSandboxInAStatusLine(t *testing.T) {
	type status = protocol.Status
	for _, c := range []struct {
		status         status
		label, warning string
	}{
		{status{}, "", ""},
		{status{Sandbox: "podman"}, "podman", ""},
		{status{Sandbox: "none", SandboxNetwork: "open"}, "no sandbox", "Nothing confines"},
		{status{Sandbox: "bubblewrap", SandboxNetwork: "filtered"}, "bubblewrap · filtered", ""},
		{status{Sandbox: "bubblewrap", SandboxNetwork: "none"}, "bubblewrap · offline", ""},
		{status{Sandbox: "podman", SandboxNetwork: "open"}, "podman · open network", "every host"},
		{status{Sandbox: "landlock", SandboxNetwork: "filtered", SandboxAsks: "git"}, "landlock · asks", "git"},
		{status{Sandbox: "seatbelt", SandboxError: "macOS"}, "seatbelt cannot start", "macOS"},
	} {
		label, warning := c.status.SandboxLabel(), c.status.SandboxWarning()
		if label != c.label || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("got %q and %q, want %q and %q", label, warning, c.label, c.warning)
		}
	}
}
