package view

import (
	"context"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/shared/protocol"
)

// applyOverview needs the lock.
func (v *View) applyOverview(overview protocol.Overview) {
	s := &v.state
	for _, now := range overview.Chats {
		at := slices.IndexFunc(s.Chats, func(before protocol.Summary) bool { return before.Chat == now.Chat })
		if at >= 0 && v.used[now.Chat] && now.Chat != s.Status.Chat {
			v.tellOf(s.Chats[at].State, now)
		}
	}
	changed := overview.Revision != v.revision || !slices.Equal(s.Chats, overview.Chats)
	s.Chats, s.Status.Sync, v.revision = overview.Chats, overview.Sync, overview.Revision
	s.Status.Sync.Error = remedy.Interactive.Add(overview.Sync.Code, overview.Sync.Error)
	if v.stopOpening != nil && v.stopJob == nil {
		s.Job = overview.Pulling
	}
	if changed {
		v.link.do(v.link.keepJobChats)
	}
	if changed && s.At.Page == page.Chats {
		v.refresh()
	}
}

// tellOf calls the person back to a chat of theirs that is out of view.
func (v *View) tellOf(before protocol.State, now protocol.Summary) {
	var text string
	switch {
	case now.State == before:
		return
	case now.State == protocol.Waiting:
		text = fmt.Sprintf("“%s” needs your answer", now.Title)
	case before.Busy() && now.State == protocol.Done:
		text = fmt.Sprintf("“%s” is done", now.Title)
	case before.Busy() && now.State == protocol.Failed:
		text = fmt.Sprintf("“%s” has failed", now.Title)
	default:
		return
	}
	v.state.Alert.send(text)
	v.state.Toast.send(text + ".")
}

// whileOpening returns the context of a call to Open, which may wait for newer messages from other
// machines. That looks like an action at work, and Cancel and Close end it likewise.
func (v *View) whileOpening(ctx context.Context) (_ context.Context, done func()) {
	ctx, stop := context.WithCancel(ctx)
	v.change(func(*State) { v.stopOpening = stop })
	return ctx, func() {
		stop()
		v.change(func(s *State) {
			v.stopOpening = nil
			if v.stopJob == nil {
				s.Job = nil
			}
		})
	}
}

// optionsFor returns what a chat in that workspace is opened with: the flags that the view was
// started with. Trust was said of its own folder, and a loose mode of its own project.
func (v *View) optionsFor(root string) protocol.Options {
	v.mu.Lock()
	options := v.options.Opening.Options
	v.mu.Unlock()
	if root == v.home || root == "" {
		return options
	}
	options.Workspace = root
	options.TrustProject = options.TrustProject && workspace.InMainCheckout(root) == v.home
	strict := options.Mode == protocol.ModeAsk || options.Mode == protocol.ModePlan
	if !strict && workspace.ProjectOf(root) != workspace.ProjectOf(v.home) {
		if options.Mode == protocol.ModeAcceptEdits {
			options.DefaultMode = options.Mode // The usual default would allow more than the flag does.
		}
		options.Mode = ""
	}
	return options
}

func (v *View) status() (status Status) {
	v.Read(func(s *State) { status = s.Status })
	return status
}

// reopening names the chat in view, for a host that may not have it open.
func (v *View) reopening() protocol.Opening {
	status := v.status()
	opening := protocol.Opening{Options: v.optionsFor(status.Workspace)}
	opening.Mode, opening.SSH = status.Mode, status.Linked
	opening.KeepAfterPlan(status.Status)
	if v.hasHistory() {
		opening.Chat, opening.Join = status.Chat, true
		opening.Model, opening.Provider, opening.Profile = "", "", ""
	}
	return opening
}

// openChat shows "CHAT" or "CHAT@BRANCH", in its own folder if that is still there. It needs the lock.
func (v *View) openChat(ref string) {
	v.switchChat(func() {
		// The host finds the chat's own folder. This one is for a chat that has none, and for the trust that was given to it.
		root := v.status().Origin()
		id, _ := chat.SplitRef(ref)
		if err := v.link.connect(true); err == nil {
			// Opening it reports one that is not found.
			if found, err := v.link.host.List(v.link.ctx, id); err == nil && found[0].Workspace == v.home {
				root = v.home
			}
		}
		v.link.open(protocol.Opening{Chat: ref, Join: true, Options: v.optionsFor(root)})
	})
}

// reopenInOwnFolder closes the chat in view, which was opened in another folder than its own.
func (v *View) reopenInOwnFolder() {
	v.link.call(func(ctx context.Context, host Host, chat string) error {
		v.link.unfollowChat()
		return host.Close(ctx, chat)
	})
}

// OpenChat shows another chat. The task of the one in view goes on.
func (v *View) OpenChat(ref string) {
	v.change(func(*State) { v.openChat(ref) })
	v.Go(page.Address{Page: page.Chat})
}

// NewChat shows an empty chat in the same folder, with the same mode and model. The task of the one in view goes on.
func (v *View) NewChat() {
	v.change(func(*State) { v.newChat("", false) })
	v.Go(page.Address{Page: page.Chat})
}

// newChat takes an empty root for the present one. It needs the lock.
func (v *View) newChat(root string, inWorktree bool) {
	v.switchChat(func() {
		status := v.status()
		if root == "" {
			root = status.Origin()
		}
		opening := protocol.Opening{Worktree: inWorktree, Options: v.optionsFor(root)}
		if workspace.ProjectOf(root) == workspace.ProjectOf(status.Origin()) {
			opening.Like, opening.SSH = v.link.chat, status.Linked
		}
		v.link.open(opening)
	})
}

// busyChats lists the chats that this view has used and that are at work. It needs the lock.
func (v *View) busyChats() (busy []string) {
	s := &v.state
	if v.stoppedAll {
		return nil
	}
	if s.Busy() {
		busy = append(busy, s.Status.Chat)
	}
	for _, other := range s.Others() {
		if v.used[other.Chat] {
			busy = append(busy, other.Chat)
		}
	}
	return busy
}

// Busy lists the chats at work that this view shows, or has started or sent to.
func (v *View) Busy() (busy []string) {
	v.Read(func(*State) { busy = v.busyChats() })
	return busy
}

func (v *View) idleChats() (idle []string) {
	v.Read(func(*State) {
		busy := v.busyChats()
		for id, used := range v.used {
			if used && !slices.Contains(busy, id) {
				idle = append(idle, id)
			}
		}
	})
	return idle
}

// Alongside is what a second view opens to show the same chat, unless that is in another folder by now.
func (v *View) Alongside() protocol.Opening {
	opening := protocol.Opening{Options: v.optionsFor(v.home)}
	if status := v.status(); status.Origin() == v.home {
		opening.Chat, opening.Join = status.Chat, true
	}
	return opening
}
