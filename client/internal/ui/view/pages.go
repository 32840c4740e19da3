package view

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/shared/protocol"
)

// pageState is guarded by the view's lock.
type pageState struct {
	// actions are those of the page in view, whose ids count up from firstAction.
	actions     []page.Action
	firstAction int
	// stopLoad cancels the page that is loading, and stopJob the action that runs.
	stopLoad, stopJob context.CancelFunc
	// stopOpening cancels the opening of a chat, which may be waiting for a pull.
	stopOpening context.CancelFunc
	// queries has what each list was last searched for, so that going back to it finds the same.
	queries  map[page.Address]string
	welcomed bool
}

func (v *View) cancelPages() {
	stops := []context.CancelFunc{v.stopLoad, v.stopJob}
	// A message that was typed must still reach its chat.
	if len(v.sending) == 0 {
		stops = append(stops, v.stopOpening)
	}
	for _, stop := range stops {
		if stop != nil {
			stop()
		}
	}
	for _, dialog := range v.state.Dialogs {
		v.resolve(dialog.ID, page.Reply{}, context.Canceled)
	}
}

// Go shows a page.
func (v *View) Go(at page.Address) { v.change(func(*State) { v.show(at) }) }

// Back leaves the page in view.
func (v *View) Back() {
	v.change(func(s *State) {
		back := s.At.Parent()
		if s.Page != nil {
			back = s.Page.Back
		}
		back.Query = v.queries[back]
		v.show(back)
	})
}

// Search sets the query of the page in view, which stays until the new one has loaded.
func (v *View) Search(query string) {
	v.change(func(s *State) {
		query = strings.TrimSpace(query)
		if query != s.At.Query {
			s.At.Query = query
			v.refresh()
		}
	})
}

func (v *View) show(at page.Address) {
	s := &v.state
	if v.queries == nil {
		v.queries = map[page.Address]string{}
	}
	v.queries[page.Address{Page: s.At.Page, Item: s.At.Item, Part: s.At.Part}] = s.At.Query
	s.At, s.Page, s.Problem, v.actions = at, nil, "", nil
	v.refresh()
	if at.Page == page.Chat {
		v.welcome()
	}
}

// welcome asks what must be asked before a first task in the workspace. It needs the lock.
func (v *View) welcome() {
	if !v.welcomed && v.stopJob == nil {
		v.welcomed = true
		v.run(page.Welcome())
	}
}

// refresh needs the lock.
func (v *View) refresh() {
	if v.stopLoad != nil {
		v.stopLoad()
	}
	at := v.state.At
	if at.Page == page.Chat || v.closing {
		return
	}
	ctx, stop := context.WithCancel(progress.Listen(v.ctx, func(progress.Update) {}))
	v.stopLoad = stop
	v.workers.Go(func() {
		defer stop()
		loaded := page.Page{Back: at.Parent()}
		err := v.withEnv(v.warn, func(env *page.Env) (err error) {
			loaded, err = page.Load(ctx, env, at)
			return err
		})
		v.change(func(s *State) {
			if ctx.Err() != nil {
				return
			}
			v.number(&loaded)
			s.Page, s.Problem = &loaded, ""
			if err != nil {
				s.Problem = page.Sentence(err)
			}
		})
	})
}

func (v *View) withEnv(warn func(protocol.Code, string), do func(*page.Env) error) error {
	a, err := v.loadApp(v.warn)
	if err != nil {
		return err
	}
	defer a.Close()
	a.Warn, a.Settings.Warn = warn, warn
	env := &page.Env{App: a, Kept: &v.kept, Prompt: v.prompt, AwaitIdle: v.awaitIdle, Host: v.service}
	v.Read(func(s *State) {
		env.Status, env.Listed, env.Messages = s.Status.Status, s.Chats, slices.Clip(v.messages)
		if v.lastEntry != "" {
			env.ChatID = s.Status.Chat
		}
		if s.At.Page == page.Activity {
			env.Rows = slices.Clone(s.Transcript.Rows)
		}
	})
	return do(env)
}

// number gives every action an id that no other ever has, so a press on an outdated page does nothing. A page
// that looks as it did keeps its ids, or a press that crossed its reload would be lost.
func (v *View) number(p *page.Page) {
	all := slices.Clone(p.Actions)
	for _, section := range p.Sections {
		for _, row := range section.Rows {
			all = append(append(all, row.Open), row.Actions...)
		}
	}
	all, v.actions = slices.DeleteFunc(all, func(action *page.Action) bool { return action == nil }), nil
	for _, action := range all {
		v.actions = append(v.actions, *action)
	}
	count := func() {
		for i, action := range all {
			// Without its functions, a page can be compared.
			action.ID, action.Run = v.firstAction+i, nil
		}
	}
	count()
	same := reflect.DeepEqual(p, v.state.Page) || p.Live && reflect.DeepEqual(p.Head(), v.state.Page.Head())
	if !same {
		v.firstAction, v.serial = v.serial+1, v.serial+len(all)
		count()
	}
}

// Press runs an action of the page in view.
func (v *View) Press(id int) {
	v.change(func(*State) {
		if at := id - v.firstAction; at >= 0 && at < len(v.actions) {
			v.run(&v.actions[at])
		}
	})
}
