package landlock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errProceed has the kernel make the call, with whatever its memory and its files are by then.
var errProceed = errors.New("the kernel is to go on with the call")

// notification is a struct seccomp_notif, as in seccomp_unotify(2).
type notification struct {
	ID     uint64
	Thread uint32
	_      uint32
	Number uint32
	_      uint32
	_      uint64
	Args   [6]uint64
}

// call is a system call whose thread waits for an answer.
type call struct {
	notification
	notifications syscall.RawConn
}

func ioctl(file, request uintptr, argument unsafe.Pointer) (int, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, file, request, uintptr(argument))
	return int(result), asError(errno)
}

func (c *call) request(request uintptr, argument unsafe.Pointer) (result int, err error) {
	closed := c.notifications.Control(func(file uintptr) {
		err = unix.EINTR
		for errors.Is(err, unix.EINTR) {
			result, err = ioctl(file, request, argument)
		}
	})
	return result, errors.Join(closed, err)
}

// stillWaits fails if the thread has ended, after which its number may have led to a stranger.
func (c *call) stillWaits() error {
	_, err := c.request(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.ID))
	return err
}

func (c *call) answer(result int, err error) {
	response := struct {
		ID     uint64
		Result int64
		Errno  int32
		Flags  uint32
	}{ID: c.ID}
	errno, isErrno := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, errProceed):
		response.Flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case isErrno:
		response.Errno = -int32(errno)
	case err != nil:
		response.Errno = -int32(unix.EPERM)
	default:
		response.Result = int64(result)
	}
	_, _ = c.request(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // The thread may have been killed.
}

// give moves file to the caller, as open would with those flags, and returns its number there.
func (c *call) give(file, flags int) (int, error) {
	defer unix.Close(file)
	addition := struct {
		ID                             uint64
		Flags, File, Number, FileFlags uint32
	}{ID: c.ID, File: uint32(file), FileFlags: uint32(flags & unix.O_CLOEXEC)}
	return c.request(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&addition))
}

// int returns an argument that is a C int.
func (c *call) int(arg int) int { return int(int32(c.Args[arg])) }

// bytes copies what an argument points at.
func (c *call) bytes(arg, size int) ([]byte, error) { return c.read(uintptr(c.Args[arg]), size) }

func (c *call) read(address uintptr, size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	remote := unix.RemoteIovec{Base: address, Len: size}
	count, err := unix.ProcessVMReadv(int(c.Thread), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if err != nil {
		return nil, err
	}
	if count < size {
		return nil, unix.EFAULT
	}
	return data, c.stillWaits()
}

// text copies the C string that an argument points at, in pieces that cross no page's end.
func (c *call) text(arg int) (string, error) {
	const piece = 512
	var text []byte
	for len(text) < unix.PathMax {
		address := uintptr(c.Args[arg]) + uintptr(len(text))
		data, err := c.read(address, int(piece-address%piece))
		if err != nil {
			return "", err
		}
		data, _, ended := bytes.Cut(data, []byte{0})
		text = append(text, data...)
		if ended {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// file returns a copy of one of the caller's open files.
func (c *call) file(number int) (int, error) {
	process, err := unix.PidfdOpen(int(c.Thread), 0)
	if err != nil {
		// Before Linux 6.9, only a process's first thread can be opened.
		process, err = unix.PidfdOpen(statusField(int(c.Thread), "Tgid"), 0)
	}
	if err != nil {
		return -1, err
	}
	defer unix.Close(process)
	if err := c.stillWaits(); err != nil {
		return -1, err
	}
	return unix.PidfdGetfd(process, number, 0)
}

// statusField returns a number from /proc/PID/status, or 0.
func statusField(pid int, name string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(line)
	return number
}
