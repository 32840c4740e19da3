package running

import (
	"cmp"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/chat"
)

// The system prompt names the mode in which a chat began, so that it never changes. Any later mode
// is told with the next message or result, whose event notes it.

const (
	planNote = "Plan mode is on: you can read and search, and change nothing. Find out what is needed and answer " +
		"with a plan, which the person can approve."
	planOffNote = "Plan mode is off."
)

func describeMode(mode permission.Mode) string {
	return string(mode) + ": " + map[permission.Mode]string{
		permission.Plan:        "you can only read",
		permission.Ask:         "the person is asked before edits and commands, so just make the call",
		permission.AcceptEdits: "edits run unasked, and the person is asked before commands",
		permission.Confined: "edits and sandboxed commands run unasked, and the person is asked before the rest. " +
			"Commands do not get .env and other secret files unless you pass unlock",
		permission.Auto:   "edits and commands run unasked",
		permission.Bypass: "everything runs unasked, so take care",
	}[mode] + "."
}

func (c *Chat) planning() bool { return c.Gate.Policy().Mode == permission.Plan }

// firstMode is the mode of the first message that notes one. Without such a message it is the present mode.
func (c *Chat) firstMode() permission.Mode {
	for _, e := range c.branch.History() {
		if e.Mode != "" {
			return permission.Mode(e.Mode)
		}
	}
	return c.Gate.Policy().Mode
}

// toldMode is the mode that the model was last told of, or "". A compaction may have taken that word away.
func toldMode(history []chat.Event) (mode permission.Mode, compacted bool) {
	for _, e := range slices.Backward(history) {
		compacted = compacted || e.Kind == chat.Compaction
		if e.Mode != "" {
			return permission.Mode(e.Mode), compacted
		}
	}
	return "", compacted
}

// tellMode adds to an event what the model must know of the mode. Of plan mode, every message reminds it.
func (c *Chat) tellMode(e *chat.Event) {
	history, mode := c.branch.History(), c.Gate.Policy().Mode
	told, compacted := toldMode(history)
	if len(history) == 0 {
		e.Mode, told = string(mode), c.systemMode
	}
	isKnown := mode == told && (!compacted || mode == c.systemMode)
	switch {
	case mode == permission.Plan && (e.Kind == chat.User || !isKnown):
		e.AddContext(planNote)
	case isKnown:
		return
	case told == permission.Plan:
		e.AddContext(planOffNote + " The permission mode is now " + describeMode(mode))
	default:
		e.AddContext("The permission mode is now " + describeMode(mode))
	}
	e.Mode = string(mode)
	if where := c.Tools.Where(mode); where != c.Tools.Where(cmp.Or(told, c.systemMode)) || where != c.Tools.Where(c.systemMode) {
		e.AddContext(where)
	}
}

// modeForSubagent is what a subagent, which has the system prompt but no history, must be told.
func (c *Chat) modeForSubagent() string {
	switch mode := c.Gate.Policy().Mode; mode {
	case permission.Plan:
		return "\n\n" + planNote
	case c.systemMode:
		return ""
	default:
		return "\n\nThe permission mode is now " + describeMode(mode) + " " + c.Tools.Where(mode)
	}
}
