package view

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Status is what the status line shows.
type Status struct {
	protocol.Status
	Sync protocol.Sync
}

// Context is the share of the model's context that is used, in percent.
func (s Status) Context() int { return min(100, s.Used*100/max(s.Window, 1)) }

// Cost is what the chat has cost, with the cache's share of its input. It is empty before the first answer.
func (s Status) Cost() string {
	usage := s.Usage
	text := usage.Cost.String()
	switch {
	case usage.Total() == 0:
		return ""
	case usage.Priced == 0:
		text = "cost unknown"
	case usage.Unpriced() > 0:
		text += " + unknown"
	}
	if usage.CachedInput > 0 {
		text += fmt.Sprintf(", %.0f%% cached", 100*usage.CachedShare())
	}
	return text
}

// Origin is the workspace, or for a worktree the one that it was made from.
func (s Status) Origin() string {
	if s.Worktree != nil {
		return s.Worktree.Origin
	}
	return s.Workspace
}

// Folder is where the person's own commands start.
func (s Status) Folder() string { return filepath.Join(s.Workspace, s.Dir) }

// statusOf is what can be shown before the host has answered.
func statusOf(a *app.App, defaultMode protocol.Mode) (status Status) {
	status.Workspace = a.Root
	status.Mode = cmp.Or(protocol.Mode(a.Settings.PermissionMode), defaultMode, protocol.ModeAsk)
	if target, _ := a.Settings.Target(); !a.Settings.NeedsModel() {
		status.Model = target.Model
	}
	return status
}
