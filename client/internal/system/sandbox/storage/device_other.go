//go:build !unix

package storage

import "io/fs"

// deviceOf tells no devices apart. On Windows a disk that is away takes its drive letter with it.
func deviceOf(fs.FileInfo) uint64 { return 0 }
