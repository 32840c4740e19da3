// Package python runs skills' skill.py files, each in a child process of its own.
//
// Importing a skill runs its code, so Describe needs the same permission as Call. Only Cached
// and Declared run nothing. A child keeps the code that it imported: Describe is what notices
// that the files have changed, and starts a new one.
package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Options configures Hosts.
type Options struct {
	Runner sandbox.Runner
	// Env is the environment that Runner starts programs in.
	Env environ.Env
	// Python is the interpreter. It defaults to python3, or python on Windows.
	Python    string
	Workspace string
	// CacheDir keeps what skills export. DataDir gets a folder for each skill.
	CacheDir, DataDir string
	// Timeout bounds one call, the import included. It defaults to two minutes.
	Timeout time.Duration
	// Agree asks the person whether a skill's dependencies may be installed.
	Agree func(ctx context.Context, name string, requirements []string) error
	// Settings, if set, returns a text that changes with a skill's origin and settings.
	// It must be quick, and reveal no secret.
	Settings func(name string) string
	// Starting, if set, is called before a skill's process starts, and can keep it from that.
	Starting func(s Skill) error
	// Enclose, if set, returns the sandbox's part in the skill's process, or in the one that installs its packages.
	Enclose func(ctx context.Context, s Skill, installing bool) (Enclosure, error)
	// Kind is zero for skills.
	Kind Kind
}

// Kind lets other Python code be hosted as skills are.
type Kind struct {
	// Noun is what errors call it, and File is its entry point.
	Noun, File string
	// Adapter is Python that is imported in place of File. Its adapt(host, path) gives it the form of a skill.py.
	Adapter string
}

// Skill is a folder with a skill.py.
type Skill struct {
	Name, Dir string
	// Config is the skill's own settings.
	Config json.RawMessage
	// Data names its folder in Options.DataDir, if that is not Name.
	Data string
	// Timeout, if set, stands in for that of the Options. Neither counts the wait for the skill's turn.
	Timeout time.Duration
}

func (s Skill) dataName() string { return cmp.Or(s.Data, s.Name) }

// given is what a child gets at its start. One that was given anything else is not this skill's.
func (s Skill) given() string { return s.dataName() + "/" + string(s.Config) }

// ErrNoAnswer is why a child that missed its deadline was stopped.
var ErrNoAnswer = errors.New("no answer")

// Hosts keeps the children. Calls to one skill take turns; different skills run side by side.
type Hosts struct {
	options Options
	life    context.Context
	end     context.CancelFunc

	mu    sync.Mutex
	slots map[string]*slot // by folder
}

// slot is the place of one skill's child.
type slot struct {
	// turn is full while child is in use.
	turn     chan struct{}
	child    *child
	deadline *deadline
}

func (s *slot) vacate() {
	if s.child != nil {
		s.child.close()
		s.child = nil
	}
}

// NewHosts starts nothing.
func NewHosts(o Options) *Hosts {
	o.Python = interpreterOr(o.Python)
	o.Timeout = cmp.Or(o.Timeout, 2*time.Minute)
	o.Kind = cmp.Or(o.Kind, Kind{Noun: "skill", File: "skill.py"})
	life, end := context.WithCancel(context.Background())
	return &Hosts{options: o, life: life, end: end, slots: map[string]*slot{}}
}

func interpreterOr(chosen string) string {
	if runtime.GOOS == "windows" {
		return cmp.Or(chosen, "python")
	}
	return cmp.Or(chosen, "python3")
}

// Close kills the children, which fails the calls in progress. It leaves the Runner open.
func (h *Hosts) Close() {
	h.end()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, slot := range h.slots {
		slot.turn <- struct{}{}
		slot.vacate()
		<-slot.turn
	}
}

// Describe returns what s exports, and imports it unless that is cached. It is also what
// installs the dependencies, so it must come before a call.
func (h *Hosts) Describe(ctx context.Context, s Skill) (Exports, error) {
	digest, err := digestOf(s.Dir)
	if err == nil {
		err = h.provide(ctx, s)
	}
	if err != nil {
		return Exports{}, h.blame(s, err)
	}
	var exports Exports
	err = h.withSlot(ctx, s, func(ctx context.Context, slot *slot) error {
		if slot.child != nil && (slot.child.digest.code != digest.code || slot.child.given != s.given()) {
			slot.vacate()
		}
		if slot.child != nil {
			exports = slot.child.exports
			return nil
		}
		var cached bool
		if exports, cached = h.readCache(s, digest); cached {
			return nil
		}
		if err := h.revive(ctx, s, slot); err != nil {
			return err
		}
		exports = slot.child.exports
		return nil
	})
	return exports.named(s), err
}

