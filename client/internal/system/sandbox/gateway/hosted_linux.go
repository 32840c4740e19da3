package gateway

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// Listeners lists those of the machine, at any address.
func Listeners() (all []Listener, err error) {
	socket, err := diagnosticSocket(nil)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	// These are places in a struct inet_diag_msg. Both architectures have the cookie's low half first.
	const port, source, cookie = 4, 8, 44
	add := func(message []byte) {
		address := netip.AddrFrom16([16]byte(message[source:])).Unmap()
		if message[0] == unix.AF_INET {
			address = netip.AddrFrom4([4]byte(message[source:]))
		}
		at := netip.AddrPortFrom(address, binary.BigEndian.Uint16(message[port:]))
		all = append(all, Listener{at, binary.LittleEndian.Uint64(message[cookie:])})
	}
	for _, family := range []byte{unix.AF_INET6, unix.AF_INET} {
		if err := listListeners(int(socket.Fd()), family, add); err != nil {
			return nil, err
		}
	}
	return all, nil
}
