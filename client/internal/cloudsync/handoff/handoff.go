// Package handoff carries a workspace's unpushed work inside a chat: as whole files, and beside
// them the branch with its unpushed commits. The files alone are all of the work.
//
// Files are compared by their git object ids, which both machines can work out whatever
// their line ends. It needs git only to find what the remote has; without one, all files travel.
package handoff

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/chat"
)

const (
	formatVersion = 1
	// maxSize leaves room for base64 in an event.
	maxSize = 40 << 20
	// entryOverhead is counted for each file and object, so that empty ones have a limit too.
	entryOverhead = 100
)

// Handoff is the Data of a handoff event.
type Handoff struct {
	Version int `json:"version"`
	// Base is the commit that the files differ from, or empty if the remote has none.
	Base string `json:"base,omitempty"`
	// Folder is the workspace's place in its repository, or empty at the top.
	Folder string `json:"folder,omitempty"`
	Files  []File `json:"files"`
	// Checkout has no commit if the workspace had none that the other machine can get.
	Checkout Checkout `json:"checkout,omitzero"`
}

// Kind says what is at a path.
type Kind string

// The kinds of File.
const (
	Absent     Kind = "absent"
	Regular    Kind = "file"
	Executable Kind = "executable"
	Link       Kind = "link"
)

// File is the state of one path.
type File struct {
	// Path is relative to the workspace, with slashes.
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
	// Content is a link's target.
	Content []byte `json:"content,omitempty"`
	// BaseID is the file's object id in Base, or empty if it is not there.
	BaseID string `json:"base_id,omitempty"`
}

// In returns the handoffs among events, in their order.
func In(events []chat.Event) ([]Handoff, error) {
	var all []Handoff
	for _, e := range events {
		if e.Kind != chat.Handoff {
			continue
		}
		var h Handoff
		if err := json.Unmarshal(e.Data, &h); err != nil || h.Version != formatVersion {
			return nil, errors.New("the chat has a handoff in a format that this version cannot read; upgrade agent-code")
		}
		all = append(all, h)
	}
	return all, nil
}

// ID names a handoff by its files, so that it is the same in a fork of the chat.
func (h Handoff) ID() string {
	h.Checkout = Checkout{}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(h) // Neither can fail.
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// linkAbove returns the link, if any, that stands where name needs a folder.
func linkAbove(root *os.Root, name string) string {
	for i, c := range name {
		if c != '/' {
			continue
		}
		if info, err := root.Lstat(name[:i]); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return name[:i]
		}
	}
	return ""
}

// read returns what is at path now. A folder is no file, and as for git, nothing is behind a link.
func read(root *os.Root, path string) (File, error) {
	file := File{Path: path, Kind: Absent}
	if linkAbove(root, path) != "" {
		return file, nil
	}
	info, err := root.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir():
		return file, nil
	case err != nil:
		return file, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(path)
		return File{Path: path, Kind: Link, Content: []byte(target)}, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return file, fmt.Errorf("%s is not a regular file of at most 40 MiB; push it, or add it to .gitignore", path)
	}
	if file.Kind = Regular; info.Mode()&0o100 != 0 {
		file.Kind = Executable
	}
	file.Content, err = root.ReadFile(path)
	return file, err
}

func unixLines(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }

// holds reports whether replacing f would lose nothing that other does not have.
func (f File) holds(other File) bool {
	return (f.Kind == Absent) == (other.Kind == Absent) && bytes.Equal(unixLines(f.Content), unixLines(other.Content))
}

// hasID reports whether f is the git object id, as it is or as a checkout with CRLF would have it.
func (f File) hasID(id string) bool {
	if f.Kind == Absent || id == "" {
		return f.Kind == Absent && id == ""
	}
	for _, content := range [][]byte{f.Content, unixLines(f.Content)} {
		object := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
		if id == fmt.Sprintf("%x", sha1.Sum(object)) || id == fmt.Sprintf("%x", sha256.Sum256(object)) {
			return true
		}
	}
	return false
}