// Start is Describe, and leaves the child running, so that the time of a call is the call's own.
func (h *Hosts) Start(ctx context.Context, s Skill) (Exports, error) {
	exports, err := h.Describe(ctx, s)
	if err != nil {
		return exports, err
	}
	return exports, h.withSlot(ctx, s, func(ctx context.Context, slot *slot) error { return h.revive(ctx, s, slot) })
}

// Call runs a tool. A result of over 60,000 characters is cut, with a note that says so.
func (h *Hosts) Call(ctx context.Context, s Skill, toolName string, arguments json.RawMessage) (string, error) {
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	if arguments[0] != '{' || !json.Valid(arguments) {
		return "", h.blame(s, fmt.Errorf("the arguments of %s are not a JSON object", toolName))
	}
	return h.ask(ctx, s, request{Op: "call", Skill: s.Name, Name: toolName, Arguments: arguments}, Console{})
}

// RunCommand runs a slash command's handler, and returns its result if that is text. The
// console is called on the caller's goroutine.
func (h *Hosts) RunCommand(ctx context.Context, s Skill, name string, args []string, console Console) (string, error) {
	return h.ask(ctx, s, request{Op: "command", Name: name, Args: args}, console)
}

func (h *Hosts) blame(s Skill, err error) error {
	return fmt.Errorf("%s %s: %w", h.options.Kind.Noun, s.Name, err)
}

func (h *Hosts) ask(ctx context.Context, s Skill, r request, console Console) (result string, err error) {
	err = h.withSlot(ctx, s, func(ctx context.Context, slot *slot) error {
		if err := h.revive(ctx, s, slot); err != nil {
			return err
		}
		enclosure := slot.child.enclosure
		slot.deadline.allowFor(enclosure)
		leave := enclosure.Attend(ctx)
		result, err = slot.child.ask(ctx, r, console.pausing(slot.deadline.timer, slot.deadline.timeout))
		leave()
		result, err = withNotes(enclosure, result, err)
		return err
	})
	return result, err
}

// withSlot waits for the skill's turn, and calls use under the deadline.
func (h *Hosts) withSlot(ctx context.Context, s Skill, use func(context.Context, *slot) error) error {
	slot := h.slotOf(s)
	select {
	case slot.turn <- struct{}{}:
	case <-ctx.Done():
		return h.blame(s, context.Cause(ctx))
	}
	defer func() { <-slot.turn }()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := cmp.Or(s.Timeout, h.options.Timeout)
	slot.deadline = newDeadline(timeout, func() { cancel(fmt.Errorf("%w within %v, so it was stopped", ErrNoAnswer, timeout)) })
	defer slot.deadline.timer.Stop()
	err := ctx.Err()
	if err == nil {
		err = use(ctx, slot)
	}
	if err != nil && h.life.Err() != nil {
		err = errors.New("the agent is closing")
	}
	if err != nil {
		return h.blame(s, err)
	}
	return nil
}

func (h *Hosts) slotOf(s Skill) *slot {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.slots[s.Dir] == nil {
		h.slots[s.Dir] = &slot{turn: make(chan struct{}, 1)}
	}
	return h.slots[s.Dir]
}

// revive fills slot with a living child that has imported s with its present settings.
// One that was started while the sandbox was off, or within other limits, does not outlive that.
func (h *Hosts) revive(ctx context.Context, s Skill, slot *slot) error {
	enclosure, err := h.enclose(ctx, s, false)
	if err != nil {
		return err
	}
	if c := slot.child; c != nil && c.alive() && c.given == s.given() {
		if stamp := enclosure.Stamp(); stamp == "" || stamp == c.enclosure.Stamp() {
			return nil
		}
	}
	slot.vacate()
	slot.deadline.allowFor(enclosure)
	leave := enclosure.Attend(ctx)
	slot.child, err = h.startChild(ctx, s, enclosure)
	leave()
	if err != nil {
		_, err = withNotes(enclosure, "", err)
		return err
	}
	h.writeCache(s, slot.child.digest, slot.child.exports)
	return nil
}
