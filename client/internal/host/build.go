package host

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/command"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/shared/protocol"
)

// build gives the chat its tools and gate from a, which it owns from now on. If that fails, it keeps those that it has.
func (c *openChat) build(ctx context.Context, a *app.App, branch *chat.Branch) error {
	h := c.host
	settings := c.currentSettings()
	settings.Profile = settings.remembered().Profile
	live, err := running.New(h.ctx, a, branch, running.Options{
		Options: settings.Options, Emit: c.relay, Asker: c.questions, Steering: c.takeSteering,
		Approvals: c.questions.takeApprovals, OtherAtWork: c.otherAtWork, Sync: h.sync.syncer, MoreTools: h.options.Tools,
	})
	if err != nil {
		_ = a.Close() // The failure above is the one to report.
		return err
	}

	c.changing.Lock()
	old, oldApp := c.live, c.app
	c.live, c.app = live, a
	// A change that came while this was being built went to the old one.
	err = c.applyChoices(c.currentSettings().Mode, c.currentSettings().Model)
	c.emit(protocol.Event{Type: protocol.StatusChanged, Status: new(live.Status())})
	c.changing.Unlock()

	if old == nil {
		c.feed.setHistory(running.Entries(branch.History()))
		err = errors.Join(err, c.recallTask(ctx))
	} else {
		c.tellOfEndingJobs(ctx, old)
		old.Close()
		_ = oldApp.Close() // It holds only connections.
	}
	c.describe(ctx)
	if h.options.Daemon {
		// That may start a process, which opening need not wait for.
		c.later(func(context.Context) { c.live.DescribeSandbox() })
	}
	return err
}

// describe brings the status and the commands up to date.
func (c *openChat) describe(ctx context.Context) {
	c.live.Describe(ctx)
	if c.host.options.Daemon {
		c.feed.setCommands(command.All(c.live))
	} else {
		// Print mode completes nothing, and needs only the aliases.
		c.feed.setCommands(command.Named(c.live))
	}
}

// release ends the chat's processes, and then its streams.
func (c *openChat) release() {
	if err := c.live.DropUnusedWorktree(context.WithoutCancel(c.host.ctx)); err != nil {
		c.host.options.Log.Warn("an unused worktree stays", "chat", c.id, "code", protocol.CodeOf(err))
	}
	c.live.Close()
	_ = c.app.Close() // It holds only connections.
	c.idle.Stop()
	c.feed.close()
}

// restart builds the chat anew, for what a running one holds fixed.
func (c *openChat) restart(ctx context.Context) error {
	c.keepChoices()
	a, err := c.loadApp(ctx)
	if err != nil {
		return err
	}
	defer c.host.sync.start()
	return c.build(ctx, a, c.live.Branch())
}

// moveTo has the chat go on in another workspace.
func (c *openChat) moveTo(ctx context.Context, workspace string) error {
	from := c.live.Root
	c.mu.Lock()
	c.settings.Workspace = workspace
	c.mu.Unlock()
	if err := c.restart(ctx); err != nil {
		return err
	}
	return c.live.NoteMove(ctx, from)
}

// configure changes the mode and the model at once, and leaves the rest until no request runs.
func (c *openChat) configure(change protocol.Change) error {
	if err := c.changeChoices(change); err != nil {
		return err
	}
	if change.Reload || change.Restart || len(change.Release) > 0 {
		c.reloadLater(change)
	}
	return nil
}

func (c *openChat) reloadLater(change protocol.Change) {
	c.later(func(ctx context.Context) {
		if err := c.reload(ctx, change); err != nil {
			c.emit(protocol.Event{Type: protocol.Noticed, Code: protocol.CodeOf(err), Text: err.Error()})
		}
	})
}

func (c *openChat) changeChoices(change protocol.Change) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	if len(change.Release) > 0 {
		if err := c.live.ReleaseModel(change.Release); err != nil {
			return err
		}
	}
	if err := c.applyChoices(change.Mode, change.Model); err != nil {
		return err
	}

	status := c.live.Status()
	c.mu.Lock()
	c.settings.release(change.Release)
	c.settings.KeepAfterPlan(status)
	if change.Mode != "" {
		c.settings.Mode = change.Mode
	}
	if change.Model != "" {
		c.settings.Model = change.Model
	}
	c.mu.Unlock()

	if change.Mode != "" && c.host.options.Daemon {
		c.live.DescribeSandbox()
	}
	return c.rememberSettings()
}

// applyChoices needs the lock changing. An empty mode or model is left as it is.
func (c *openChat) applyChoices(mode protocol.Mode, model string) error {
	if mode != "" && mode != c.live.Status().Mode {
		c.live.SetMode(permission.Mode(mode))
	}
	if model == "" {
		return nil
	}
	return c.live.SetModel(model)
}

// keepChoices notes what slash commands have chosen, so that it outlasts a restart and passes to the next chat.
func (c *openChat) keepChoices() {
	c.changing.Lock()
	defer c.changing.Unlock()
	status, model := c.live.Status(), c.live.ModelChosen()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live.ModeChosen() {
		c.settings.Mode = status.Mode
	}
	c.settings.KeepAfterPlan(status)
	if model != "" {
		c.settings.Model = model
	}
	c.settings.SSH, c.settings.Folders = status.Linked, c.live.AddedFolders()
}

func (c *openChat) reload(ctx context.Context, change protocol.Change) error {
	if slices.Contains(change.Release, modeSetting) {
		c.live.Settings.Release(modeSetting)
		if err := c.live.ResetMode(); err != nil {
			return err
		}
		c.mu.Lock()
		c.settings.Mode = ""
		c.mu.Unlock()
	}
	// A reload reads only the person's own file again. A restart ends the chat's background jobs.
	if change.Restart || change.Reload && c.app.Project().Outdated() {
		return c.restart(ctx)
	}
	c.live.Settings.Release(change.Release...)
	defer c.describe(ctx)
	if c.host.options.Daemon {
		defer c.live.DescribeSandbox()
	}
	return c.live.Reload(ctx)
}
