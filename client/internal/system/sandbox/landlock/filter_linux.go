package landlock

import (
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// rule gives a system call an action if all of its tests hold. The first rule that fits decides.
type rule struct {
	call   uint32
	action uint32
	tests  []test
}

// test holds if an argument, under the mask, has the value. It sees the low 32 bits, as the kernel does of an int.
type test struct {
	arg         int
	mask, value uint32
}

func is(arg int, value uint32) test { return test{arg, math.MaxUint32, value} }
func has(arg int, bits uint32) test { return test{arg, bits, bits} }

func allow(call uint32, tests ...test) rule { return rule{call, unix.SECCOMP_RET_ALLOW, tests} }
func ask(call uint32, tests ...test) rule   { return rule{call, unix.SECCOMP_RET_USER_NOTIF, tests} }

func refuse(call uint32, errno unix.Errno, tests ...test) rule {
	return rule{call, unix.SECCOMP_RET_ERRNO | uint32(errno), tests}
}

// These are places in a struct seccomp_data.
const (
	callAt         = 0
	architectureAt = 4
	argumentsAt    = 16
)

// newestCall is the last that the policy was written for. A later one could be a new way to do what it refuses.
// The calls of x32 have higher numbers too.
const newestCall = unix.SYS_RSEQ_SLICE_YIELD

// compile ends a process that uses the calls of another architecture, whose numbers mean other things.
func compile(rules []rule) []bpf.Instruction {
	architecture := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		architecture = unix.AUDIT_ARCH_AARCH64
	}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		bpf.LoadAbsolute{Off: callAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: newestCall, SkipFalse: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	for _, r := range rules {
		// rest is how far the next rule is, if so many tests of three instructions are still to come.
		rest := func(tests int) uint8 { return uint8(3*tests + 1) }
		program = append(program,
			bpf.LoadAbsolute{Off: callAt, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: rest(len(r.tests))})
		for i, t := range r.tests {
			program = append(program,
				bpf.LoadAbsolute{Off: uint32(argumentsAt + 8*t.arg), Size: 4},
				bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: t.mask},
				bpf.JumpIf{Cond: bpf.JumpEqual, Val: t.value, SkipFalse: rest(len(r.tests) - i - 1)})
		}
		program = append(program, bpf.RetConstant{Val: r.action})
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// install filters the calling thread, and returns the file on which the calls that are asked about arrive.
func install(rules []rule) (notifications int, err error) {
	assembled, err := bpf.Assemble(compile(rules))
	if err != nil {
		return -1, err
	}
	code := make([]unix.SockFilter, len(assembled))
	for i, instruction := range assembled {
		code[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// A signal must not restart a call that the supervisor has begun to make.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	file, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	return int(file), asError(errno)
}

func asError(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
