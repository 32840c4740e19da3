package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// open returns the chat that opening names, open.
func (h *Host) open(ctx context.Context, opening protocol.Opening) (*openChat, error) {
	c, err := h.findOrLoad(ctx, opening)
	if err != nil || !opening.Worktree {
		return c, err
	}
	if err := c.whenIdle(ctx, c.moveToWorktree); err != nil {
		c.closeWhenUnused()
		return nil, err
	}
	return c, nil
}

func (h *Host) findOrLoad(ctx context.Context, opening protocol.Opening) (*openChat, error) {
	if err := h.addLimitsOfProfile(&opening.Options); err != nil {
		return nil, err
	}
	newID := chat.NewID()
	if opening.IfNew {
		if _, err := h.task(ctx, opening.Chat); errors.Is(err, chat.ErrNotFound) {
			newID, opening.Chat = opening.Chat, ""
		}
	}
	if opening.Join && opening.Chat != "" {
		id, branch := chat.SplitRef(opening.Chat)
		summary, err := h.task(ctx, id)
		if err != nil {
			return nil, err
		}
		if c, _ := h.find(summary.Chat); c != nil && branch == "" && c.trusts(opening.CAFile) && c.keepOpen() {
			return c, nil
		}
	}

	c := newOpenChat(h, opening.Options)
	c.id = newID
	if like, _ := h.find(opening.Like); like != nil {
		c.settings = like.currentSettings().passedTo(opening.Options, like.status().Workspace)
		if err := h.addLimitsOfProfile(&c.settings.Options); err != nil {
			return nil, err
		}
	}
	a, branch, err := c.choose(ctx, opening)
	if err != nil {
		return nil, err
	}
	return h.start(ctx, c, a, branch, opening)
}

// choose finds the branch that opening means, and loads the App for it.
func (c *openChat) choose(ctx context.Context, opening protocol.Opening) (a *app.App, branch *chat.Branch, err error) {
	h, ref := c.host, opening.Chat
	if ref != "" && (opening.Join || opening.Dir == "" && opening.Workspace == "") {
		if err := c.recall(ctx, ref, opening.Join); err != nil {
			return nil, nil, err
		}
	}
	if a, err = c.loadApp(ctx); err != nil {
		return nil, nil, err
	}

	if ref == "" && !opening.Continue {
		return a, h.store.StartAs(c.id), nil
	}
	if !opening.Join {
		err = h.sync.pullNews(ctx, a.Warn)
	}
	if err == nil && opening.Continue {
		ref, err = a.LatestChat(ctx, h.originOf)
	}
	if err == nil {
		branch, err = h.store.Resume(ctx, ref)
	}
	recalls := opening.Continue && opening.Join
	if err == nil && recalls {
		err = c.recall(ctx, ref, true)
	}
	var hasEndpoint bool
	if err == nil {
		hasEndpoint, err = c.recallEndpoint(branch)
	}
	if err != nil {
		_ = a.Close() // The failure above is the one to report.
		return nil, nil, err
	}
	if moved := c.followWorktree(ctx, branch.ID(), a.Root); moved || recalls || hasEndpoint {
		_ = a.Close() // It holds only connections.
		a, err = c.loadApp(ctx)
	}
	return a, branch, err
}

// recall has a stored chat open in its own folder, if that is still there, and with withOptions as it last did.
func (c *openChat) recall(ctx context.Context, ref string, withOptions bool) error {
	id, _ := chat.SplitRef(ref)
	stored, err := c.host.store.Find(ctx, id)
	if err != nil {
		return err
	}
	o := &c.settings.Options
	if own := c.host.optionsIn(stored.Folder, *o); own != nil {
		*o = *own
	}
	if !withOptions {
		return nil
	}
	return c.recallOptions(ctx, stored.ID)
}

// recallOptions gives a chat that a daemon has run the options that it last had.
func (c *openChat) recallOptions(ctx context.Context, id string) error {
	last, err := c.host.store.LastTask(ctx, id)
	if last.State != "" {
		c.settings.Options = laidOver(last.Options, c.settings.Options)
	}
	return err
}

// optionsIn returns the options that open a chat in its own folder. It returns nil if that is gone,
// or would lack the settings that the chat ran with.
func (h *Host) optionsIn(folder chat.Folder, given protocol.Options) *protocol.Options {
	if !workspace.IsFolder(folder.Workspace) {
		return nil
	}
	own := given
	// Trust was given to the caller's folder.
	own.TrustProject = given.TrustProject && cmp.Or(given.Workspace, given.Dir) == cmp.Or(folder.Start, folder.Workspace)
	own.Dir, own.Workspace = folder.Workspace, folder.Workspace
	if folder.Start == "" {
		return &own
	}

	// The settings in Start chose the workspace. They still do only while they are trusted and unchanged.
	own.Dir, own.Workspace = folder.Start, ""
	options := h.appOptions(own)
	options.Warn = func(protocol.Code, string) {}
	a, err := app.Load(options)
	if err != nil {
		return nil
	}
	defer a.Close()
	if a.Root != folder.Workspace {
		return nil
	}
	return &own
}

