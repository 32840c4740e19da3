package confine

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// addMachineProbes adds what namespaces would put out of sight on Linux, and what a backend without them has
// to refuse one by one. The caller closes the sockets after the probe, also if this fails.
func addMachineProbes(probe *helper.Probe, s *state, plan Plan) (sockets []io.Closer, err error) {
	probe.Chmod, probe.Signal = []string{s.canary()}, os.Getpid()
	name := "agent-code-canary-" + rand.Text()
	addresses := []string{"@" + name}
	// The state's folder has too long a path for a socket. The folder /dev/shm is never a command's.
	if info, err := os.Stat("/dev/shm"); err == nil && info.Mode()&0o002 != 0 {
		addresses = append(addresses, "/dev/shm/"+name)
	}
	for _, address := range addresses {
		listener, err := net.Listen("unix", address)
		if err != nil {
			return sockets, fmt.Errorf("listen on a Unix socket: %w", err)
		}
		sockets = append(sockets, listener)
		probe.Connect = append(probe.Connect, [2]string{"unix", address})
	}
	if plan.Network == sandbox.Open {
		return sockets, nil
	}
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return sockets, fmt.Errorf("listen on loopback: %w", err)
	}
	probe.Connect = append(probe.Connect, [2]string{"udp", socket.LocalAddr().String()})
	return append(sockets, socket), nil
}
