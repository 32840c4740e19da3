package seatbelt

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// thisProcess returns the path of this process's program, and when it started.
func thisProcess() (path string, started time.Time, err error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	if err != nil {
		return "", time.Time{}, err
	}
	path, err = os.Executable()
	return path, time.Unix(info.Proc.P_starttime.Unix()), err
}
