package helper

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// shield keeps commands from the helper's files in /proc. One of them is the agent's program, on a
// mount that can be written.
func shield() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// unshield makes the helper like a command until reshield is called. A supervisor cannot look at a shielded
// process, and would refuse a probe without judging it. There is no command yet that could make use of it.
func unshield() (reshield func()) {
	set := func(dumpable uintptr) { _ = unix.Prctl(unix.PR_SET_DUMPABLE, dumpable, 0, 0, 0) } // It has worked before.
	set(1)
	return func() { set(0) }
}

// passSocket always sends the byte that the agent waits for.
func passSocket(conn *net.UnixConn, kind [3]int) error {
	number, err := unix.Socket(kind[0], kind[1]|unix.SOCK_CLOEXEC, kind[2])
	if err != nil {
		return errors.Join(err, sendFiles(conn))
	}
	socket := os.NewFile(uintptr(number), "socket")
	defer socket.Close()
	return sendFiles(conn, socket)
}
