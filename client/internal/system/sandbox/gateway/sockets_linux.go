package gateway

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// moveInto returns a Control for package net that swaps its new socket for one of the sandbox's.
func moveInto(in Sockets) func(network, address string, socket syscall.RawConn) error {
	if in == nil {
		return nil
	}
	return func(network, _ string, socket syscall.RawConn) error {
		domain := unix.AF_INET
		if network == "tcp6" {
			domain = unix.AF_INET6
		}
		theirs, err := in.Socket(domain, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		defer theirs.Close()
		controlErr := socket.Control(func(ours uintptr) {
			err = errors.Join(unix.Dup3(int(theirs.Fd()), int(ours), unix.O_CLOEXEC), unix.SetNonblock(int(ours), true),
				unix.SetsockoptInt(int(ours), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
			// By this, other gateways tell it from a server. The owner of a container's network is never refused.
			_ = unix.BindToDevice(int(ours), "lo")
		})
		return errors.Join(controlErr, err)
	}
}

// listening returns the TCP ports that can be reached on a network's loopback, each with an address
// for it. It asks as sock_diag(7) describes, since /proc/net/tcp takes milliseconds. kept holds its socket.
// A port that is bound to a device, as a gateway's are in a sandbox, has the zero address.
func listening(in Sockets, kept **os.File) (map[uint16]netip.Addr, error) {
	if *kept == nil {
		socket, err := diagnosticSocket(in)
		if err != nil {
			return nil, err
		}
		*kept = socket
	}
	ports := map[uint16]netip.Addr{}
	add := func(message []byte) {
		at, reachable := loopbackAddress(message)
		switch {
		case reachable && isBoundToDevice(message):
			ports[at.Port()] = netip.Addr{}
		case reachable:
			ports[at.Port()] = at.Addr()
		}
	}
	for _, family := range []byte{unix.AF_INET6, unix.AF_INET} {
		if err := listListeners(int((*kept).Fd()), family, add); err != nil {
			// A reply that is half read would be taken for the next.
			(*kept).Close()
			*kept = nil
			return nil, err
		}
	}
	return ports, nil
}

func diagnosticSocket(in Sockets) (*os.File, error) {
	if in != nil {
		return in.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_SOCK_DIAG)
	}
	number, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(number), "sock_diag"), nil
}

// diagRequest is a netlink header and a struct inet_diag_req_v2.
type diagRequest struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                [2]byte
	States           uint32
	_                [48]byte
}

// listListeners never waits: the kernel has its reply ready, and a helper may have given any other socket.
func listListeners(socket int, family byte, add func(message []byte)) error {
	const maxReplies = 1024
	request := diagRequest{Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << unix.BPF_TCP_LISTEN}
	request.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
	}
	packed, _ := binary.Append(nil, binary.NativeEndian, request) // Its size is fixed.
	if err := unix.Sendto(socket, packed, unix.MSG_DONTWAIT, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	buffer := make([]byte, 8<<10)
	for range maxReplies {
		size, _, err := unix.Recvfrom(socket, buffer, unix.MSG_DONTWAIT)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return err
		}
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return nil // That is the end, or the error of a kernel without this family.
			}
			add(message.Data)
		}
	}
	return errors.New("too many ports listen")
}

// isBoundToDevice reads a struct inet_diag_msg.
func isBoundToDevice(message []byte) bool {
	const device = 40
	return len(message) >= device+4 && binary.NativeEndian.Uint32(message[device:]) != 0
}

// loopbackAddress reads a struct inet_diag_msg.
func loopbackAddress(message []byte) (at netip.AddrPort, reachable bool) {
	const port, source = 4, 8
	if len(message) < source+16 {
		return at, false
	}
	address := netip.AddrFrom16([16]byte(message[source:])).Unmap()
	if message[0] == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(message[source:]))
	}
	loopback := netip.IPv6Loopback()
	if address.Is4() {
		loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.AddrPortFrom(loopback, binary.BigEndian.Uint16(message[port:])), address.IsUnspecified() || address == loopback
}
