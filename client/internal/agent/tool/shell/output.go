package shell

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/shared/scan"
)

const (
	headBytes = 10_000
	tailBytes = 20_000
	// binaryBytes is how much of each end of binary output is shown.
	binaryBytes = 500
	// recentBytes is how much of its end a person can see of a job's output.
	recentBytes = 32 << 10
)

// output holds, in bounded memory, what a command has printed since it was last taken. It masks
// secrets as they come, so that no cut, read or file has one, or a part of one.
type output struct {
	spillDir, chat string

	mu     sync.Mutex
	masker *scan.Masker
	total  int64
	// kept is all of it until that is too long; then its head, and at least tailBytes of its end.
	kept  []byte
	spill *spill
	// recent has at least the last recentBytes, also of what has been taken.
	recent []byte
	ended  bool
	// grown, if anyone waits for it, is closed when output is next added.
	grown chan struct{}
}

func newOutput(spillDir, chat string) *output {
	o := &output{spillDir: spillDir, chat: chat}
	o.masker = scan.NewMasker(keeper{o})
	return o
}

// add returns how many bytes have come since the last take.
func (o *output) add(data []byte) int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.masker.Write(data) // A keeper does not fail.
	if o.grown != nil {
		close(o.grown)
		o.grown = nil
	}
	return o.total
}

// nextGrowth is closed when output is next added.
func (o *output) nextGrowth() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.grown == nil {
		o.grown = make(chan struct{})
	}
	return o.grown
}

// end takes in what the masker has held back.
func (o *output) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.masker.Close()
	o.ended = true
}

// keeper stores masked output. It is called with the lock held.
type keeper struct{ *output }

func (o keeper) Write(data []byte) (int, error) {
	o.total += int64(len(data))
	o.kept = append(o.kept, data...)
	if o.spill != nil {
		o.spill.write(data)
	} else if len(o.kept) > headBytes+tailBytes {
		o.spill = newSpill(o.spillDir, o.chat, o.kept)
	}
	if len(o.kept) > headBytes+4*tailBytes {
		o.kept = append(o.kept[:headBytes], o.kept[len(o.kept)-tailBytes:]...)
	}
	o.recent = append(o.recent, data[max(0, len(data)-recentBytes):]...)
	if len(o.recent) > 2*recentBytes {
		o.recent = append(o.recent[:0], o.recent[len(o.recent)-recentBytes:]...)
	}
	return len(data), nil
}

func (o *output) contains(text string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.masker.Flush()
	return bytes.Contains(o.kept, []byte(text))
}

// take returns the output as text for the model, and starts afresh.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.masker.Flush()
	kept, total, spill := o.kept, o.total, o.spill
	o.kept, o.total, o.spill = nil, 0, nil

	kind, headSize, tailSize := "output", headBytes, tailBytes
	if bytes.IndexByte(kept, 0) >= 0 {
		kind, headSize, tailSize = "binary output", binaryBytes, binaryBytes
	}
	if total <= int64(headSize+tailSize) {
		return asText(kept)
	}
	if spill == nil {
		spill = newSpill(o.spillDir, o.chat, kept)
	}
	head, tail := wholeLines(kept[:headSize], kept[len(kept)-tailSize:])
	note := fmt.Sprintf("%d of %d bytes of %s left out; %s", total-int64(len(head)+len(tail)), total, kind, spill.finish())
	return withNote(asText(head), note) + "\n" + asText(tail)
}

// discard removes a file that no result has named.
func (o *output) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.spill != nil {
		o.spill.remove()
	}
	o.kept, o.total, o.spill = nil, 0, nil
}

// wholeLines drops the partial lines on both sides of the cut, unless they are long.
func wholeLines(head, tail []byte) ([]byte, []byte) {
	if i := bytes.LastIndexByte(head, '\n'); i > len(head)*9/10 {
		head = head[:i+1]
	}
	if i := bytes.IndexByte(tail, '\n'); i < len(tail)/10 {
		tail = tail[i+1:]
	}
	return head, tail
}

// asText replaces a run of bad bytes with a single byte, so that the text never outgrows the limit.
func asText(data []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(data), "?"), "\x00", `\0`)
}
