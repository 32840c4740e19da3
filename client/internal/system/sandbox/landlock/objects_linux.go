package landlock

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// objects are the System V segments, semaphores and queues that a sandbox has made, as a database does.
// They have no path, and the person's programs have theirs under the same numbers.
type objects struct {
	mu   sync.Mutex
	made map[object]bool
}

type object struct {
	// control is the system call that removes one of its kind.
	control, id uintptr
}

func objectHandlers() map[uint32]handler {
	const segment, semaphores, queue = unix.SYS_SHMCTL, unix.SYS_SEMCTL, unix.SYS_MSGCTL
	return map[uint32]handler{
		unix.SYS_SHMGET: getObject(segment, 2), unix.SYS_SHMAT: useObject(segment), segment: useObject(segment),
		unix.SYS_SEMGET: getObject(semaphores, 2), unix.SYS_SEMOP: useObject(semaphores),
		unix.SYS_SEMTIMEDOP: useObject(semaphores), semaphores: useObject(semaphores),
		unix.SYS_MSGGET: getObject(queue, 1), unix.SYS_MSGSND: useObject(queue),
		unix.SYS_MSGRCV: useObject(queue), queue: useObject(queue),
	}
}

// getObject makes a new object, or finds one of the sandbox's own.
func getObject(control uintptr, flagsArg int) handler {
	return func(s *supervisor, c *call) (int, error) {
		get := func(flags int) (id uintptr, err error) {
			args := c.Args
			args[flagsArg] = uint64(flags)
			err = unprivileged(func() error {
				var errno unix.Errno
				id, _, errno = unix.Syscall(uintptr(c.Number), uintptr(args[0]), uintptr(args[1]), uintptr(args[2]))
				return asError(errno)
			})
			return id, err
		}
		o := &s.objects
		o.mu.Lock()
		defer o.mu.Unlock()
		flags := c.int(flagsArg)
		if flags&unix.IPC_CREAT != 0 || c.int(0) == unix.IPC_PRIVATE {
			id, err := get(flags | unix.IPC_EXCL)
			if err == nil {
				o.made[object{control, id}] = true
			}
			if flags&unix.IPC_EXCL != 0 || !errors.Is(err, unix.EEXIST) {
				return int(id), err
			}
		}
		id, err := get(flags &^ unix.IPC_CREAT)
		if err == nil && !o.made[object{control, id}] {
			err = unix.EACCES
		}
		return int(id), err
	}
}

func useObject(control uintptr) handler {
	return func(s *supervisor, c *call) (int, error) {
		s.objects.mu.Lock()
		defer s.objects.mu.Unlock()
		if !s.objects.made[object{control, uintptr(c.int(0))}] {
			return 0, unix.EACCES
		}
		return 0, errProceed
	}
}

// close removes those that are left, as the end of a namespace would.
func (o *objects) close() {
	for made := range o.made {
		// IPC_RMID is 0, so it does not matter which argument is the command.
		_, _, _ = unix.Syscall(made.control, made.id, unix.IPC_RMID, unix.IPC_RMID)
	}
}
