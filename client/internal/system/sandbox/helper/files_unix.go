//go:build linux || darwin

package helper

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"
	"syscall"
)

// maxFiles is how many files a message may carry: a socket and three streams.
const maxFiles = 4

// Pair returns the agent's end of a new connection, and the file to give the helper.
func Pair() (ours *net.UnixConn, theirs *os.File, err error) {
	// macOS cannot make a socket that is closed on exec in one step.
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(ends[1]), "socket")
	ours, err = connection(os.NewFile(uintptr(ends[0]), "socket"))
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// connection takes over a file that is a Unix socket.
func connection(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unix, is := conn.(*net.UnixConn)
	if !is {
		conn.Close()
		return nil, syscall.ENOTSOCK
	}
	return unix, nil
}

// sendFiles sends one byte with the files, which it leaves in blocking mode.
func sendFiles(conn *net.UnixConn, files ...*os.File) error {
	numbers := make([]int, len(files))
	for i, file := range files {
		numbers[i] = int(file.Fd())
	}
	var rights []byte
	if len(files) > 0 {
		rights = syscall.UnixRights(numbers...)
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	runtime.KeepAlive(files)
	return err
}

// receiveFiles reads one such byte.
func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(4*maxFiles))
	count, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || count == 0 {
		return nil, errors.Join(err, io.EOF)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	for _, message := range messages {
		numbers, _ := syscall.ParseUnixRights(&message) // Any other kind of message carries no file.
		for _, number := range numbers {
			files = append(files, os.NewFile(uintptr(number), "received"))
		}
	}
	return files, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// IDOf takes what os.Stat returned.
func IDOf(info fs.FileInfo) FileID {
	status := info.Sys().(*syscall.Stat_t)
	return FileID{uint64(status.Dev), status.Ino} //nolint:unconvert // It is narrower on macOS.
}
