package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Options says which hooks there are, and how they run.
type Options struct {
	Hooks []Hook
	// Runner runs them, and Outside those of the person's own that say so.
	Runner, Outside sandbox.Runner
	Root, Home      string
	Chat            string
	Mode            func() permission.Mode
	Notify          func(text string)
}

// Set is the hooks of one task. Any goroutine may use it.
type Set struct {
	Options
	// scripts are those of the project's hooks, and trusted is their fingerprint when the set was made.
	scripts []string
	trusted string
	// failed has the hooks whose failure has been reported, and waived those that the person has agreed to go without.
	failed, waived sync.Map
}

// New takes the project's hooks to be trusted as their files are now.
func New(o Options) *Set {
	s := &Set{Options: o}
	for _, h := range o.Hooks {
		if !h.Own {
			s.scripts = append(s.scripts, h.Scripts(o.Home)...)
		}
	}
	s.trusted = workspace.Fingerprint(s.scripts, workspace.Worktree{}, nil)
	return s
}

// Has reports whether any hook runs at one of these events.
func (s *Set) Has(events ...Event) bool {
	return slices.ContainsFunc(s.Hooks, func(h Hook) bool { return slices.Contains(events, h.Event) })
}

// shown lists what a hook needs to see outside the workspace: its scripts, under the names that it
// has for them. A project's hook gets none but those of its own main checkout.
func (s *Set) shown(h Hook) (paths []string) {
	for _, script := range h.Scripts(s.Home) {
		_, inWorkspace := workspace.Within(s.Root, script)
		_, inProject := workspace.Within(h.Dir, script)
		if !inWorkspace && (h.Own || inProject) {
			paths = append(paths, script)
		}
	}
	for _, agent := range []string{".claude", ".codex"} {
		// It may be a link into a folder of dotfiles.
		folder := filepath.Join(s.Home, agent, "hooks")
		if _, err := os.Stat(folder); err == nil && h.Own && len(paths) > 0 {
			paths = append(paths, folder)
		}
	}
	return paths
}

// input returns what every hook is told.
func (s *Set) input(h Hook) map[string]any {
	modes := map[permission.Mode]string{
		permission.Plan: "plan", permission.Ask: "default", permission.AcceptEdits: "acceptEdits",
		permission.Auto: "auto", permission.Bypass: "bypassPermissions",
		// Claude Code has no such mode, and a hook that is written for it must get a name that it knows.
		permission.Confined: "acceptEdits",
	}
	return map[string]any{
		"hook_event_name": h.Event, "session_id": s.Chat, "transcript_path": "",
		"cwd": s.runnerOf(h).Path(s.Root), "permission_mode": modes[s.Mode()],
	}
}

// Prompt puts a message before its hooks. It returns what they add for the model, or the first refusal.
func (s *Set) Prompt(ctx context.Context, text string) (remarks string, refusal error) {
	var all []string
	for _, h := range s.Hooks {
		if h.Event != OnPrompt {
			continue
		}
		input := s.input(h)
		input["prompt"] = text
		switch o := s.run(ctx, h, input); {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case o.refusal != "":
			return "", fmt.Errorf("a hook in %s refused this message, which was not sent: %s", h.File, o.refusal)
		case o.remark != "":
			all = append(all, "A hook adds:\n"+o.remark)
		}
	}
	return strings.Join(all, "\n\n"), nil
}

// Stop puts the model's answer before its hooks, and returns why it should go on, or "". again says
// that they have sent it back before in this task.
func (s *Set) Stop(ctx context.Context, answer string, again bool) (reasons string) {
	var all []string
	for _, h := range s.Hooks {
		if h.Event != OnStop {
			continue
		}
		input := s.input(h)
		input["stop_hook_active"], input["last_assistant_message"] = again, answer
		switch o := s.run(ctx, h, input); {
		case o.halts:
			return ""
		case o.refusal != "":
			all = append(all, o.refusal)
		}
	}
	return strings.Join(all, "\n\n")
}
