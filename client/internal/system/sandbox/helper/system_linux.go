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
