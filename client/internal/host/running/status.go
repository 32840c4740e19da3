package running

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Status is how the chat stands. Any goroutine may call it. Each later change is emitted.
func (c *Chat) Status() protocol.Status {
	c.statusMu.Lock()
	defer c.statusMu.Unlock()
	return c.status
}

func (c *Chat) changeStatus(change func(*protocol.Status)) {
	c.statusMu.Lock()
	defer c.statusMu.Unlock()
	before := c.status
	change(&c.status)
	if c.status != before {
		c.Emit(protocol.Event{Type: protocol.StatusChanged, Status: new(c.status)})
	}
}

func (c *Chat) firstStatus() protocol.Status {
	history := c.branch.History()
	status := protocol.Status{
		Chat: c.branch.ID(), Workspace: c.Root, Mode: protocol.Mode(c.StartMode()), AfterPlan: c.firstAfterPlan(),
		Provider: c.Options.Provider, Linked: c.SSH, Used: agent.CountedTokens(history), Resumable: unfinished(history),
		Usage: Usage(history),
	}
	status.Model, status.Window = c.model.describe(history)
	if c.worktree != nil {
		status.Worktree = &protocol.Worktree{Branch: c.worktree.Branch, Origin: c.worktree.Origin}
	}
	return status
}

// SetMode changes the permission mode, from the next tool call and for an open question. Any
// goroutine may call it.
func (c *Chat) SetMode(mode permission.Mode) {
	was := c.Status()
	keepsMore := mode.KeepsFiles() || mode == permission.Plan
	if keepsMore && was.RunningJobs > 0 && was.Mode != protocol.Mode(mode) {
		c.Notify("The jobs that are running keep the access that they were started with. /jobs lists and stops them.")
	}
	c.changeStatus(func(status *protocol.Status) {
		c.Gate.Change(func(p *permission.Policy) { p.Mode = mode })
		if status.Mode != protocol.ModePlan {
			status.AfterPlan = status.Mode
		}
		status.Mode, c.modeChosen = protocol.Mode(mode), true
	})
}

// ModeChosen reports whether SetMode has taken the choice from the settings.
func (c *Chat) ModeChosen() bool {
	c.statusMu.Lock()
	defer c.statusMu.Unlock()
	return c.modeChosen
}

// ResetMode takes the mode that the settings have now.
func (c *Chat) ResetMode() error {
	if err := c.Settings.Reread(); err != nil {
		return err
	}
	c.SetMode(c.StartMode())
	c.changeStatus(func(*protocol.Status) { c.modeChosen, c.modeInSettings = false, c.Settings.PermissionMode != "" })
	return nil
}

func (c *Chat) noteModel(history []chat.Event) {
	name, window := c.model.describe(history)
	c.changeStatus(func(status *protocol.Status) { status.Model, status.Window = name, window })
}

func (c *Chat) noteJobs(running int) {
	c.changeStatus(func(status *protocol.Status) { status.RunningJobs = running })
}

func (c *Chat) noteHistory() {
	history := c.branch.History()
	c.changeStatus(func(status *protocol.Status) {
		status.Used, status.Resumable = agent.CountedTokens(history), unfinished(history)
		status.Usage = Usage(history)
		if status.Title == "" && len(history) == 1 && history[0].Message != nil {
			status.Title = chat.TitleFor(history[0].Message.Text, history[0].Message.Images)
		}
	})
}

// Describe brings up to date what a command may have changed of the status.
func (c *Chat) Describe(ctx context.Context) {
	summary, _ := c.Chats.Find(ctx, c.branch.ID()) // A chat without a message has no title.
	below, _ := workspace.Within(c.Root, c.Dir)
	if c.Dir == c.Root {
		below = ""
	}
	linked := cmp.Or(c.Tools.Linked(), c.SSH)
	c.changeStatus(func(status *protocol.Status) { status.Title, status.Dir, status.Linked = summary.Title, below, linked })
}

// DescribeSandbox adds the sandbox to the status. Finding it out may start a process. Any goroutine may call it.
func (c *Chat) DescribeSandbox() {
	standing := c.Tools.Standing(context.Background(), c.Gate.Policy().Mode)
	failure := ""
	if standing.Failure != nil {
		failure, _, _ = strings.Cut(standing.Failure.Error(), "\n")
	}
	c.changeStatus(func(status *protocol.Status) {
		status.Sandbox, status.SandboxNetwork = standing.Kind, string(standing.Network)
		status.SandboxAsks, status.SandboxError = standing.Asks, failure
	})
}

// unfinished reports whether the model still owes an answer.
func unfinished(history []chat.Event) bool {
	last := lastMessage(history)
	return last.Message != nil && (last.Kind != chat.Assistant || last.Stopped || last.Remark != "" || len(last.Message.Calls) > 0)
}

// lastMessage returns the zero Event if there is none.
func lastMessage(history []chat.Event) chat.Event {
	for _, e := range slices.Backward(history) {
		if e.Message != nil {
			return e
		}
	}
	return chat.Event{}
}
