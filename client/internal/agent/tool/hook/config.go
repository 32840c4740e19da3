// Package hook runs command hooks that are written in Claude Code's format.
//
// A hook gets one JSON object on its standard input, in which tools and their arguments have Claude
// Code's names. It objects with exit status 2 and its standard error, or with JSON on its standard
// output. It can refuse, ask, rewrite a call and add remarks. It can allow nothing: whatever it leaves of a call
// goes to the gate.
package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Event is when a hook runs.
type Event string

// The events.
const (
	BeforeCall   Event = "PreToolUse"
	AfterCall    Event = "PostToolUse"
	AfterFailure Event = "PostToolUseFailure"
	OnPrompt     Event = "UserPromptSubmit"
	OnStop       Event = "Stop"
)

const defaultTimeout = 10 * time.Minute

// Group is the hooks of one event that share a matcher, as a settings file has them.
type Group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []Handler `json:"hooks"`
}

// Handler is one hook, as a settings file has it.
type Handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// With Args, Command is a program, and no shell is used.
	Args []string `json:"args,omitempty"`
	// If is a permission rule of Claude Code's that a call must match.
	If string `json:"if,omitempty"`
	// Timeout is in seconds.
	Timeout json.Number `json:"timeout,omitempty"`
	Async   bool        `json:"async,omitempty"`
	// Outside runs it unconfined. It counts only in the person's own settings.
	Outside bool `json:"outside_sandbox,omitempty"`
}

// Hook is one that can run.
type Hook struct {
	Handler
	Event   Event
	Matcher string
	Source

	matches func(name string) bool
}

// Source is where hooks were written.
type Source struct {
	File string
	// Dir is what CLAUDE_PROJECT_DIR is for them.
	Dir string
	// Own is true for the person's own settings, and false for a project's.
	Own bool
}

// Line is its command, for a person to read.
func (h Hook) Line() string { return strings.Join(append([]string{h.Command}, h.Args...), " ") }

func (h Hook) String() string {
	when := string(h.Event)
	if filter := strings.TrimSpace(h.Matcher + " " + h.If); filter != "" {
		when += " (" + filter + ")"
	}
	if h.Outside {
		when += ", outside the sandbox"
	}
	return when + ": " + h.Line()
}

// Same reports whether two hooks do the same on the same occasions.
func (h Hook) Same(other Hook) bool {
	return h.Event == other.Event && h.Matcher == other.Matcher && h.If == other.If && h.Line() == other.Line()
}

func (h Hook) timeout() time.Duration {
	seconds, err := h.Timeout.Float64()
	if err != nil || seconds <= 0 {
		return defaultTimeout
	}
	return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
}

// Parse reads the value of a file's "hooks". Each one that cannot run is named in skipped, with the reason.
func Parse(source Source, events map[string]json.RawMessage) (hooks []Hook, skipped []string) {
	known := []Event{BeforeCall, AfterCall, AfterFailure, OnPrompt, OnStop}
	for _, name := range slices.Sorted(maps.Keys(events)) {
		var groups []Group
		if err := json.Unmarshal(events[name], &groups); err != nil {
			skipped = append(skipped, name+` hooks: they must be a list of {"matcher": ..., "hooks": [...]}`)
			continue
		}
		at := slices.IndexFunc(known, func(event Event) bool { return strings.EqualFold(string(event), name) })
		if at < 0 && len(groups) > 0 {
			skipped = append(skipped, name+" hooks: there is no such event here")
			continue
		}
		for _, group := range groups {
			if group.Hooks == nil {
				skipped = append(skipped, `a `+name+` hook: it must stand in {"hooks": [...]}`)
			}
			for _, handler := range group.Hooks {
				h := Hook{Handler: handler, Event: known[at], Matcher: group.Matcher, Source: source}
				if err := h.complete(); err != nil {
					skipped = append(skipped, fmt.Sprintf("a %s hook: %v", name, err))
				} else {
					hooks = append(hooks, h)
				}
			}
		}
	}
	return hooks, skipped
}

func (h *Hook) complete() (err error) {
	h.Outside = h.Outside && h.Own
	switch {
	case h.Type != "" && !strings.EqualFold(h.Type, "command"):
		return fmt.Errorf("only the type command runs here, not %s", h.Type)
	case strings.TrimSpace(h.Command) == "":
		return errors.New("it has no command")
	case h.Async:
		return errors.New("an async one does not run here")
	}
	h.matches, err = matcherOf(strings.TrimSpace(h.Matcher))
	return err
}

// matcherOf reads a list of names, or else a regular expression.
func matcherOf(text string) (func(name string) bool, error) {
	if text == "" || text == "*" {
		return func(string) bool { return true }, nil
	}
	if !strings.ContainsAny(text, `\.*+?()[]{}^$`) {
		names := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("|, ", r) })
		return func(name string) bool {
			return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
		}, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("its matcher cannot be read: %w", err)
	}
	return pattern.MatchString, nil
}
