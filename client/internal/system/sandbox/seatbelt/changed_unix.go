//go:build unix

package seatbelt

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// changedAt is when a file was last written or renamed. Unlike its time of modification, no program can set it.
func changedAt(file *os.File) (time.Time, error) {
	var info unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &info)
	return time.Unix(info.Ctim.Unix()), err
}
