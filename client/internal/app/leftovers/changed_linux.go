package leftovers

import (
	"io/fs"
	"syscall"
	"time"
)

// changed is when a file was last written or made. Its modification time may be one that tar or cp gave it.
func changed(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return info.ModTime()
}
