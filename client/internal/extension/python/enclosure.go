package python

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Enclosure is the sandbox's part in one of a skill's processes.
type Enclosure interface {
	// Apply sets the limits of the process.
	Apply(spec *sandbox.Spec)
	// Stamp differs between two unless a process that was started with one may serve for the other.
	Stamp() string
	// Attend lets the process's connections be asked about in ctx, until leave.
	Attend(ctx context.Context) (leave func())
	// Waited is how long it has waited for such answers.
	Waited() time.Duration
	// Notes says what the sandbox has stopped since it was last asked.
	Notes(output string, failed bool) []string
}

// unconfined is the Enclosure where Options has none.
type unconfined struct{}

func (unconfined) Apply(*sandbox.Spec)           {}
func (unconfined) Stamp() string                 { return "" }
func (unconfined) Attend(context.Context) func() { return func() {} }
func (unconfined) Waited() time.Duration         { return 0 }
func (unconfined) Notes(string, bool) []string   { return nil }

func (h *Hosts) enclose(ctx context.Context, s Skill, installing bool) (Enclosure, error) {
	if h.options.Enclose == nil {
		return unconfined{}, nil
	}
	return h.options.Enclose(ctx, s, installing)
}

// confine applies an enclosure to a spec whose second mount is the skill's data folder.
func confine(spec *sandbox.Spec, enclosure Enclosure) {
	enclosure.Apply(spec)
	if spec.Limits.Workspace == sandbox.NoAccess {
		spec.Dir = spec.Mounts[1].Path
	}
}

// withNotes adds what the sandbox has stopped to a result or to its error.
func withNotes(enclosure Enclosure, result string, err error) (string, error) {
	text := result
	if err != nil {
		text = err.Error()
	}
	notes := enclosure.Notes(text, err != nil)
	if len(notes) == 0 {
		return result, err
	}
	added := "\n[" + strings.Join(notes, "]\n[") + "]"
	if err != nil {
		return result, fmt.Errorf("%w%s", err, added)
	}
	return result + added, nil
}

// deadline ends a call that takes too long. The time that the person takes to answer does not count.
type deadline struct {
	timer   *time.Timer
	timeout time.Duration
	// waited is the enclosure's Waited, and counted what has been made up for.
	mu      sync.Mutex
	waited  func() time.Duration
	counted time.Duration
}

func newDeadline(timeout time.Duration, expire func()) *deadline {
	d := &deadline{timeout: timeout, waited: unconfined{}.Waited}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer = time.AfterFunc(timeout, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if waited := d.waited(); waited > d.counted {
			d.counted = waited
			d.timer.Reset(timeout)
			return
		}
		expire()
	})
	return d
}

// allowFor leaves out of the time what the enclosure waits from now on.
func (d *deadline) allowFor(enclosure Enclosure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waited, d.counted = enclosure.Waited, enclosure.Waited()
}
