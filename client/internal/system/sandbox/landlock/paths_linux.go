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
	own := fmt.Sprintf("/proc/%d/", c.Thread)
	for prefix, meant := range map[string]string{"/proc/self/": own, "/proc/thread-self/": own, "/dev/fd/": own + "fd/"} {
		if rest, found := strings.CutPrefix(path, prefix); found {
			path = meant + rest
		}
	}
	how := unix.O_PATH | unix.O_CLOEXEC
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how |= unix.O_NOFOLLOW
	}
	if strings.HasPrefix(path, "/") {
		return unix.Open(path, how, 0)
	}
	start, err := c.folder(folder)
	if err != nil || path == "" && flags&unix.AT_EMPTY_PATH != 0 {
		return start, err
	}
	defer unix.Close(start)
	return unix.Openat(start, path, how, 0)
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
