//go:build unix

package podman

import "golang.org/x/sys/unix"

// changeTime returns when a file's content, name or attributes last changed. It does not follow a link.
func changeTime(path string) (int64, error) {
	var status unix.Stat_t
	err := unix.Lstat(path, &status)
	return status.Ctim.Nano(), err
}
