package landlock

import "golang.org/x/sys/unix"

// Here the calls that later architectures have only in their "at" forms still exist, and C libraries use them.

func oldRules() []rule { return sharedMemoryOpens(unix.SYS_OPEN, 1) }

func oldAskedOnlyByRule() []uint32 { return []uint32{unix.SYS_OPEN} }

func oldHandlers() map[uint32]handler {
	return map[uint32]handler{
		unix.SYS_CHMOD:     changing(byPath(0), mode(1)),
		unix.SYS_CHOWN:     changing(byPath(0), owner(1)),
		unix.SYS_LCHOWN:    changing(byPath(unix.AT_SYMLINK_NOFOLLOW), owner(1)),
		unix.SYS_UTIME:     changing(byPath(0), timesInSeconds),
		unix.SYS_UTIMES:    changing(byPath(0), times(1, 1000)),
		unix.SYS_FUTIMESAT: changing(orByFile(byFolderAndPath(noFlags)), times(2, 1000)),
		unix.SYS_OPEN:      openShared(0),
		unix.SYS_LINK:      linkShared(0, 1),
		unix.SYS_UNLINK:    unlinkShared(0),
	}
}

func timesInSeconds(c *call, path string) error {
	if c.Args[1] == 0 {
		return unix.Utime(path, nil)
	}
	var both unix.Utimbuf
	if err := c.decode(1, &both); err != nil {
		return err
	}
	return unix.Utime(path, &both)
}
