package confine

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// pin opens the entries' files. Each in a writable folder is reached from the folder above it, which is
// an entry too, so that a running command cannot put a link on the way.
func pin(entries []Entry) (*pins, error) {
	p := &pins{ids: map[string]helper.FileID{}}
	opened := map[string]int{}
	for _, e := range entries {
		path := e.shows()
		if path == "" {
			continue
		}
		from, name := unix.AT_FDCWD, path
		if parent, found := opened[filepath.Dir(path)]; found {
			from, name = parent, filepath.Base(path)
		}
		number, err := unix.Openat(from, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return p, fmt.Errorf("%w (%s: %w)", errChanged, path, err)
		}
		file := os.NewFile(uintptr(number), path)
		p.files, opened[path] = append(p.files, file), number
		info, err := file.Stat()
		if err != nil {
			return p, err
		}
		p.ids[path] = helper.IDOf(info)
	}
	return p, nil
}

// hold reports whether each path still leads to its file.
func (p *pins) hold() bool {
	for path, id := range p.ids {
		if info, err := os.Lstat(path); err != nil || helper.IDOf(info) != id {
			return false
		}
	}
	return true
}
