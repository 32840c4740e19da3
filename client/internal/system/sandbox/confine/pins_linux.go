package confine

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// pin opens the entries' files. None is reached through a link, which a running command could put on the way.
func pin(entries []Entry) (*pins, error) {
	p := &pins{ids: map[string]helper.FileID{}}
	p.folders = changeTimes(foldersAbove(entries))
	for _, e := range entries {
		path := e.shows()
		if path == "" {
			continue
		}
		number, err := openDirect(path)
		if err != nil {
			return p, fmt.Errorf("%w (%s: %w)", errChanged, path, err)
		}
		file := os.NewFile(uintptr(number), path)
		p.files = append(p.files, file)
		info, err := file.Stat()
		if err != nil {
			return p, err
		}
		p.ids[path] = helper.IDOf(info)
	}
	return p, nil
}

func openDirect(path string) (number int, err error) {
	const flags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC
	number, err = unix.Open("/", flags, 0)
	for name := range strings.SplitSeq(path[1:], "/") {
		if err != nil {
			break
		}
		folder := number
		number, err = unix.Openat(folder, name, flags, 0)
		unix.Close(folder)
	}
	return number, err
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

// foldersAbove lists those that could be renamed to take a hidden file from under its mount.
func foldersAbove(entries []Entry) (folders []string) {
	var writable []string
	for _, e := range entries {
		if e.Kind == Writable {
			writable = append(writable, e.Path)
		}
		for _, dir := range slices.Backward(writable) {
			if e.Kind == Locked && e.moves && strings.HasPrefix(e.Path, dir+"/") {
				folders = append(folders, Between(dir, e.Path)...)
				break
			}
		}
	}
	return folders
}

func changeTimes(folders []string) map[string]int64 {
	times := map[string]int64{}
	for _, dir := range folders {
		var status unix.Stat_t
		_ = unix.Lstat(dir, &status) // Then its time is zero.
		times[dir] = status.Ctim.Nano()
	}
	return times
}

// stoodStill reports whether none of those folders has been renamed, or changed otherwise, since the pins were made.
func (p *pins) stoodStill() bool {
	return maps.Equal(p.folders, changeTimes(slices.Collect(maps.Keys(p.folders))))
}

// lacking returns the path of one of the files that the sandbox does not hide although it could show it, or "".
func (p *pins) lacking(files map[string]fs.FileInfo, entries []Entry) string {
	for path, info := range files {
		if id, pinned := p.ids[path]; pinned && id == helper.IDOf(info) {
			continue
		}
		around := Entry{Kind: Readable}
		for _, e := range entries {
			if strings.HasPrefix(path, e.Path+"/") {
				around = e
			}
		}
		// Only in such a folder can a command have moved it.
		if around.Kind == Writable {
			return path
		}
	}
	return ""
}
