package landlock

import (
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// openTerminal opens the other end of a pseudo-terminal that the caller has made, which is how openpty gets it.
func (*supervisor) openTerminal(c *call) (int, error) {
	master, err := c.file(c.int(0))
	if err != nil {
		return 0, err
	}
	defer unix.Close(master)
	var status unix.Stat_t
	if err := unix.Fstat(master, &status); err != nil || status.Rdev != unix.Mkdev(5, 2) {
		return 0, unix.ENOTTY
	}
	flags := c.int(2)&(unix.O_ACCMODE|unix.O_NONBLOCK) | unix.O_NOCTTY | unix.O_CLOEXEC
	terminal, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, uintptr(flags))
	if errno != 0 {
		return 0, errno
	}
	return c.give(int(terminal), c.int(2))
}

// maxSharedFiles bounds the files that a sandbox can make the agent hold.
const maxSharedFiles = 512

// sharedMemory stands in for /dev/shm, as far as shm_open and sem_open use it. Its files are in no folder.
// A call about any other path goes back to the kernel, where Landlock decides.
type sharedMemory struct {
	mu    sync.Mutex
	files map[string]int
}

// sharedName returns the name in /dev/shm that an argument has, or "".
func (c *call) sharedName(arg int) string {
	path, _ := c.text(arg) // The kernel will say what is wrong with it.
	name, isShared := strings.CutPrefix(path, "/dev/shm/")
	if !isShared || strings.Contains(name, "/") {
		return ""
	}
	return name
}

func openShared(pathArg int) handler {
	return func(s *supervisor, c *call) (int, error) {
		name, flags := c.sharedName(pathArg), c.int(pathArg+1)
		if name == "" {
			return 0, errProceed
		}
		file, err := s.shared.open(name, flags)
		if err != nil {
			return 0, err
		}
		return c.give(file, flags)
	}
}

func linkShared(fromArg, toArg int) handler {
	return func(s *supervisor, c *call) (int, error) {
		from := c.sharedName(fromArg)
		if from == "" {
			return 0, errProceed
		}
		return 0, s.shared.link(from, c.sharedName(toArg))
	}
}

func unlinkShared(pathArg int) handler {
	return func(s *supervisor, c *call) (int, error) {
		name := c.sharedName(pathArg)
		if name == "" {
			return 0, errProceed
		}
		return 0, s.shared.unlink(name)
	}
}

func (m *sharedMemory) open(name string, flags int) (file int, err error) {
	const onlyNew = unix.O_CREAT | unix.O_EXCL
	m.mu.Lock()
	defer m.mu.Unlock()
	file, exists := m.files[name]
	switch {
	case exists && flags&onlyNew == onlyNew:
		return -1, unix.EEXIST
	case exists:
	case flags&unix.O_CREAT == 0:
		return -1, unix.ENOENT
	case len(m.files) >= maxSharedFiles:
		return -1, unix.ENOSPC
	default:
		file, err = unix.MemfdCreate("shm", unix.MFD_CLOEXEC)
		if err != nil {
			return -1, err
		}
		m.files[name] = file
	}
	return unix.Open(pathOf(file), flags&(unix.O_ACCMODE|unix.O_TRUNC)|unix.O_CLOEXEC, 0)
}

func (m *sharedMemory) link(from, to string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	file, exists := m.files[from]
	_, taken := m.files[to]
	switch {
	case !exists:
		return unix.ENOENT
	case to == "":
		return unix.EXDEV
	case taken:
		return unix.EEXIST
	case len(m.files) >= maxSharedFiles:
		return unix.ENOSPC
	}
	second, err := unix.FcntlInt(uintptr(file), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		m.files[to] = second
	}
	return err
}

func (m *sharedMemory) unlink(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	file, exists := m.files[name]
	if !exists {
		return unix.ENOENT
	}
	delete(m.files, name)
	return unix.Close(file)
}

func (m *sharedMemory) close() {
	for _, file := range m.files {
		unix.Close(file)
	}
}
