package page

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
	"github.com/agent-code/agent-code/shared/skill"
)

// maxPlaceName leaves room for the title in a narrow terminal.
const maxPlaceName = 20

func chats(ctx context.Context, env *Env, at Address) (Page, error) {
	newChat := act("n", "New chat", func(context.Context, *Env) (Done, error) { return Done{NewChat: true, Go: Address{Page: Chat}}, nil })
	p := Page{Title: "Chats", Search: "Search every message", Actions: []*Action{newChat.toned(Good), newWorktreeChat()}}
	store, err := env.Chats(ctx)
	if err != nil {
		return p, err
	}
	if at.Item != "" {
		return branches(ctx, store, at.Item)
	}
	if at.Query == "" {
		all, err := store.Latest(ctx, maxRows+1)
		p.Sections = byProject(env, all)
		return p, err
	}
	found, err := store.Search(ctx, at.Query)
	rows := make([]Row, len(found))
	for i, match := range found[:min(len(found), maxRows)] {
		rows[i] = chatRow(env, chat.TaskSummary{Summary: match.Summary})
		rows[i].Open = openMatch(match)
		rows[i].Detail = cmp.Or(match.Excerpt, match.Place(env.Settings.Paths.Home))
	}
	p.Sections = []Section{list("", "No chat matches.", rows)}
	return p, err
}

// byProject has a section for each project, in the order of their latest chats. Chats that need an answer come first.
func byProject(env *Env, all []chat.TaskSummary) (sections []Section) {
	if len(all) == 0 {
		return []Section{{Empty: "There are no chats yet."}}
	}
	rank := func(one chat.TaskSummary) int { return urgency(env.listed(one.ID).State) }
	slices.SortStableFunc(all, func(a, b chat.TaskSummary) int { return rank(a) - rank(b) })

	home, projects := env.Settings.Paths.Home, map[string]string{"": ""}
	for _, one := range all[:min(len(all), maxRows)] {
		if _, known := projects[one.Workspace]; !known {
			projects[one.Workspace] = workspace.ProjectOf(one.Workspace)
		}
		project := one.Summary
		project.Workspace = projects[one.Workspace]
		row, title := chatRow(env, one), project.Place(home)
		if row.Detail == "" && one.Workspace != project.Workspace {
			row.Detail = placeInProject(env, one.Summary)
		}
		at := slices.IndexFunc(sections, func(s Section) bool { return s.Title == title })
		if at < 0 {
			at, sections = len(sections), append(sections, Section{Title: title})
		}
		sections[at].Rows = append(sections[at].Rows, row)
	}
	if len(all) > maxRows {
		sections = append(sections, Section{Empty: "Search reaches the earlier chats."})
	}
	return sections
}

func placeInProject(env *Env, one chat.Summary) string {
	if own, _ := env.worktrees().Find(one.Workspace); own != nil {
		return "worktree " + own.Branch
	}
	return one.Place(env.Settings.Paths.Home)
}

// urgency orders the states of chats, the most pressing first.
func urgency(state protocol.State) int {
	switch state {
	case protocol.Waiting:
		return 0
	case protocol.Running:
		return 1
	}
	return 2
}

// listed returns what the host last said of a chat. It is the zero value for one that is neither at work nor recent.
func (e *Env) listed(id string) protocol.Summary {
	if at := slices.IndexFunc(e.Listed, func(one protocol.Summary) bool { return one.Chat == id }); at >= 0 {
		return e.Listed[at]
	}
	return protocol.Summary{}
}

// StateTag words how a chat's work stands.
func StateTag(state protocol.State) Tag {
	switch state {
	case protocol.Waiting:
		return Tag{"needs an answer", Warn}
	case protocol.Running:
		return Tag{string(state), Good}
	case protocol.Failed:
		return Tag{string(state), Bad}
	}
	return Tag{string(state), Quiet}
}

func chatRow(env *Env, one chat.TaskSummary) Row {
	now := env.listed(one.ID)
	meta := skill.Shorten(filepath.Base(one.Place(env.Settings.Paths.Home)), maxPlaceName) + " · " + when(one.Updated)
	row := Row{Title: one.Title, Detail: now.Asks, Meta: meta, Open: OpenChat(one.ID), Actions: []*Action{
		fork(one.ID), {Key: "b", Label: "Branches", Go: Address{Page: Chats, Item: one.ID}}, deleteChat(one.Summary),
	}}
	if one.ID == env.ChatID {
		row.Tags = append(row.Tags, Tag{"open", Good})
	}
	if now.RunningJobs > 0 {
		row.Tags = append(row.Tags, Tag{transcript.Count(now.RunningJobs, "job"), Good})
	}
	// The host lists every chat that is at work.
	if one.State == protocol.Running {
		one.State = protocol.Stopped
	}
	if state := cmp.Or(now.State, one.State); state != "" {
		row.Tags = append(row.Tags, StateTag(state))
	}
	return row
}

