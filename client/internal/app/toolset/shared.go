package toolset

import (
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/seatbelt"
)

// Shared is what the sets of one process have in common: their sandboxes, their watchdog, and what git has said.
// The zero value is ready, and it is safe for concurrent use.
type Shared struct {
	sandboxes  confine.Shared
	watchdog   proc.Watchdog
	identities git.Known
	program    seatbelt.Program
}
