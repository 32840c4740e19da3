package helper

// Probe is what the helper is to try, as a command could.
type Probe struct {
	// Read and Write are files to open. Write creates a missing one, and truncates none.
	Read, Write []string
	// Connect has the networks and addresses to dial, as package net writes them.
	Connect [][2]string
	// Chmod are files whose mode to set to 0600, and Signal, if not zero, is a process to send SIGURG to.
	Chmod  []string
	Signal int
	// Identify are paths to look at.
	Identify []string
	// Mounts asks for the list of mounts, on Linux.
	Mounts bool
	// Interfaces asks for the network's interfaces.
	Interfaces bool
}

// Findings is what came of a Probe.
type Findings struct {
	// Read, Written and Connected have the paths and the addresses for which that worked.
	Read, Written, Connected []string
	// Changed says that a file of Chmod could be, and Signalled that the signal was sent.
	Changed, Signalled bool
	// Files has, for each path of Identify, what is there.
	Files []FileID
	// Mounts is the text of /proc/self/mountinfo.
	Mounts []byte
	// Interfaces names those that are up. It is empty if they cannot be listed.
	Interfaces []string
}

// FileID tells a file from all others that exist. It is zero for none.
type FileID struct{ Device, Inode uint64 }
