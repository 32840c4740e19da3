package shell

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	spillBytes = 16 << 20
	spillFiles = 32
)

// SpillPrefix starts the name of every file that keeps a long output. The time comes next, then a
// mark of the chat, and then a random number.
const SpillPrefix = "output-"

// IsSpillOf reports whether a file with this name keeps an output of the chat.
func IsSpillOf(name, chat string) bool { return strings.Contains(name, "-"+markOf(chat)+"-") }

// markOf fits in a file's name, whatever id an imported chat has.
func markOf(chat string) string {
	sum := sha256.Sum256([]byte(chat))
	return hex.EncodeToString(sum[:6])
}

// spill is the file that keeps a long output. Its failure never fails the command.
type spill struct {
	file    *os.File
	written int
	capped  bool
	err     error
}

func newSpill(dir, chat string, start []byte) *spill {
	s := &spill{}
	if s.err = os.MkdirAll(dir, 0o700); s.err == nil {
		prune(dir)
		now := time.Now().UTC().Format("20060102-150405.000")
		s.file, s.err = os.CreateTemp(dir, SpillPrefix+now+"-"+markOf(chat)+"-*.txt")
	}
	s.write(start)
	return s
}

// prune makes room for one more file. Their names sort by age.
func prune(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), SpillPrefix+"*.txt")
	for _, name := range names[:max(0, len(names)-spillFiles+1)] {
		_ = os.Remove(filepath.Join(dir, name)) // The next prune tries again.
	}
}

func (s *spill) write(data []byte) {
	if room := spillBytes - s.written; len(data) > room {
		data, s.capped = data[:room], true
	}
	if s.err == nil && len(data) > 0 {
		_, s.err = s.file.Write(data)
		s.written += len(data)
	}
}

// finish closes the file and says where the output is.
func (s *spill) finish() string {
	if s.file != nil {
		_, pruned := os.Stat(s.file.Name())
		s.err = errors.Join(s.err, s.file.Close(), pruned)
	}
	switch {
	case s.err != nil:
		return fmt.Sprintf("it could not be saved: %v", s.err)
	case s.capped:
		return fmt.Sprintf("the first %d MiB are in %s", spillBytes>>20, s.file.Name())
	}
	return "all of it is in " + s.file.Name()
}

func (s *spill) remove() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // Else prune gets to it.
	}
}
