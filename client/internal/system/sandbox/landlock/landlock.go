// Package landlock is the backend for Linux without user namespaces. Commands have the machine's mounts,
// process numbers and loopback, and three things keep them in:
//
//   - Landlock decides which files they open, make and remove.
//   - A seccomp filter refuses the system calls that lead round that, and all sockets but TCP and Unix streams.
//   - A supervisor in the agent gets the calls that depend on their target, such as connect and chmod.
//
// A command can change its memory and its open files while the supervisor looks. So the supervisor copies each
// argument once, judges the copy, and makes the call itself. It hands a call back to the kernel only if it has
// gone by the registers alone, or if Landlock then decides.
//
// Landlock only allows, so it can take no right away inside a folder that can be written.
package landlock

import "github.com/agent-code/agent-code/client/internal/system/sandbox/confine"

// Backend is a confine.Backend.
type Backend struct {
	// MaxABI, if not zero, has it use no more of Landlock than a kernel with that version has.
	MaxABI int
}

// Name implements confine.Backend.
func (Backend) Name() string { return "landlock" }

// Traits implements confine.Backend.
func (Backend) Traits() confine.Traits { return confine.Traits{} }
