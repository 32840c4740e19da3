package podman

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// prove finds out that a container has no route out, and that its helper can pass sockets.
func prove(ctx context.Context, client *helper.Client) error {
	// Another agent's gateway would mirror a port of 127.0.0.1.
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		return fmt.Errorf("listen on loopback: %w", err)
	}
	defer listener.Close()
	probe := helper.Probe{Connect: [][2]string{{"tcp", listener.Addr().String()}}, Interfaces: true}
	found, err := client.Probe(ctx, probe)
	switch {
	case err != nil:
		return err
	case len(found.Connected) > 0:
		return errors.New("the container can reach this machine's ports")
	case !slices.Equal(found.Interfaces, []string{"lo"}):
		return fmt.Errorf("the container has the network interfaces %q, and not its loopback alone", found.Interfaces)
	}
	socket, err := client.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return socket.Close()
}
