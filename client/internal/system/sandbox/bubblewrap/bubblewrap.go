// Package bubblewrap is the backend for Linux with user namespaces. A sandbox has mounts, processes and
// a loopback of its own, so process numbers are not the machine's.
package bubblewrap

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// Backend is a confine.Backend.
type Backend struct {
	// Host finds bwrap, which must not be one in the workspace Root.
	Host *sandbox.Host
	Root string
}

// Name implements confine.Backend.
func (Backend) Name() string { return "bubblewrap" }

// Traits implements confine.Backend.
func (Backend) Traits() confine.Traits { return confine.Traits{Namespaces: true, Subtracts: true} }

// Launch implements confine.Backend. It does not pass --die-with-parent, which goes by the thread that
// starts it, nor --new-session: it gets a session with no terminal already, and is tracked by that.
func (b Backend) Launch(plan confine.Plan, start confine.Starter) (release func(), err error) {
	bwrap, err := b.program()
	if err != nil {
		return nil, err
	}
	mounts, err := mountsFor(plan)
	if err != nil {
		return nil, err
	}
	// By its path, the agent's program may be hidden, or have been replaced since it started.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	// In a file, the options stay out of what ps shows to commands.
	options, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	isolated(bwrap, func() { err = start([]string{bwrap, "--args", "4", "/proc/self/fd/3"}, self, options) })
	options.Close()
	if err == nil {
		// If this fails, bwrap has ended, and has said why.
		_, _ = writer.WriteString(strings.Join(slices.Concat(namespaces(plan.Network), mounts), "\x00") + "\x00")
	}
	return nil, err
}

// namespaces returns the options for an empty sandbox.
func namespaces(network sandbox.Network) []string {
	options := []string{"--unshare-all", "--cap-drop", "ALL"}
	if network == sandbox.Open {
		options = append(options, "--share-net")
	}
	return append(options, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
}

func (b Backend) program() (string, error) {
	bwrap, err := boundary.Program(b.Host.Env(), "bwrap", b.Root)
	if err != nil {
		return "", errors.New("bubblewrap is not installed; install it (sudo apt install bubblewrap, or sudo dnf install bubblewrap)")
	}
	return bwrap, nil
}
