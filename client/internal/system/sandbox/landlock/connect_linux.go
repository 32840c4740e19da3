package landlock

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// maxAddress is the size of a struct sockaddr_storage.
const maxAddress = 128

// connect connects the caller's socket, if it may go there.
func (s *supervisor) connect(c *call) (int, error) {
	socket, err := c.file(c.int(0))
	if err != nil {
		return 0, err
	}
	defer unix.Close(socket)
	domain, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN)
	if err != nil {
		return 0, err
	}
	if size := c.int(2); size < 2 || size > maxAddress {
		return 0, unix.EINVAL
	}
	address, err := c.bytes(1, c.int(2))
	if err != nil {
		return 0, err
	}
	switch {
	case domain == unix.AF_UNIX:
		return 0, s.connectUnix(c, socket, address)
	case domain == unix.AF_NETLINK, s.network == sandbox.Open, familyOf(address) == unix.AF_UNSPEC:
		// The last of these disconnects.
		return 0, unprivileged(func() error { return s.connectTo(socket, address) })
	}
	to, err := parseAddress(domain, address)
	if err != nil {
		return 0, err
	}
	if err := s.judgeAddress(to); err != nil {
		return 0, err
	}
	// The person may have answered long after the program has given up.
	if err := c.stillWaits(); err != nil {
		return 0, err
	}
	return 0, s.connectTo(socket, address)
}

func familyOf(address []byte) int { return int(binary.NativeEndian.Uint16(address)) }

// connectTo waits if the socket is one that blocks.
func (s *supervisor) connectTo(socket int, address []byte) error {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(s.life, func() {
		defer close(interrupted)
		_ = unix.Shutdown(socket, unix.SHUT_RDWR) // It fails if there is nothing to interrupt.
	})
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket),
		uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	if !stop() {
		<-interrupted
	}
	return asError(errno)
}

// parseAddress reads a struct sockaddr_in or sockaddr_in6. In place of an unspecified address it writes
// loopback there, since the kernel would choose by what the socket is bound to.
func parseAddress(domain int, address []byte) (netip.AddrPort, error) {
	var host []byte
	switch {
	case familyOf(address) != domain:
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	case domain == unix.AF_INET && len(address) >= unix.SizeofSockaddrInet4:
		host = address[4:8]
	case domain == unix.AF_INET6 && len(address) >= 24:
		host = address[8:24]
	default:
		return netip.AddrPort{}, unix.EINVAL
	}
	ip, _ := netip.AddrFromSlice(host) // It has one of the two sizes.
	switch ip.Unmap() {
	case netip.IPv4Unspecified():
		copy(host[len(host)-4:], loopback4().AsSlice())
	case netip.IPv6Unspecified():
		copy(host, netip.IPv6Loopback().AsSlice())
	}
	ip, _ = netip.AddrFromSlice(host)
	return netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(address[2:])), nil
}

func loopback4() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

// judgeAddress returns nil if a TCP connection may go there. It may wait for the person.
func (s *supervisor) judgeAddress(to netip.AddrPort) error {
	if s.gateway != nil && to.Addr() == loopback4() && slices.Contains(s.gateway.ProxyPorts(), to.Port()) {
		return nil
	}
	refusal := unix.ENETUNREACH
	if to.Addr().IsLoopback() {
		refusal = unix.ECONNREFUSED
		own, foreign, err := s.listenersAt(to)
		switch {
		case err != nil:
			return err
		case own && !foreign:
			return nil
		case !foreign:
			// Nobody is asked about a port at which a program waits for its server to come up.
			return refusal
		}
	}
	if s.gateway == nil {
		return refusal
	}
	guard := s.gateway.Guard()
	if guard == nil {
		return refusal
	}
	hostport := to.String()
	if egress.IsLoopback(to.Addr().String()) {
		hostport = fmt.Sprint("localhost:", to.Port())
	}
	if err := guard.Permit(s.life, hostport); err != nil {
		guard.Report(hostport, err)
		return unix.ECONNREFUSED
	}
	return nil
}

// connectUnix reaches a socket in a writable folder, or an abstract one of the sandbox's own.
func (s *supervisor) connectUnix(c *call, socket int, address []byte) error {
	name := address[2:]
	if familyOf(address) != unix.AF_UNIX || len(name) == 0 {
		return unix.EINVAL
	}
	if name[0] == 0 {
		if !s.servers.hasName(socket, string(name)) {
			return unix.ECONNREFUSED
		}
		return s.connectTo(socket, address)
	}
	path, _, _ := bytes.Cut(name, []byte{0})
	return unprivileged(func() error {
		file, err := c.find(unix.AT_FDCWD, string(path), 0)
		if err != nil {
			return err
		}
		defer unix.Close(file)
		if !s.mayWrite(file) {
			return unix.EACCES
		}
		return s.connectTo(socket, slices.Concat(address[:2], []byte(pathOf(file))))
	})
}
