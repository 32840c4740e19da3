package landlock

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// ioPriorityOfProcess is IOPRIO_WHO_PROCESS.
const ioPriorityOfProcess = 1

// callsOnAProcess change the one that their first argument names, or with 0 the caller.
func callsOnAProcess() []uint32 {
	return []uint32{
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM,
		unix.SYS_SCHED_SETATTR,
	}
}

// processHandlers keep signals, limits and priorities to the sandbox's own processes.
func processHandlers() map[uint32]handler {
	all := map[uint32]handler{
		unix.SYS_KILL: onProcessOrGroup(0), unix.SYS_FCNTL: onProcessOrGroup(2),
		unix.SYS_TKILL: onProcess, unix.SYS_TGKILL: onProcess,
		unix.SYS_RT_SIGQUEUEINFO: onProcess, unix.SYS_RT_TGSIGQUEUEINFO: onProcess,
		unix.SYS_SETPRIORITY: onPriority(unix.PRIO_PROCESS), unix.SYS_IOPRIO_SET: onPriority(ioPriorityOfProcess),
	}
	for _, call := range callsOnAProcess() {
		all[call] = onProcess
	}
	return all
}

func onProcess(s *supervisor, c *call) (int, error) { return 0, s.judgeProcess(c.int(0)) }

// onProcessOrGroup is for an argument that is negative for a group, and 0 for the caller's group or for none.
func onProcessOrGroup(arg int) handler {
	return func(s *supervisor, c *call) (int, error) {
		switch pid := c.int(arg); {
		case pid > 0:
			return 0, s.judgeProcess(pid)
		case pid == 0:
			return 0, errProceed
		case pid == -1:
			return 0, unix.EPERM
		default:
			return 0, s.judgeGroup(-pid)
		}
	}
}

// onPriority refuses all but a single process, since the other choices include all of the person's.
func onPriority(ofProcess int) handler {
	return func(s *supervisor, c *call) (int, error) {
		if c.int(0) != ofProcess {
			return 0, unix.EPERM
		}
		return 0, s.judgeProcess(c.int(1))
	}
}

// judgeProcess returns errProceed for a process or a thread that descends from the reaper.
func (s *supervisor) judgeProcess(pid int) error {
	// An ancestor that ends meanwhile breaks the line, and leaves its children to the reaper.
	const tries = 3
	for range tries {
		ancestor := statusField(pid, "PPid")
		for ancestor > 1 && ancestor != s.reaper {
			ancestor = statusField(ancestor, "PPid")
		}
		if ancestor == s.reaper {
			return errProceed
		}
	}
	if statusField(pid, "Pid") == 0 {
		return unix.ESRCH
	}
	return unix.EPERM
}

// judgeGroup goes by any one member. A group lies in one session, and the sandbox shares none with outsiders.
func (s *supervisor) judgeGroup(group int) error {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if its, err := unix.Getpgid(pid); err != nil || its != group {
			continue
		}
		if err := s.judgeProcess(pid); !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return unix.ESRCH
}
