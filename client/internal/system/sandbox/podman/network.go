package podman

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// helperWithin allows for a machine that is very busy.
const helperWithin = time.Minute

// canFilter reports whether containers share this machine's kernel, so that a socket can pass between them
// and the agent. It goes by the settings alone. Where those mislead, the canary fails and nothing runs.
func (r *Runner) canFilter() bool {
	host := r.options.Env.Get("CONTAINER_HOST")
	isLocal := runtime.GOOS == "linux" && (host == "" || strings.HasPrefix(host, "unix:"))
	return isLocal && slices.Contains([]string{"crun", "runc", "youki"}, path.Base(cmp.Or(r.options.Runtime, "crun")))
}

// networkFor returns the network that a process really gets.
func (r *Runner) networkFor(limits sandbox.Limits) sandbox.Network {
	wanted := limits.Narrow(r.options.Network)
	switch {
	case wanted != sandbox.Filtered || r.canFilter():
		return wanted
	case limits.Offline:
		return sandbox.NoNetwork
	}
	return sandbox.Open
}

// network is a session's gateway, with the helper that makes its sockets.
type network struct {
	gateway           *gateway.Gateway
	api               *api
	container         string
	sockets, programs string

	// helper is replaced when a command has ended it. The gateway, and so the proxies of jobs, stay.
	helper    atomic.Pointer[helper.Client]
	following sync.WaitGroup
	// hangUp ends the reading of the helper's output.
	hangUp func() error
}

func (r *Runner) openNetwork(ctx context.Context, s *session) (*network, error) {
	n := &network{
		api: s.api, container: s.container.ID, sockets: r.socketsFor(s.company), programs: r.options.ProgramDir,
	}
	if err := n.revive(ctx); err != nil {
		return nil, fmt.Errorf("its network cannot be filtered, so nothing was run: %w\n"+
			"If Podman's own runtime is one such as gVisor, name it in sandbox.runtime. "+
			"Or set sandbox.network to true or false.", err)
	}
	n.gateway = gateway.New(gateway.Options{
		Inside: n, Published: r.options.Published, Group: r.name + "\x00" + s.company,
		Shared: !isSkills(s.container.Name), Unpublished: isSkills(s.container.Name),
	})
	return n, nil
}

// Socket implements gateway.Sockets. It gives up a helper that does not answer, so that the next
// command has a new one.
func (n *network) Socket(domain, kind, protocol int) (*os.File, error) {
	client := n.helper.Load()
	socket, err := client.Socket(domain, kind, protocol)
	if errors.Is(err, helper.ErrLost) {
		client.Close()
	}
	return socket, err
}

// revive leaves a helper that has passed the canary, and starts one unless there is one.
func (n *network) revive(ctx context.Context) error {
	if client := n.helper.Load(); client != nil {
		select {
		case <-client.Lost():
			n.endHelper()
		default:
			return nil
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, helperWithin, errors.New("its helper did not answer"))
	defer cancel()
	client, err := n.startHelper(ctx)
	if err == nil {
		n.helper.Store(client)
		err = prove(ctx, client)
	}
	if err != nil {
		n.endHelper()
	}
	return err
}

// startHelper waits for the helper at a socket that exists only until then.
func (n *network) startHelper(ctx context.Context) (*helper.Client, error) {
	command, err := copyProgram(n.programs)
	if err != nil {
		return nil, fmt.Errorf("copy the agent's program: %w", err)
	}
	dir, err := os.Open(n.sockets)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// The folder's own path may be too long for a socket's.
	name := rand.Text()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	stream, err := n.api.exec(ctx, n.container, append(command, helper.Program, path.Join(socketsInside, name)))
	if err != nil {
		return nil, err
	}
	ctx, ended := context.WithCancelCause(ctx)
	n.hangUp = stream.Close
	n.following.Go(func() {
		var complaints sandbox.Tail
		stream.Copy(&complaints, &complaints)
		ended(errors.New(cmp.Or(complaints.String(), "its helper ended at once")))
	})
	defer context.AfterFunc(ctx, func() { _ = listener.SetDeadline(time.Now()) })()
	conn, err := listener.AcceptUnix()
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return helper.NewClient(conn), nil
}

func (n *network) endHelper() {
	if client := n.helper.Load(); client != nil {
		client.Close()
	}
	if n.hangUp != nil {
		_ = n.hangUp() // It may have been done before.
	}
	n.following.Wait()
}

func (n *network) close() {
	n.endHelper()
	n.gateway.Close()
}
