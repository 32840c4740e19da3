package landlock

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// attributeHandlers keep changes of a file's mode, owner, times and extended attributes to the writable folders.
// Landlock has no right for those.
func attributeHandlers() map[uint32]handler {
	const noFollow = unix.AT_SYMLINK_NOFOLLOW
	return map[uint32]handler{
		unix.SYS_FCHMOD:       changing(byFile, mode(1)),
		unix.SYS_FCHMODAT:     changing(byFolderAndPath(noFlags), mode(2)),
		unix.SYS_FCHMODAT2:    changing(byFolderAndPath(3), mode(2)),
		unix.SYS_FCHOWN:       changing(byFile, owner(1)),
		unix.SYS_FCHOWNAT:     changing(byFolderAndPath(4), owner(2)),
		unix.SYS_UTIMENSAT:    changing(orByFile(byFolderAndPath(3)), times(2, 1)),
		unix.SYS_SETXATTR:     changing(byPath(0), setAttribute),
		unix.SYS_LSETXATTR:    changing(byPath(noFollow), setAttribute),
		unix.SYS_FSETXATTR:    changing(byFile, setAttribute),
		unix.SYS_REMOVEXATTR:  changing(byPath(0), removeAttribute),
		unix.SYS_LREMOVEXATTR: changing(byPath(noFollow), removeAttribute),
		unix.SYS_FREMOVEXATTR: changing(byFile, removeAttribute),
	}
}

type (
	// target opens the file that a call is about.
	target func(*call) (file int, err error)
	// change does to the file at path what the call asks for.
	change func(c *call, path string) error
)

func changing(open target, apply change) handler {
	return func(s *supervisor, c *call) (int, error) {
		return 0, unprivileged(func() error {
			file, err := open(c)
			if err != nil {
				return err
			}
			defer unix.Close(file)
			if !s.mayWrite(file) {
				return unix.EPERM
			}
			return apply(c, pathOf(file))
		})
	}
}

func byFile(c *call) (int, error) { return c.file(c.int(0)) }

func byPath(flags int) target {
	return func(c *call) (int, error) {
		path, err := c.text(0)
		if err != nil {
			return -1, err
		}
		return c.find(unix.AT_FDCWD, path, flags)
	}
}

// noFlags stands for the argument of a call that has none.
const noFlags = -1

func byFolderAndPath(flagsArg int) target {
	return func(c *call) (int, error) {
		flags := 0
		if flagsArg != noFlags {
			flags = c.int(flagsArg)
		}
		if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
			return -1, unix.EINVAL
		}
		path, err := c.text(1)
		if err != nil {
			return -1, err
		}
		return c.find(c.int(0), path, flags)
	}
}

// orByFile is for the calls in which a null path means the open file itself.
func orByFile(withPath target) target {
	return func(c *call) (int, error) {
		if c.Args[1] == 0 {
			return byFile(c)
		}
		return withPath(c)
	}
}

func mode(arg int) change {
	return func(c *call, path string) error { return unix.Chmod(path, uint32(c.Args[arg])) }
}

func owner(arg int) change {
	return func(c *call, path string) error { return unix.Chown(path, c.int(arg), c.int(arg+1)) }
}

// times takes two pairs of seconds and a fraction, whose unit is so many nanoseconds.
func times(arg int, unit int64) change {
	return func(c *call, path string) error {
		if c.Args[arg] == 0 {
			return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, 0)
		}
		var both [2]unix.Timespec
		if err := c.decode(arg, &both); err != nil {
			return err
		}
		both[0].Nsec *= unit
		both[1].Nsec *= unit
		return unix.UtimesNanoAt(unix.AT_FDCWD, path, both[:], 0)
	}
}

// decode fills a value of a fixed size from what an argument points at.
func (c *call) decode(arg int, value any) error {
	data, err := c.bytes(arg, binary.Size(value))
	if err == nil {
		_, err = binary.Decode(data, binary.NativeEndian, value)
	}
	return err
}

func setAttribute(c *call, path string) error {
	const maxSize = 64 << 10
	if c.Args[3] > maxSize {
		return unix.E2BIG
	}
	name, err := c.text(1)
	if err != nil {
		return err
	}
	value, err := c.bytes(2, c.int(3))
	if err != nil {
		return err
	}
	return unix.Setxattr(path, name, value, c.int(4))
}

func removeAttribute(c *call, path string) error {
	name, err := c.text(1)
	if err != nil {
		return err
	}
	return unix.Removexattr(path, name)
}
