//go:build linux && !amd64

package landlock

import "golang.org/x/sys/unix"

// Here C libraries link and unlink with the "at" forms, since there are no others.

func oldRules() []rule {
	return []rule{ask(unix.SYS_LINKAT, is(4, 0)), ask(unix.SYS_UNLINKAT, is(0, 1<<32+unix.AT_FDCWD), is(2, 0))}
}

func oldAskedOnlyByRule() []uint32 { return nil }

func oldHandlers() map[uint32]handler { return nil }
