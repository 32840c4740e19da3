package landlock

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strconv"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// launcher is the first argument of the process that takes the restrictions on. The version of Landlock, the
// kind of network and the helper's arguments follow.
const launcher = "agent-code-landlock"

// The launcher's files. The number 3 is the agent's program.
const (
	rulesetFile = 4
	agentSocket = 5
)

// reaperScript runs the helper, and meanwhile reaps the orphans that come to it. So a daemon stays a descendant
// of the agent, which Yama asks of a process that is to be looked at, and is known to be the sandbox's.
const reaperScript = `trap : HUP INT TERM; /proc/self/fd/3 "$@"; exit`

// Any program that has this backend can so be its launcher, a test too. An init also keeps to one thread,
// which is all that the restrictions hold for, and all that exec leaves.
func init() { //nolint:gochecknoinits // See above.
	if len(os.Args) < 4 || os.Args[1] != launcher {
		return
	}
	if err := launch(os.Args[2], sandbox.Network(os.Args[3]), os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// launch returns nil only if there is no helper to run.
func launch(version string, network sandbox.Network, helperArgs []string) error {
	abi, err := strconv.Atoi(version)
	if err != nil {
		return err
	}
	if err := restrict(abi, network); err != nil {
		return err
	}
	if err := reachOwnPort(); err != nil {
		return fmt.Errorf("reach a port of its own: %w", err)
	}
	if len(helperArgs) == 0 {
		return nil
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopt orphans: %w", err)
	}
	args := append([]string{"sandbox", "-c", reaperScript, "sandbox"}, helperArgs...)
	return fmt.Errorf("run /bin/sh: %w", unix.Exec("/bin/sh", args, environ.Current().List()))
}

// restrict confines the calling thread, and sends the filter's notifications to the agent.
func restrict(abi int, network sandbox.Network) error {
	defer unix.Close(rulesetFile)
	defer unix.Close(agentSocket)
	// With this, not even root gets its capabilities back from exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if err := (capabilities{}).set(); err != nil {
		return fmt.Errorf("give up capabilities: %w", err)
	}
	if err := ll.LandlockRestrictSelf(rulesetFile, 0); err != nil {
		return fmt.Errorf("apply the rules for files: %w", err)
	}
	notifications, err := install(policy(abi, network))
	if err != nil {
		return fmt.Errorf("install the seccomp filter: %w", err)
	}
	defer unix.Close(notifications)
	pid := binary.NativeEndian.AppendUint32(nil, uint32(os.Getpid()))
	return unix.Sendmsg(agentSocket, pid, unix.UnixRights(notifications), nil, 0)
}

// reachOwnPort shows that the supervisor can act for a command, and find its servers.
func reachOwnPort() error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()
	conn, err := net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	return conn.Close()
}
