package sandbox

import (
	"strings"
	"sync"

	"github.com/agent-code/agent-code/shared/scan"
)

// Tail keeps the last 2,000 bytes that a process printed, which is where it says why it failed.
// Secrets are masked before the cut, which would make them unrecognisable.
type Tail struct {
	mu     sync.Mutex
	masker *scan.Masker
	last   lastBytes
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.masker == nil {
		t.masker = scan.NewMasker(&t.last)
	}
	return t.masker.Write(p)
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.masker != nil {
		_ = t.masker.Flush() // lastBytes does not fail.
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(t.last), "?"))
}

type lastBytes []byte

func (l *lastBytes) Write(p []byte) (int, error) {
	const size = 2000
	*l = append(*l, p[max(len(p)-size, 0):]...)
	*l = append((*l)[:0], (*l)[max(len(*l)-size, 0):]...)
	return len(p), nil
}
