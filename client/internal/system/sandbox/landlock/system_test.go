//go:build linux

package landlock_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/landlock"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

const python = "/usr/bin/python3"

// py returns a script that runs Python, with the C library as c.
func py(code string) string {
	const start = "import ctypes, fcntl, os; from socket import *; c = ctypes.CDLL(None, use_errno=True)"
	return python + " -S - <<'END'\n" + start + "\n" + code + "\nEND"
}

// job starts a script that goes on running, and returns it with its first line.
func (m *machine) job(runner sandbox.Runner, spec sandbox.Spec) (*sandbox.Process, string) {
	m.Helper()
	spec.Dir, spec.MergeStderr, spec.Stdin = m.Root, true, true
	p, err := runner.Start(m.Context(), spec)
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(p.Close)
	line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
	return p, strings.TrimSpace(line)
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	atEachABI(t, func(t *testing.T, abi int) {
		m := newMachine(t, abi)
		// As root, it gives up its capabilities, for which the kernel would else protect it by itself.
		const waits = "c.prctl(38, 1, 0, 0, 0); c.capset((ctypes.c_int * 2)(0x20080522, 0), (ctypes.c_int * 6)())\n" +
			"os.execlp('sh', 'sh', '-c', 'echo $$; exec sleep 99')"
		_, theirs := m.job(m.Host, sandbox.Spec{Script: "exec " + py(waits)})
		_, own := m.job(m.confined(), sandbox.Spec{Script: "exec " + py(waits)})
		for _, script := range []string{
			"kill -CONT PID", "kill -CONT -- -PID", "cat /proc/PID/environ >/dev/null", py("os.setpriority(0, PID, 19)"),
			py("import resource; resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))"),
			py(fmt.Sprintf("assert c.syscall(%d, PID, PID, 18) == 0", unix.SYS_TGKILL)),
		} {
			m.expect(strings.ReplaceAll(script, "PID", own), "")
			m.onlyOutside(strings.ReplaceAll(script, "PID", theirs))
		}
		m.onlyOutside(py("import signal; signal.pidfd_send_signal(os.pidfd_open(" + theirs + "), 18)"))
	})
}

func TestADaemonStaysItsOwn(t *testing.T) {
	m := newMachine(t, ubuntuABI)
	m.expect("setsid sh -c 'sleep 99 & echo $! >pid' >/dev/null 2>&1", "")
	m.expect("kill $(cat pid) && while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done", "")
}

func TestSideDoorsAreShut(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	m := newMachine(t, ubuntuABI)
	// With these arguments the kernel would give another error, or none.
	for call, want := range map[string]unix.Errno{
		fmt.Sprint(unix.SYS_IO_URING_SETUP, ", 0, 0"):                 unix.ENOSYS,
		fmt.Sprint(unix.SYS_KEYCTL, ", -1"):                           unix.ENOSYS,
		fmt.Sprint(unix.SYS_IOCTL, ", -1, ", unix.TIOCSTI):            unix.EPERM,
		fmt.Sprint(unix.SYS_IOCTL, ", -1, ", unix.FS_IOC_SETFLAGS):    unix.EOPNOTSUPP,
		fmt.Sprint(unix.SYS_UNSHARE, ", ", unix.CLONE_NEWUSER):        unix.EPERM,
		fmt.Sprint(unix.SYS_SECCOMP, ", 1, 8, 0"):                     unix.EBUSY,
		fmt.Sprint(unix.SYS_SETSOCKOPT, ", -1, 0, ", unix.IP_OPTIONS): unix.EPERM,
		fmt.Sprint(unix.SYS_SENDMSG, ", -1, 0, ", unix.MSG_FASTOPEN):  unix.EOPNOTSUPP,
	} {
		m.expect(py("c.syscall("+call+"); print(ctypes.get_errno())"), fmt.Sprintln(int(want)))
	}
}

func TestAnOldKernelIsRefused(t *testing.T) {
	newMachine(t, 3).expect("echo ran", "ran\n")
	err := landlock.Backend{MaxABI: 2}.Check(t.Context(), sandbox.Filtered)
	if err == nil || !strings.Contains(err.Error(), "Linux 6.2") {
		t.Errorf("got %v", err)
	}
}

// unconfined is a backend that only starts the helper.
type unconfined struct{ landlock.Backend }

func (unconfined) Check(context.Context, sandbox.Network) error { return nil }

func (unconfined) Launch(_ confine.Plan, start confine.Starter) (func(), error) {
	return nil, start([]string{"/proc/self/exe"})
}

// lenient is the backend with a plan of its own making.
type lenient struct {
	landlock.Backend
	loosen func(*confine.Plan)
}

func (l lenient) Launch(plan confine.Plan, start confine.Starter) (func(), error) {
	l.loosen(&plan)
	return l.Backend.Launch(plan, start)
}

func TestTheCanaryRefusesWhatDoesNotConfine(t *testing.T) {
	for want, backend := range map[string]confine.Backend{
		"from writing":    unconfined{},
		"such as 127.0.0": lenient{loosen: func(p *confine.Plan) { p.Network = sandbox.Open }},
		"such as /dev/shm": lenient{loosen: func(p *confine.Plan) {
			p.Entries = append([]confine.Entry{{Kind: confine.Writable, Path: "/dev/shm"}}, p.Entries...)
		}},
	} {
		m := newMachine(t, 0)
		m.Backend = backend
		_, err := m.confined().Start(t.Context(), sandbox.Spec{Script: "touch ran"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(m.Root + "/ran"); err == nil {
			t.Error("the command ran")
		}
	}
}
