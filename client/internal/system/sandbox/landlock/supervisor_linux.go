package landlock

import (
	"context"
	"errors"
	"maps"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
)

const (
	// maxCalls bounds the threads and the files that a sandbox can make the agent hold.
	maxCalls = 256
	// closeWithin is how long close waits for a call that nothing can interrupt, such as one on a dead mount.
	closeWithin = 2 * time.Second
)

// supervisor answers the system calls that one sandbox's filter asks about.
type supervisor struct {
	notifications *os.File
	handlers      map[uint32]handler
	// reaper is the process from which all of the sandbox's descend.
	reaper   int
	writable []string
	network  sandbox.Network
	// gateway is nil unless the network is filtered.
	gateway *gateway.Gateway

	servers servers
	shared  sharedMemory
	objects objects

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

// handler answers a call. Its error should be an errno, or errProceed.
type handler func(*supervisor, *call) (result int, err error)

func handlers() map[uint32]handler {
	all := map[uint32]handler{
		unix.SYS_CONNECT:  (*supervisor).connect,
		unix.SYS_LISTEN:   (*supervisor).listen,
		unix.SYS_IOCTL:    (*supervisor).openTerminal,
		unix.SYS_OPENAT:   openShared(1),
		unix.SYS_LINKAT:   linkShared(1, 3),
		unix.SYS_UNLINKAT: unlinkShared(1),
	}
	for _, more := range []map[uint32]handler{attributeHandlers(), processHandlers(), objectHandlers(), oldHandlers()} {
		maps.Copy(all, more)
	}
	return all
}

// supervise takes over notifications.
func supervise(notifications *os.File, reaper int, plan confine.Plan) *supervisor {
	s := &supervisor{
		notifications: notifications, handlers: handlers(), reaper: reaper,
		writable: writablePaths(plan), network: plan.Network, gateway: plan.Gateway,
		servers: servers{ports: map[uint64]bool{}, names: map[abstractName]uint64{}},
		shared:  sharedMemory{files: map[string]int{}}, objects: objects{made: map[object]bool{}},
	}
	s.life, s.end = context.WithCancel(context.Background())
	if s.gateway != nil {
		s.gateway.Host(&s.servers)
	}
	s.running.Go(s.serve)
	return s
}

// serve answers each call in a goroutine of its own, since one may wait for the person.
func (s *supervisor) serve() {
	turns := make(chan struct{}, maxCalls)
	for {
		c, err := s.receive()
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EINTR) {
			continue // Its thread was interrupted or killed meanwhile.
		} else if err != nil {
			// Calls then fail, and do not wait for ever.
			s.notifications.Close()
			return
		}
		select {
		case turns <- struct{}{}:
		case <-s.life.Done():
			return
		}
		s.running.Go(func() {
			c.answer(s.handlers[c.Number](s, c))
			<-turns
		})
	}
}

// receive waits for a call. It fails once the file is closed, or no process has the filter.
func (s *supervisor) receive() (*call, error) {
	raw, err := s.notifications.SyscallConn()
	if err != nil {
		return nil, err
	}
	c := &call{notifications: raw}
	var failure error
	err = raw.Read(func(file uintptr) (done bool) {
		// The request blocks, whatever the file's mode.
		state := []unix.PollFd{{Fd: int32(file), Events: unix.POLLIN}}
		_, failure = unix.Poll(state, 0)
		switch {
		case failure != nil:
		case state[0].Revents&unix.POLLIN != 0:
			_, failure = ioctl(file, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification))
		case state[0].Revents&unix.POLLHUP != 0:
			failure = os.ErrClosed
		case state[0].Revents&unix.POLLERR != 0:
			failure = unix.EINTR // A signal has cut the look short.
		default:
			return false
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	return c, failure
}

// close is called when the sandbox's processes are gone.
func (s *supervisor) close() {
	s.end()
	s.notifications.Close()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		s.running.Wait()
		s.shared.close()
		s.objects.close()
	}()
	select {
	case <-ended:
	case <-time.After(closeWithin):
	}
}
