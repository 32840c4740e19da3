package protocol

import (
	"cmp"
	"slices"
)

// Mode is a permission mode: what the agent may do unasked.
type Mode string

// The modes, from the most careful to the loosest.
const (
	ModePlan        Mode = "plan"
	ModeAsk         Mode = "ask"
	ModeAcceptEdits Mode = "accept-edits"
	ModeConfined    Mode = "confined"
	ModeAuto        Mode = "auto"
	ModeBypass      Mode = "bypass"
)

// Stricter returns the mode that allows less. An empty one counts as [ModeAsk].
func Stricter(a, b Mode) Mode {
	order := []Mode{ModePlan, ModeAsk, ModeAcceptEdits, ModeConfined, ModeAuto, ModeBypass}
	a, b = cmp.Or(a, ModeAsk), cmp.Or(b, ModeAsk)
	if slices.Index(order, b) < slices.Index(order, a) {
		return b
	}
	return a
}

// KeepAfterPlan lowers the default mode to the one that a chat in plan mode would return to. A chat that
// is opened again in plan mode leaves it for the default, which must not allow more than the chat did.
func (o *Options) KeepAfterPlan(status Status) {
	if status.Mode == ModePlan {
		o.DefaultMode = Stricter(o.DefaultMode, status.AfterPlan)
	}
}