// start makes c the open chat of that branch. If another has it and is in use, that one stays.
func (h *Host) start(ctx context.Context, c *openChat, a *app.App, branch *chat.Branch, opening protocol.Opening) (*openChat, error) {
	c.id = branch.ID()
	if err := c.build(ctx, a, branch); err != nil {
		return nil, err
	}
	if note := branchNote(branch); note != nil {
		c.warn(note.Code, note.Message)
	}
	if other, _ := h.find(c.id); other != nil && (!opening.Join || !other.trusts(opening.CAFile)) {
		// What it has started ends with it, as the chat's processes do with a program that had it open.
		other.closeIfUnused()
	}

	open, err := h.add(c)
	if open == c {
		h.sync.start()
		return c, nil
	}
	c.release()
	if err != nil {
		return nil, err
	}
	return open, open.adapt(ctx, opening, branch)
}

// trusts reports whether the chat has that file of certificate authorities, if one is named.
func (c *openChat) trusts(caFile string) bool {
	return caFile == "" || caFile == c.currentSettings().CAFile
}

// adapt gives a chat that is in use as much of a new opening as it can take.
func (c *openChat) adapt(ctx context.Context, opening protocol.Opening, branch *chat.Branch) error {
	if !c.trusts(opening.CAFile) {
		return protocol.Errorf(protocol.CodeBusy,
			"the chat %s is in use without those certificate authorities\nStop its task and close its windows first.", c.id)
	}
	if !opening.Join {
		if limit := c.currentSettings().lacks(opening.Options); limit != "" {
			return protocol.Errorf(protocol.CodeBusy, "the chat %s is in use without %s\nStop its task and close its other windows, or go on without that limit.", c.id, limit)
		}
		mode := cmp.Or(opening.Mode, c.stricterDefault(opening.DefaultMode))
		if err := c.configure(protocol.Change{Mode: mode, Model: opening.Model}); err != nil {
			return err
		}
	}
	if _, named := chat.SplitRef(opening.Chat); named == "" {
		return nil
	}
	return c.whenIdle(ctx, func(context.Context) error {
		c.live.SwitchBranch(branch)
		return nil
	})
}

// stricterDefault returns a new caller's default mode, if the chat is in a looser one only because that
// was another caller's default. Otherwise it returns "".
func (c *openChat) stricterDefault(wanted protocol.Mode) protocol.Mode {
	c.changing.Lock()
	defer c.changing.Unlock()
	current := c.live.Status().Mode
	stricter := protocol.Stricter(current, wanted)
	if stricter == current || !c.live.InDefaultMode() {
		return ""
	}
	return stricter
}

func (h *Host) appOptions(o protocol.Options) app.Options {
	options := h.options.App
	options.Dir, options.Workspace = cmp.Or(o.Dir, o.Workspace), o.Workspace
	if len(o.Env) > 0 {
		options.Env = environ.Of(o.Env)
	}
	options.TrustProject, options.Asker = o.TrustProject, ask.NoOne{}
	options.Overrides = map[string]string{modeSetting: string(o.Mode), "openai_model": o.Model, "provider": o.Provider}
	options.Profile, options.CAFile = o.Profile, cmp.Or(o.CAFile, options.CAFile)
	options.Overrides["registry"] = h.options.App.Overrides["registry"]
	return options
}

// loadApp reads the settings as the chat's options have them, and readies the workspace.
func (c *openChat) loadApp(ctx context.Context) (*app.App, error) {
	h, settings := c.host, c.currentSettings()
	options := h.appOptions(settings.Options)
	if !filepath.IsAbs(options.Dir) {
		return nil, invalid("the chat needs a folder, as an absolute path")
	}
	options.Warn = c.warn
	a, err := app.Load(options)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeSettings, "%w", err)
	}
	for _, key := range settings.released {
		if options.Overrides[key] == "" {
			a.Settings.Release(key)
		}
	}
	err = h.checkPaths(a.Settings.Paths)
	if err == nil {
		err = a.PrepareWorkspace(ctx, settings.Core)
	}
	if err == nil {
		err = h.sync.follow(ctx, a)
	}
	if err != nil {
		_ = a.Close() // The failure above is the one to report.
		return nil, err
	}
	return a, nil
}

// branchNote tells the person that a chat lacks a message, or has branches other than the open one, if so.
func branchNote(branch *chat.Branch) *protocol.Error {
	if branch.Incomplete {
		return protocol.Errorf("", "a message of this chat has not reached this machine, so the model gets only what follows it; "+
			"`agent-code sync`, here or on the machine that wrote it, says why")
	}
	if len(branch.Others) == 0 {
		return nil
	}
	other := fmt.Sprintf("%s@%s", branch.ID(), branch.Others[0].ID.Short())
	return protocol.Errorf(protocol.CodeBranches, "this chat has %d branches, and another is %s", len(branch.Others)+1, other)
}
