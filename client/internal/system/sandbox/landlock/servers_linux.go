package landlock

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
)

// servers are the sockets that a sandbox has listened on. It is a gateway.Servers.
type servers struct {
	mu sync.Mutex
	// ports has the cookies of the TCP sockets, which no later socket gets.
	ports map[uint64]bool
	// names has the inodes of the abstract Unix sockets.
	names map[abstractName]uint64
}

// abstractName has the type of socket too, since each type has names of its own.
type abstractName struct {
	kind int
	name string
}

// listen makes the caller's socket listen, and remembers whose it is.
func (s *supervisor) listen(c *call) (int, error) {
	socket, err := c.file(c.int(0))
	if err != nil {
		return 0, err
	}
	defer unix.Close(socket)
	address, err := socketAddress(socket)
	if err != nil {
		return 0, err
	}
	if familyOf(address) == unix.AF_UNIX {
		return 0, s.servers.listenUnix(socket, string(address[2:]), c.int(1))
	}
	if s.network == sandbox.Open {
		return 0, unix.Listen(socket, c.int(1))
	}
	return 0, s.servers.listenTCP(socket, c.int(1))
}

// socketAddress is getsockname. That of x/sys cuts an abstract name short at a NUL, and so takes it for another.
func socketAddress(socket int) ([]byte, error) {
	address, size := make([]byte, maxAddress), uint32(maxAddress)
	_, _, errno := unix.Syscall(unix.SYS_GETSOCKNAME, uintptr(socket),
		uintptr(unsafe.Pointer(&address[0])), uintptr(unsafe.Pointer(&size)))
	return address[:size], asError(errno)
}

// listenTCP ties the socket to the loopback device. Then no other machine reaches it, whatever its address,
// and one for all addresses still serves both 127.0.0.1 and ::1.
func (s *servers) listenTCP(socket, backlog int) error {
	const loopbackDevice = 1
	device, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX)
	if err == nil && device != loopbackDevice {
		err = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, loopbackDevice)
	}
	if err != nil {
		return err
	}
	cookie, err := unix.GetsockoptUint64(socket, unix.SOL_SOCKET, unix.SO_COOKIE)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := unix.Listen(socket, backlog); err != nil {
		return err
	}
	s.ports[cookie] = true
	return nil
}

func (s *servers) listenUnix(socket int, name string, backlog int) error {
	if !strings.HasPrefix(name, "\x00") {
		return unix.Listen(socket, backlog)
	}
	key, err := nameFor(socket, name)
	if err != nil {
		return err
	}
	var status unix.Stat_t
	if err := unix.Fstat(socket, &status); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names[key] = status.Ino
	return unix.Listen(socket, backlog)
}

func nameFor(socket int, name string) (abstractName, error) {
	kind, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE)
	return abstractName{kind, name}, err
}

// hasName reports whether socket would reach one of the sandbox's own under an abstract name.
func (s *servers) hasName(socket int, name string) bool {
	key, err := nameFor(socket, name)
	s.mu.Lock()
	inode, known := s.names[key]
	s.mu.Unlock()
	if err != nil || !known {
		return false
	}
	// Once that socket is closed, anyone may have taken the name.
	table, _ := os.ReadFile("/proc/net/unix")
	return strings.Contains(string(table), fmt.Sprintf(" %d %s\n", inode, strings.ReplaceAll(name, "\x00", "@")))
}

// Has implements gateway.Servers.
func (s *servers) Has(listener gateway.Listener) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ports[listener.Cookie]
}

// Ports implements gateway.Servers. It forgets the sockets that are closed.
func (s *servers) Ports() (ports []uint16) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ports) == 0 {
		return nil
	}
	listeners, err := gateway.Listeners()
	if err != nil {
		return nil
	}
	open, foreign := map[uint64]bool{}, map[uint16]bool{}
	own := map[uint16]bool{}
	for _, l := range listeners {
		open[l.Cookie] = true
		if !takes(l, loopback4()) && !takes(l, netip.IPv6Loopback()) {
			continue
		}
		own[l.At.Port()] = true
		foreign[l.At.Port()] = foreign[l.At.Port()] || !s.ports[l.Cookie]
	}
	maps.DeleteFunc(s.ports, func(cookie uint64, _ bool) bool { return !open[cookie] })
	// Else a command could have one of the person's servers reached unasked, by taking its port at another address.
	maps.DeleteFunc(own, func(port uint16, _ bool) bool { return foreign[port] })
	return slices.Sorted(maps.Keys(own))
}

// takes reports whether a listener may get the connections to an address at its port.
func takes(l gateway.Listener, to netip.Addr) bool {
	at := l.At.Addr()
	return at == to || at == netip.IPv6Unspecified() || at == netip.IPv4Unspecified() && to.Is4()
}

// listenersAt says whose listeners may get a connection to an address of loopback.
func (s *supervisor) listenersAt(to netip.AddrPort) (own, foreign bool, err error) {
	listeners, err := gateway.Listeners()
	for _, l := range listeners {
		switch {
		case l.At.Port() != to.Port() || !takes(l, to.Addr()):
		case s.servers.Has(l), s.gateway != nil && s.gateway.InGroup(l):
			own = true
		default:
			foreign = true
		}
	}
	return own, foreign, err
}
