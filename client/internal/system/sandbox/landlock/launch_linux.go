package landlock

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// launchWithin allows for a machine that is very busy.
const launchWithin = time.Minute

// Launch implements confine.Backend. The restrictions are taken on by a launcher, and not by a thread of the
// agent's: commands may trace whatever shares their Landlock domain, and that thread has the agent's memory.
func (b Backend) Launch(plan confine.Plan, start confine.Starter) (release func(), err error) {
	abi, err := b.abi()
	if err != nil {
		return nil, err
	}
	// By its path, the agent's program may be hidden, or have been replaced since it started.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	rules, err := newRuleset(plan, abi, self)
	if err != nil {
		return nil, err
	}
	defer rules.Close()
	ours, theirs, err := helper.Pair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	command := []string{"/proc/self/exe", launcher, strconv.Itoa(abi), string(plan.Network)}
	err = start(command, self, rules, theirs)
	theirs.Close()
	if err != nil {
		return nil, err
	}
	notifications, reaper, err := receiveNotifications(ours)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", helper.ErrLost, err)
	}
	return supervise(notifications, reaper, plan).close, nil
}

// receiveNotifications returns the file that the filter's calls arrive on, and the launcher's process number.
func receiveNotifications(conn *net.UnixConn) (notifications *os.File, pid int, err error) {
	if err := conn.SetDeadline(time.Now().Add(launchWithin)); err != nil {
		return nil, 0, err
	}
	data, rights := make([]byte, 4), make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(data, rights)
	if err != nil {
		return nil, 0, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return nil, 0, unix.EBADMSG
	}
	numbers, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, 0, err
	}
	// Go's poller then waits for it, so that closing the file ends the wait.
	if err := unix.SetNonblock(numbers[0], true); err != nil {
		unix.Close(numbers[0])
		return nil, 0, err
	}
	return os.NewFile(uintptr(numbers[0]), "seccomp"), int(binary.NativeEndian.Uint32(data)), nil
}
