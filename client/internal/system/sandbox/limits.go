package sandbox

import "fmt"

// Network is how much of the network a confined process has.
type Network string

// The kinds of network.
const (
	// NoNetwork leaves it the sandbox's own loopback.
	NoNetwork Network = "none"
	// Filtered adds the connections that Spec.Guard lets through.
	Filtered Network = "filtered"
	// Open is the machine's network.
	Open Network = "open"
)

// Access is what a process may do with the workspace.
type Access int

// The kinds of access.
const (
	WriteAccess Access = iota
	ReadAccess
	NoAccess
)

// Limits narrow a sandbox for one process. A runner keeps to them as far as its Enforced says.
// All paths are absolute, and lead through no link.
type Limits struct {
	// Hidden files and folders cannot be opened, and ReadOnly ones cannot be changed or removed.
	Hidden, ReadOnly []string
	// StandIns has, for a file, the read-only text to show in its place.
	StandIns map[string]string
	// Workspace also holds for the further folders that count as the workspace.
	Workspace Access
	// Filtered has the network filtered although the runner's is open.
	Filtered bool
	// Offline says that the process needs no network, and so gets none where Filtered cannot be kept to.
	Offline bool
	// Apart, if set, names a sandbox that shares no processes, loopback, temp folder or caches with others.
	Apart string
	// Private, if set, names a process whose variables no other may read.
	Private string
	// Approved says that the person has agreed to this very process. See Enforced.OnlyProxy.
	Approved bool
}

// Company names the processes that may share a sandbox and reach each other's servers. It is "" for commands.
func (l Limits) Company() string {
	if l.Apart == "" && l.Private == "" && !l.Filtered {
		return ""
	}
	return fmt.Sprintf("%q %q %t", l.Apart, l.Private, l.Filtered)
}

// Narrow returns the network of a process with these limits, in a runner that has the given one.
func (l Limits) Narrow(network Network) Network {
	if l.Filtered && network == Open {
		return Filtered
	}
	return network
}

// Enforced is what a runner really keeps to, besides confining writes and hiding the home folder.
type Enforced struct {
	// Network is Open where the runner was to filter it, and cannot.
	Network Network
	// CannotFilter says that it cannot keep to Limits.Filtered, unless the process is Offline.
	CannotFilter bool
	// GitHooks says that the hooks and the settings of the workspace's repository are read-only.
	GitHooks bool
	// Limits says that it keeps to the files of Limits.
	Limits bool
	// LocksStandIns says that it cannot show a stand-in, and keeps the real file from being opened instead.
	LocksStandIns bool
	// OnlyProxy says that a process reaches no port but its proxy's, not even one of its own servers.
	// Only with Limits.Approved may it listen, or have the system check certificates: both go round the proxy.
	OnlyProxy bool
	// Temp is the folder that processes have as /tmp. It is "" if they have only $TMPDIR.
	Temp string
}

// Server is a port at which something in the sandbox listens.
type Server struct {
	// Inside is its port on the sandbox's loopback, and Outside that on the machine's.
	Inside, Outside uint16
}

// ConfigStopped is the note for Spec.Stopped when git could not change the repository's settings.
const ConfigStopped = "the sandbox stopped a change to git's config, whatever the status says, so what that was to set up, " +
	"such as a hook or an upstream, is not in place; if that is needed, call again with outside_sandbox"
