package landlock

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// find returns a handle for the file that a path leads to for the caller. folder and flags are as for fstatat.
// The file may be any at all, so it is for the handle to be judged, and not the path.
func (c *call) find(folder int, path string, flags int) (int, error) {
	if number, rest, isOwn := ownFile(path); isOwn {
		folder, path = number, rest
		flags |= unix.AT_EMPTY_PATH
	}
	// The other links in /proc would lead to the agent's files, or among the mounts of a container.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	if strings.HasPrefix(path, "/") {
		return unix.Openat2(unix.AT_FDCWD, path, &how)
	}
	start, err := c.folder(folder)
	if err != nil || path == "" && flags&unix.AT_EMPTY_PATH != 0 {
		return start, err
	}
	defer unix.Close(start)
	return unix.Openat2(start, path, &how)
}

// ownFile takes apart a path that starts at one of the caller's open files.
func ownFile(path string) (number int, rest string, isOwn bool) {
	for _, prefix := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if inside, found := strings.CutPrefix(path, prefix); found {
			name, rest, _ := strings.Cut(inside, "/")
			number, err := strconv.Atoi(name)
			return number, rest, err == nil
		}
	}
	return 0, "", false
}

func (c *call) folder(number int) (int, error) {
	if number == unix.AT_FDCWD {
		return unix.Open(fmt.Sprintf("/proc/%d/cwd", c.Thread), unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	return c.file(number)
}

// pathOf returns a path that leads to an open file itself, even if that is a link, and whatever is renamed.
func pathOf(file int) string { return "/proc/self/fd/" + strconv.Itoa(file) }

// mayWrite reports whether an open file lies in a writable folder, or in none at all. The answer holds,
// since no command can move a file across that boundary.
func (s *supervisor) mayWrite(file int) bool {
	path, err := os.Readlink(pathOf(file))
	if err != nil {
		return false
	}
	kind, _, _ := strings.Cut(path, ":")
	return kind == "pipe" || kind == "socket" || kind == "/memfd" || around(path, s.writable) != ""
}
