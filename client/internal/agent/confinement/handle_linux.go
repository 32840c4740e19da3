package confinement

import (
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// handle finds a file again after it, or a folder above it, was renamed. Its file is nil if none could be opened.
type handle struct{ file *os.File }

func openHandle(path string) (handle, fs.FileInfo) {
	file, err := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	if err != nil {
		return handle{}, nil
	}
	info, _ := file.Stat() // Then it is nil.
	return handle{file}, info
}

// where returns "" for a file that is gone, or that was never opened.
func (h handle) where(string) string {
	if h.file == nil {
		return ""
	}
	now, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(h.file.Fd()))) // Then it is "".
	if strings.HasSuffix(now, " (deleted)") {
		return ""
	}
	return now
}

func (h handle) close() {
	if h.file != nil {
		h.file.Close()
	}
}
