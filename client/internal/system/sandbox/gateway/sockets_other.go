//go:build !linux

package gateway

import (
	"errors"
	"net/netip"
	"os"
	"syscall"
)

// Only on Linux has a sandbox a network of its own.

func moveInto(Sockets) func(network, address string, socket syscall.RawConn) error { return nil }

func listening(Sockets, **os.File) (map[uint16]netip.Addr, error) { return nil, errors.ErrUnsupported }
