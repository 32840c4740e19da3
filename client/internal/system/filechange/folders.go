package filechange

import (
	"os"
	"path/filepath"
)

// RemoveEmptyAbove removes the folders above a local path, as git does, until one refuses because it is not empty.
func RemoveEmptyAbove(root *os.Root, name string) {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if err := root.Remove(dir); err != nil {
			return
		}
	}
}
