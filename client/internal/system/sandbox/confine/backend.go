package confine

import (
	"context"
	"os"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
)

// Backend is one system's way to keep a process, with all that it starts, to a Plan.
type Backend interface {
	// Name is its value of the setting sandbox.kind.
	Name() string
	Traits() Traits
	// Check says why the backend cannot work here, and what to do. It is quicker than a launch, and proves less.
	Check(ctx context.Context, network sandbox.Network) error
	// Launch has start run the helper within the plan. If it succeeds, release is called once the helper
	// has ended. release may be nil.
	Launch(plan Plan, start Starter) (release func(), err error)
}

// Traits say what a Backend can do.
type Traits struct {
	// Namespaces says that commands have mounts and a loopback of their own. Without those they are given
	// another folder as their home, and have $TMPDIR but no /tmp.
	Namespaces bool
	// Subtracts says that it can take rights away inside a folder that can be written.
	Subtracts bool
	// OnlyProxy says that, unless the network is open, it is as sandbox.Enforced describes under that name.
	OnlyProxy bool
}

// Plan is what a sandbox is to be.
type Plan struct {
	// Entries are in the order of their paths, each folder before what is in it. What none covers can be read.
	Entries []Entry
	Network sandbox.Network
	// Gateway is set for a filtered network on the machine's own loopback.
	Gateway *gateway.Gateway
	// Approved is that of sandbox.Limits, for a backend with Traits.OnlyProxy.
	Approved bool
	// Blanks is a folder that holds EmptyFile and LockedFolder.
	Blanks string
	// declared is Limits.Filtered.
	declared bool
	// linger, if set, is how long the sandbox need wait for another command.
	linger time.Duration
}

// These are in Plan.Blanks.
const (
	EmptyFile    = "empty"
	LockedFolder = "locked"
)

// Starter starts a program on the caller's thread, which is to become the helper or to run it.
// command ends with the path of the agent's own program. files become the numbers 3 and up.
type Starter func(command []string, files ...*os.File) error
