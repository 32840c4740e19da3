package landlock

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// policy says which system calls are refused, and which go to the supervisor. All others are allowed.
func policy(abi int, network sandbox.Network) []rule {
	rules := slices.Concat(sideDoors(), socketRules(network), processRules(), deviceRules(), oldRules())
	if abi < abiScopes {
		rules = append(rules, signalRules()...)
	}
	// What no rule above has decided of a call that has a handler goes there.
	for _, call := range slices.Sorted(maps.Keys(handlers())) {
		if !slices.Contains(askedOnlyByRule(), call) {
			rules = append(rules, ask(call))
		}
	}
	return rules
}

// askedOnlyByRule are the calls with a handler that run unseen, unless a rule asks about them.
func askedOnlyByRule() []uint32 {
	return append(oldAskedOnlyByRule(), unix.SYS_OPENAT, unix.SYS_UNLINKAT, unix.SYS_LINKAT, unix.SYS_IOCTL,
		unix.SYS_FCNTL, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO,
		unix.SYS_RT_TGSIGQUEUEINFO)
}

// sideDoors are refused as an older kernel would where that can be, since programs know what to do then.
func sideDoors() (rules []rule) {
	for _, call := range []uint32{
		// The requests of io_uring pass no filter.
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
		// Keyrings and message queues are the person's, and have no path.
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		// These look into the kernel or other processes, or could stall the supervisor.
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_SYSLOG, unix.SYS_USERFAULTFD,
		// Older calls do the same, and are judged.
		unix.SYS_CLONE3, unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT, unix.SYS_FILE_SETATTR,
	} {
		rules = append(rules, refuse(call, unix.ENOSYS))
	}
	// These change a file that is open only for reading. x/sys lacks the names of the last two.
	const setVersion, setExtendedFlags = 0x40087602, 0x401c5820
	for _, request := range []uint32{
		unix.FS_IOC_SETFLAGS, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY, setVersion, setExtendedFlags,
	} {
		rules = append(rules, refuse(unix.SYS_IOCTL, unix.EOPNOTSUPP, is(1, request)))
	}
	return append(rules,
		// In namespaces of a command's own, paths and ports would not mean what the supervisor takes them for.
		refuse(unix.SYS_UNSHARE, unix.EPERM, has(0, unix.CLONE_NEWUSER)),
		refuse(unix.SYS_CLONE, unix.EPERM, has(0, unix.CLONE_NEWUSER)),
		refuse(unix.SYS_SETNS, unix.EPERM),
		// A later filter's supervisor would answer in place of this one's, once the agent has died.
		refuse(unix.SYS_SECCOMP, unix.EBUSY, has(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)),
	)
}

// socketRules leave only sockets that must connect or listen before they send. A datagram names its address in
// memory, where no filter sees it, and that goes for one from a Unix socket pair too.
func socketRules(network sandbox.Network) (rules []rule) {
	kind := func(value uint32) test { return test{1, 0xf, value} }
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		rules = append(rules,
			allow(call, is(0, unix.AF_UNIX), kind(unix.SOCK_STREAM)),
			allow(call, is(0, unix.AF_UNIX), kind(unix.SOCK_SEQPACKET)))
	}
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		if network == sandbox.Open {
			rules = append(rules, allow(unix.SYS_SOCKET, is(0, family)))
			continue
		}
		rules = append(rules,
			allow(unix.SYS_SOCKET, is(0, family), kind(unix.SOCK_STREAM), is(2, 0)),
			allow(unix.SYS_SOCKET, is(0, family), kind(unix.SOCK_STREAM), is(2, unix.IPPROTO_TCP)))
	}
	rules = append(rules,
		// Programs list the machine's addresses with this.
		allow(unix.SYS_SOCKET, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE)),
		refuse(unix.SYS_SOCKET, unix.EPROTONOSUPPORT),
		refuse(unix.SYS_SOCKETPAIR, unix.EPROTONOSUPPORT))
	if network == sandbox.Open {
		return rules
	}
	// These options send packets by way of another address or device than the one that was judged.
	for _, option := range [][2]uint32{
		{unix.SOL_IP, unix.IP_OPTIONS}, {unix.SOL_IPV6, unix.IPV6_RTHDR}, {unix.SOL_IPV6, unix.IPV6_2292RTHDR},
		{unix.SOL_IPV6, unix.IPV6_2292PKTOPTIONS},
		{unix.SOL_SOCKET, unix.SO_BINDTODEVICE}, {unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX},
	} {
		rules = append(rules, refuse(unix.SYS_SETSOCKOPT, unix.EPERM, is(1, option[0]), is(2, option[1])))
	}
	// TCP Fast Open connects without connect.
	return append(rules,
		refuse(unix.SYS_SENDTO, unix.EOPNOTSUPP, has(3, unix.MSG_FASTOPEN)),
		refuse(unix.SYS_SENDMSG, unix.EOPNOTSUPP, has(2, unix.MSG_FASTOPEN)),
		refuse(unix.SYS_SENDMMSG, unix.EOPNOTSUPP, has(3, unix.MSG_FASTOPEN)))
}

// processRules spare the supervisor the calls by which a process sets its own limits and priorities.
func processRules() (rules []rule) {
	for _, call := range callsOnAProcess() {
		rules = append(rules, allow(call, is(0, 0)))
	}
	return append(rules,
		allow(unix.SYS_SETPRIORITY, is(0, unix.PRIO_PROCESS), is(1, 0)),
		allow(unix.SYS_IOPRIO_SET, is(0, ioPriorityOfProcess), is(1, 0)))
}

// signalRules do what Landlock's scope does in later versions.
func signalRules() []rule {
	const setSocketOwner = 0x8901 // FIOSETOWN
	return []rule{
		// The first sends nothing. The second is ignored by default, and Go sends it to itself all the time.
		allow(unix.SYS_KILL, is(1, 0)), allow(unix.SYS_TGKILL, is(2, uint32(unix.SIGURG))),
		ask(unix.SYS_KILL), ask(unix.SYS_TKILL), ask(unix.SYS_TGKILL),
		ask(unix.SYS_RT_SIGQUEUEINFO), ask(unix.SYS_RT_TGSIGQUEUEINFO),
		refuse(unix.SYS_PIDFD_SEND_SIGNAL, unix.ENOSYS),
		// A file's owner gets signals from it. All but the first of these name the owner in memory.
		ask(unix.SYS_FCNTL, is(1, unix.F_SETOWN)),
		refuse(unix.SYS_FCNTL, unix.EPERM, is(1, unix.F_SETOWN_EX)),
		refuse(unix.SYS_IOCTL, unix.EPERM, is(1, setSocketOwner)),
		refuse(unix.SYS_IOCTL, unix.EPERM, is(1, unix.SIOCSPGRP)),
	}
}

// deviceRules keep commands from typing into a terminal, and have the supervisor give them their own.
func deviceRules() []rule {
	return append(sharedMemoryOpens(unix.SYS_OPENAT, 2),
		refuse(unix.SYS_IOCTL, unix.EPERM, is(1, unix.TIOCSTI)),
		refuse(unix.SYS_IOCTL, unix.EPERM, is(1, unix.TIOCLINUX)),
		ask(unix.SYS_IOCTL, is(1, unix.TIOCGPTPEER)))
}

// sharedMemoryOpens ask about the opens that have the flags of shm_open and sem_open, which few others have.
func sharedMemoryOpens(call uint32, flags int) []rule {
	return []rule{ask(call, has(flags, unix.O_RDWR|unix.O_EXCL)), ask(call, has(flags, unix.O_RDWR|unix.O_NOFOLLOW))}
}
