package landlock

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// capabilities are those of one thread.
type capabilities [2]unix.CapUserData

func (c capabilities) set() error {
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &c[0])
}

// unprivileged calls act with no capabilities, so that an agent that is root lends none to a command.
func unprivileged(act func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var held capabilities
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]); err != nil {
		return err
	}
	lowered := held
	lowered[0].Effective, lowered[1].Effective = 0, 0
	if lowered == held {
		return act()
	}
	if err := lowered.set(); err != nil {
		return err
	}
	defer held.set() //nolint:errcheck // A thread may always raise what it is permitted.
	return act()
}
