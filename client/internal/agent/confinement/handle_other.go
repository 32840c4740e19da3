//go:build !linux

package confinement

import "io/fs"

// handle is empty: a sandbox here keeps commands from renaming the folders above a hidden file.
type handle struct{}

func openHandle(string) (handle, fs.FileInfo) { return handle{}, nil }

func (handle) where(path string) string { return path }
func (handle) close()                   {}
