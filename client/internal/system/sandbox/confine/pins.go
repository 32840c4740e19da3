package confine

import (
	"errors"
	"os"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

var errChanged = errors.New("files changed while it was being set up")

// pins are the files that a sandbox was made of. On Linux its rules stick to those, and not to their paths,
// so it serves no more once an editor or git has replaced one. They are kept open, so that no other file can
// get the same number.
type pins struct {
	files []*os.File
	ids   map[string]helper.FileID
	// folders has the times of change of the folders above hidden files, where those can be renamed.
	folders map[string]int64
}

func (p *pins) close() {
	for _, file := range p.files {
		file.Close()
	}
}

// shows returns the machine's file that an entry stands for, or "".
func (e Entry) shows() string {
	switch e.Kind {
	case Link:
		return ""
	case Temp:
		return e.Source
	}
	return e.Path
}
