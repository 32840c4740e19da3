package checkpoint

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

const recordSuffix = ".task"

// phase is how far a record has come. The values are stored.
type phase string

const (
	// begun is a task that is running, or whose process died.
	begun phase = "begun"
	// restoring has not yet turned all of before into after.
	restoring phase = "restoring"
	ended     phase = "ended"
)

// record is one step of the history on the disk.
type record struct {
	Kind  Kind      `json:"kind"`
	Phase phase     `json:"state"`
	Time  time.Time `json:"time"`
	About
	// Key names a task for good. Its number changes when it is continued.
	Key string `json:"key,omitempty"`
	// Unrecorded says why the changes of the task's commands are not known, if they are not.
	Unrecorded string `json:"unrecorded,omitempty"`
	// Oversize lists the folders in which they are not known.
	Oversize []string `json:"oversize,omitempty"`
	// HeadBefore and HeadAfter are git's HEAD around the task's commands. They differ if those moved it.
	HeadBefore git.Head `json:"head_before,omitzero"`
	HeadAfter  git.Head `json:"head_after,omitzero"`
	// Git has the git folders of the record's values, and in a task that has begun all that it follows.
	Git []gitFolder `json:"git,omitempty"`

	// Task is the number of the task that an undo or a redo is about, and Leaves is how it leaves that.
	Task   int   `json:"task,omitempty"`
	Leaves State `json:"leaves,omitempty"`

	number int
	// damage says why the header could not be read.
	damage error
	// before and after have the same paths. They are nil until loadTrees.
	before, after tree
	// kept has the objects and other files of the git folders, which the values need.
	kept tree
}

// isTask reports whether undo can take the record back. The others are undos and redos of a task.
func (r *record) isTask() bool { return r.Task == 0 }

func (a *access) recordPath(number int) string {
	return filepath.Join(a.dir, strconv.Itoa(number)+recordSuffix)
}

// numbers lists the records, the newest first.
func (a *access) numbers() ([]int, error) {
	files, err := os.ReadDir(a.dir)
	var numbers []int
	for _, f := range files {
		name, isRecord := strings.CutSuffix(f.Name(), recordSuffix)
		if n, err := strconv.Atoi(name); err == nil && isRecord {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers, err
}

func (a *access) nextNumber() (int, error) {
	numbers, err := a.numbers()
	return append(numbers, 0)[0] + 1, err
}

// save writes r, as the newest record if it has no number yet.
func (a *access) save(r *record) error {
	header, err := json.Marshal(r)
	number := r.number
	if err == nil && number == 0 {
		number, err = a.nextNumber()
	}
	if err == nil {
		err = writeFile(a.recordPath(number), r.appendTrees(append(header, '\n')))
	}
	if err == nil {
		r.number = number
	}
	return err
}

func (r *record) appendTrees(out []byte) []byte {
	out = r.after.appendTo(r.before.appendTo(out))
	if len(r.Git) > 0 {
		out = r.kept.appendTo(out)
	}
	return out
}

// history reads the header of every record.
func (a *access) history() (history, error) {
	numbers, err := a.numbers()
	h := make(history, len(numbers))
	for i, number := range numbers {
		h[i] = a.loadHeader(number)
	}
	return h, err
}

func (a *access) loadHeader(number int) *record {
	f, err := os.Open(a.recordPath(number))
	if err != nil {
		return a.damagedRecord(number)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return a.damagedRecord(number)
	}
	if info.Size() == 0 {
		// An empty file is all that a full disk has room for.
		return &record{Kind: KindTask, Phase: ended, Time: info.ModTime(), Unrecorded: "the disk was full", number: number, before: tree{}, after: tree{}}
	}
	r := &record{number: number}
	line, _ := bufio.NewReader(f).ReadBytes('\n') // A line that is cut short is no JSON.
	if json.Unmarshal(line, r) != nil || r.Phase == "" {
		return a.damagedRecord(number)
	}
	return r
}

func (a *access) damagedRecord(number int) *record {
	return &record{Kind: KindTask, Phase: ended, number: number, damage: a.damageOf(number)}
}

func (a *access) damageOf(number int) error {
	return fmt.Errorf("read the checkpoint %s: %w; remove that file to reach the task before it", a.recordPath(number), errDamaged)
}

// loadTrees completes records whose headers have been read.
func (a *access) loadTrees(records ...*record) error {
	for _, r := range records {
		if r.damage != nil {
			return r.damage
		}
		if r.before != nil {
			continue
		}
		data, err := os.ReadFile(a.recordPath(r.number))
		if err != nil {
			return err
		}
		_, data, _ = bytes.Cut(data, []byte("\n"))
		before, data, beforeErr := parseTree(data)
		after, data, afterErr := parseTree(data)
		kept, _, keptErr := parseTree(data)
		if beforeErr != nil || afterErr != nil || keptErr != nil && len(r.Git) > 0 {
			return a.damageOf(r.number)
		}
		r.before, r.after, r.kept = before, after, kept
	}
	return nil
}
