// Package savefile writes a file that the person has named, such as an export or their settings.
//
// It is not for a file whose name came from a repository or a model, since it follows links.
package savefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/filemeta"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Write makes data the content of the file at path, or fails and leaves that file as it was.
//
// A symbolic link stays, and its target is written. A file that exists keeps its mode, owner, hard
// links and extended attributes, and a new one is private. A device or a pipe is simply written to.
func Write(path string, data []byte) error { return Copy(path, sectionOf(data)) }

// Copy is Write for data that is too large to hold in memory.
func Copy(path string, data *io.SectionReader) error {
	return write(path, data, func(path string) (*os.File, error) {
		return os.CreateTemp(filepath.Dir(path), ".agent-code-*")
	})
}

// WriteLocked is Write for a caller who holds a lock on the file. Its draft has a fixed name, so a
// copy that a killed write leaves does not outlast the next.
func WriteLocked(path string, data []byte) error {
	return write(path, sectionOf(data), statefile.CreateDraft)
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// copyPart writes the bytes of data between two offsets.
func copyPart(out io.Writer, data *io.SectionReader, from, to int64) error {
	_, err := io.Copy(out, io.NewSectionReader(data, from, to-from))
	return err
}

// drafter opens the file that is to take the place of the one at path.
type drafter func(path string) (*os.File, error)

func write(path string, data *io.SectionReader, newDraft drafter) error {
	info, err := os.Stat(path)
	if isDescriptor(path) || err == nil && !info.Mode().IsRegular() {
		return stream(path, data)
	}
	// Only a command of the person's own process gives a relative path.
	err = save(workspace.Resolve(environ.Current().Abs("."), path), data, newDraft)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // Its path may be the draft's, which means nothing to the person.
	}
	if err != nil {
		return fmt.Errorf("cannot write %s, which is left as it was: %w", path, err)
	}
	return nil
}

// isDescriptor reports whether path stands for a file that a shell has opened for us. Replacing
// that file would cut it off from whatever else writes to it.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func stream(path string, data *io.SectionReader) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	err = copyPart(out, data, 0, data.Size())
	return cmp.Or(err, out.Close())
}

// save replaces the file, or writes into it where a new one cannot take its place.
func save(path string, data *io.SectionReader, newDraft drafter) error {
	info, statErr := os.Stat(path)
	if statErr == nil && filemeta.Links(info) > 1 {
		return overwrite(path, data, info.Size())
	}
	err := replace(path, data, newDraft)
	if statErr == nil && errors.Is(err, fs.ErrPermission) {
		return overwrite(path, data, info.Size())
	}
	return err
}

// overwrite first adds what lies past the old end, so that a full disk is met while the old content is whole.
func overwrite(path string, data *io.SectionReader, oldSize int64) error {
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer out.Close()
	shared := min(oldSize, data.Size())
	if err := copyPart(io.NewOffsetWriter(out, shared), data, shared, data.Size()); err != nil {
		return cmp.Or(out.Truncate(oldSize), err)
	}
	if err := copyPart(io.NewOffsetWriter(out, 0), data, 0, shared); err != nil {
		return err
	}
	return cmp.Or(out.Truncate(data.Size()), out.Sync())
}

func replace(path string, data *io.SectionReader, newDraft drafter) error {
	draft, err := newDraft(path)
	if err != nil {
		return err
	}
	err = cmp.Or(fill(draft, path, data), draft.Close())
	if err == nil {
		err = atomic.ReplaceFile(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // The first error is the one to report.
	}
	return err
}

// fill makes draft ready to take the place of the file at path, if there is one.
func fill(draft *os.File, path string, data *io.SectionReader) error {
	if err := copyPart(draft, data, 0, data.Size()); err != nil {
		return err
	}
	// A rename would also replace a read-only file. Opening it to write refuses one.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return draft.Sync()
	}
	if err != nil {
		return err
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return err
	}
	if err := filemeta.Carry(old, draft); err != nil {
		return err
	}
	if err := draft.Chmod(info.Mode()); err != nil {
		return err
	}
	return draft.Sync()
}
