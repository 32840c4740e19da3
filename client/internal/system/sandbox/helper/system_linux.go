package helper

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// shield keeps commands from the helper's files in /proc. One of them is the agent's program, on a
// mount that can be written. The files that the helper was started with do not pass to commands either.
func shield() error {
	const lastInherited = 9
	for number := 3; number <= lastInherited; number++ {
		syscall.CloseOnExec(number)
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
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
