package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

const ownerFile = "owner.json"

// owner is the workspace or checkout that a folder is kept for.
type owner struct {
	// Path is bytes, since a folder's name need not be UTF-8.
	Path []byte `json:"path"`
	// Device is the file system that Path was on.
	Device uint64 `json:"device"`
}

func ownerIn(dir string) statefile.File[owner] {
	return statefile.File[owner]{Path: filepath.Join(dir, ownerFile), Version: 1}
}

// recordOwner notes that dir is used for path, now. It needs lockAll.
func recordOwner(dir, path string) error {
	current := owner{Path: []byte(path)}
	if info, err := os.Stat(path); err == nil {
		current.Device = deviceOf(info)
	}
	file := ownerIn(dir)
	recorded, err := file.Read()
	if err != nil || string(recorded.Path) != path || recorded.Device != current.Device {
		return file.Write(current)
	}
	// Writing waits for the disk, which a sandbox's start should not.
	now := time.Now()
	return os.Chtimes(file.Path, now, now)
}

// presence is what has become of an owner.
type presence int

const (
	// present is also for an owner that cannot be looked at.
	present presence = iota
	// deleted is gone from a file system that is still there.
	deleted
	// away is not there, but may be on a disk that is not mounted.
	away
)

// find looks for the owner. It gives up on a file system that does not answer, such as a lost network
// share. A look at that cannot be cancelled, so its goroutine is left to end when the system lets it.
func (o owner) find(ctx context.Context) presence {
	const patience = 2 * time.Second
	found := make(chan presence, 1)
	go func() { found <- o.look() }()
	select {
	case p := <-found:
		return p
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return present
}

// look tells by the nearest folder that exists whether the owner's file system is there.
func (o owner) look() presence {
	for path := string(o.Path); ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		missing := errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		switch {
		case missing && filepath.Dir(path) != path:
			continue
		case missing:
			return away
		case err != nil, path == string(o.Path) && info.IsDir():
			return present
		case deviceOf(info) == o.Device:
			return deleted
		}
		return away
	}
}