// SwitchChat lets the person pick one of the chats that are at work or recent. The first is the one that most needs them.
func SwitchChat() *Action {
	return act("", "Switching", func(ctx context.Context, env *Env) (Done, error) {
		others := slices.DeleteFunc(slices.Clone(env.Listed), func(one protocol.Summary) bool { return one.Chat == env.Status.Chat })
		if len(others) == 0 {
			return Done{Say: "There is no other chat."}, nil
		}
		slices.SortStableFunc(others, func(a, b protocol.Summary) int { return urgency(a.State) - urgency(b.State) })
		var options []Choice
		for _, one := range others {
			label := ProjectName(one) + ": " + chat.OneLine(one.Title, 50)
			options = append(options, Choice{Value: one.Chat, Label: label, Note: StateTag(one.State).Text})
		}
		chosen, err := env.pick(ctx, Dialog{Title: "Go to which chat?", Choices: options, Current: options[0].Value})
		if err != nil {
			return Done{}, err
		}
		return Done{Open: chosen, Go: Address{Page: Chat}}, nil
	})
}

// ProjectName is the short name of a chat's project.
func ProjectName(one protocol.Summary) string {
	if one.Project == "" {
		return "elsewhere"
	}
	return filepath.Base(one.Project)
}

func branches(ctx context.Context, store *chat.Store, id string) (Page, error) {
	tree, err := store.Load(ctx, id)
	var rows []Row
	for _, branch := range tree.Branches() {
		rows = append(rows, Row{Title: branch.LastRequest, Meta: when(branch.Updated), Open: OpenChat(branch.Ref), Actions: []*Action{fork(branch.Ref)}})
	}
	return Page{
		Title: tree.Title, Sections: []Section{list("Branches", "It has no message.", rows)},
		Lead: "A chat branches when a message is edited, or when two machines go on with it at once.",
	}, err
}

// OpenChat shows "CHAT" or "CHAT@BRANCH".
func OpenChat(ref string) *Action {
	return act("", "Opening", func(ctx context.Context, env *Env) (Done, error) {
		done := Done{Open: ref, Go: Address{Page: Chat}}
		// The host knows the chats that have no message yet, and reports one that is not there.
		if done.Workspace, _ = env.WorkspaceFor(ctx, ref); done.Workspace != "" {
			done.Say = "Now in the chat's folder, " + filepath.Base(done.Workspace) + "."
		}
		return done, nil
	})
}

// openMatch shows a branch that has what a search found.
func openMatch(match chat.Match) *Action {
	return act("", "Opening", func(ctx context.Context, env *Env) (Done, error) {
		store, err := env.Chats(ctx)
		if err != nil {
			return Done{}, err
		}
		tree, err := store.Load(ctx, match.ID)
		if err != nil {
			return Done{}, err
		}
		refs, all := tree.BranchesWith(match.Event), tree.Branches()
		// A title is in no branch. A chat at work cannot leave its own, which is the first.
		if len(refs) == 0 || len(refs) == len(all) || env.listed(match.ID).State.Busy() && refs[0] == all[0].Ref {
			return OpenChat(match.ID).Run(ctx, env)
		}
		return OpenChat(refs[0]).Run(ctx, env)
	})
}

func fork(ref string) *Action {
	return act("f", "Fork", func(ctx context.Context, env *Env) (Done, error) {
		store, err := env.Chats(ctx)
		if err != nil {
			return Done{}, err
		}
		branch, err := store.Resume(ctx, ref)
		if err == nil {
			branch, err = branch.Fork(ctx)
		}
		if err != nil {
			return Done{}, err
		}
		return Done{Open: branch.ID(), Go: Address{Page: Chat}, Say: "You are in a copy of the chat.", Sync: true}, nil
	})
}

func deleteChat(summary chat.Summary) *Action {
	return act("x", "Delete", func(ctx context.Context, env *Env) (Done, error) {
		// Its task would bring it back.
		if env.listed(summary.ID).State.Busy() {
			return Done{}, errors.New("this chat is at work; open it and stop its task first")
		}
		if err := env.worktrees().CheckDeletable(summary.ID, summary.Workspace); err != nil {
			return Done{}, err
		}
		detail, hasJobs := summary.Title, env.listed(summary.ID).RunningJobs > 0
		if hasJobs {
			detail += "\n\nIts background jobs end too."
		}
		err := ask.Confirm(ctx, env.Asker, "Delete this chat, on every machine that syncs it?", detail)
		if err == nil && hasJobs {
			err = stopJobs(ctx, env, summary.ID)
		}
		if err != nil {
			return Done{}, err
		}
		store, err := env.Chats(ctx)
		if err != nil {
			return Done{}, err
		}
		return Done{Sync: true, NewChat: summary.ID == env.ChatID}, store.Delete(ctx, summary.ID)
	}).toned(Bad)
}
