package lockfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/agent-code/agent-code/shared/skill"
)

// Git takes changes to adjacent lines for one conflict, whose union would bring an updated or
// removed entry's old line back. So each entry stands between a comment and a blank line, which
// stay when it goes, and a new one comes in between a blank line and a comment. An edit moves
// no other line, even if a merge has left the file unsorted.

// anchor is the comment above an entry. It is unique, so that git cannot take one entry's for another's.
func anchor(name skill.Name) line {
	sum := sha256.Sum256([]byte(name.Key()))
	return line{text: fmt.Sprintf("# -- %x", sum[:4])}
}

// Put replaces the entry with that name. Its line stays as it is if only the checkpoint or the
// registry's address would change.
func (f *File) Put(entry Entry) {
	if old, found := f.Find(entry.Name); found && old.SameRelease(entry.Pin) {
		entry.Checkpoint, entry.Registry = cmp.Or(old.Checkpoint, entry.Checkpoint), old.Registry
	}
	entry.Format = formatVersion
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry) // It holds only text.
	put := line{strings.TrimSpace(text.String()), entry.Name}

	at := slices.IndexFunc(f.lines, func(l line) bool { return l.name.Key() == entry.Name.Key() })
	f.Delete(entry.Name)
	switch left := slices.Index(f.lines, anchor(entry.Name)); {
	case at >= 0:
		f.lines = slices.Insert(f.lines, at, put)
	case left >= 0:
		f.lines = slices.Insert(f.lines, left+1, put)
	default:
		f.lines = slices.Insert(f.lines, f.placeFor(entry.Name), anchor(entry.Name), put, line{})
	}
	f.entries = append(f.entries, entry)
	f.tidy()
}

func (f *File) placeFor(name skill.Name) int {
	for i := 1; i < len(f.lines); i++ {
		if heading := f.lines[i].text; f.lines[i-1].text == "" && strings.HasPrefix(heading, "#") &&
			(heading == footer || i+1 < len(f.lines) && f.lines[i+1].name.Key() > name.Key()) {
			return i
		}
	}
	return len(f.lines)
}

// Delete removes the entry with that name.
func (f *File) Delete(name skill.Name) {
	f.entries = slices.DeleteFunc(f.entries, func(e Entry) bool { return e.Name.Key() == name.Key() })
	f.lines = slices.DeleteFunc(f.lines, func(l line) bool { return l.name.Key() == name.Key() })
}

// Save writes the file.
func (f *File) Save() error {
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line.text + "\n")
	}
	// Someone may have taken the comments out, and Read refuses a file with nothing in it.
	return writeShared(f.path, []byte(cmp.Or(strings.TrimSpace(text.String()), noEntries)+"\n"))
}

// writeShared leaves a new file readable by all, like the rest of a project.
func writeShared(path string, data []byte) error {
	_, missing := os.Lstat(path)
	if err := atomic.WriteFile(path, bytes.NewReader(data)); err != nil || missing == nil {
		return err
	}
	return os.Chmod(path, 0o644)
}
