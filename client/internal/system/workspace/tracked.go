package workspace

import (
	"encoding/binary"
	"io/fs"
)

// Tracked lists the paths in the index of the repository whose top folder is top, with slashes.
// It starts no process, and lists nothing where there is no index that can be read.
func Tracked(top string) []string { return readIndex(GitFolder(top)) }

// Recorded is the size and the time that a file had when git last took it in.
type Recorded struct{ size, seconds uint32 }

// Matches reports whether the file seems to be as it was then.
func (r Recorded) Matches(info fs.FileInfo) bool {
	return r == Recorded{uint32(info.Size()), uint32(info.ModTime().Unix())}
}

// TrackedAs is Tracked with what the index has of each path.
func TrackedAs(top string) map[string]Recorded {
	const modified, size = 8, 36
	index := readWholeIndex(GitFolder(top))
	files := make(map[string]Recorded, len(index.paths))
	for i, path := range index.paths {
		stat := []byte(index.stats[i])
		files[path] = Recorded{binary.BigEndian.Uint32(stat[size:]), binary.BigEndian.Uint32(stat[modified:])}
	}
	return files
}
