package view_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/host"
	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/view"
	"github.com/agent-code/agent-code/shared/protocol"
)

// machine has one host at a time, which its views share.
type machine struct {
	*World
	host     atomic.Pointer[host.Host]
	stopHost func()
	// opening holds up the views' calls of Open.
	opening sync.Mutex
}

func newMachine(t *testing.T, steps ...modeltest.Step) *machine {
	t.Parallel()
	m := &machine{World: NewWorld(t, steps...)}
	m.startHost()
	return m
}

func (m *machine) startHost() {
	h, stop := m.Host()
	m.host.Store(h)
	m.stopHost = func() {
		m.host.Store(nil)
		stop()
	}
}

type connection struct {
	protocol.Service
	m *machine
}

func (c connection) Open(ctx context.Context, opening protocol.Opening) (protocol.Status, error) {
	c.m.opening.Lock()
	defer c.m.opening.Unlock()
	return c.Service.Open(ctx, opening)
}

func (connection) Disconnect() {}

// screen is a view, with what a person does to one.
type screen struct {
	*view.View
	m *machine
}

func (m *machine) open(opening protocol.Opening) screen {
	m.T.Helper()
	opening.Dir, opening.Env = m.Dir, m.Env
	v, err := view.Open(m.Ctx, view.Options{
		App: app.Options{Env: environ.Of(m.Env), Dir: m.Dir}, Opening: opening, Start: page.Chat,
		Connect: func(context.Context, bool) (view.Host, error) {
			h := m.host.Load()
			if h == nil {
				return nil, errors.New("no host is running")
			}
			return connection{h.Service(Person()), m}, nil
		},
	})
	Check(m.T, err)
	m.T.Cleanup(v.Close)
	s := screen{v, m}
	s.until("its chat", func(now *view.State) bool { return now.Status.Chat != "" })
	return s
}

// until returns a copy of the state in which done has first reported true.
func (s screen) until(what string, done func(*view.State) bool) (then view.State) {
	s.m.T.Helper()
	s.m.Eventually(what, func() (is bool) {
		s.Read(func(now *view.State) {
			is, then = done(now), *now
			then.Transcript.Rows = slices.Clone(now.Transcript.Rows)
		})
		return is
	})
	return then
}

func (s screen) state() view.State { return s.until("nothing", func(*view.State) bool { return true }) }

func (s screen) say(text string) { s.Send(view.Draft{Text: text}) }

func (s screen) sees(text string) view.State {
	s.m.T.Helper()
	return s.until(text, func(now *view.State) bool {
		return slices.ContainsFunc(now.Transcript.Rows, func(row transcript.Row) bool { return row.Text == text })
	})
}

func (s screen) idle() view.State {
	s.m.T.Helper()
	return s.until("the task's end", func(now *view.State) bool { return !now.Busy() })
}

func (s screen) dialog() page.Dialog {
	s.m.T.Helper()
	return s.until("a dialog", func(now *view.State) bool { return len(now.Dialogs) > 0 }).Dialogs[0]
}

func (s screen) choose(choice string) page.Dialog {
	s.m.T.Helper()
	dialog := s.dialog()
	s.Answer(dialog.ID, page.Reply{Choice: choice})
	return dialog
}

// run starts an action that asks something, once the one before it has ended.
func (s screen) run(action *page.Action) {
	s.m.T.Helper()
	s.m.Eventually("the action to start", func() bool {
		s.Run(action)
		return len(s.state().Dialogs) > 0
	})
}

func (s screen) changeFolder(dir string) {
	s.m.T.Helper()
	s.run(page.ChooseWorkspace())
	s.choose(dir)
	s.choose(".")
}

func hangs(text string) modeltest.Step { return modeltest.Step{Text: text, Hang: true} }

func TestStopHandsBackEachMessageWholeAndToItsSender(t *testing.T) {
	m := newMachine(t, Says("one"), hangs("half"))
	first := m.open(protocol.Opening{})
	first.say("earlier")
	first.sees("one")
	earlier := first.idle().Transcript.Rows[0].Event
	second := m.open(first.Alongside())
	first.say("go")
	second.sees("half")

	picture := []protocol.Image{Picture()}
	drafts := []view.Draft{{Text: "with a picture", Images: picture}, {Images: picture}, {Text: "an edit", Instead: earlier}, {Text: "/cost"}}
	for _, draft := range drafts {
		first.Send(draft)
	}
	second.say("from the other")
	second.until("the queue", func(now *view.State) bool { return len(now.Queued) == 5 })
	first.until("the queue", func(now *view.State) bool { return len(now.Queued) == 5 })
	second.Stop()

	m.Equal(first.idle().Unsent, drafts)
	m.Equal(second.idle().Unsent, []view.Draft{{Text: "from the other"}})
	m.Equal(len(m.Model.Requests()), 2)
}

func TestNewChatDoesNotWaitAndStopDoesNotCancelIt(t *testing.T) {
	m := newMachine(t, hangs("half"), Says("in the new one"))
	s := m.open(protocol.Opening{})
	s.say("go")
	old := s.sees("half").Status.Chat
	s.NewChat()
	s.until("the new chat", func(now *view.State) bool { return now.Status.Chat != old && len(now.Others()) == 1 })
	s.Stop()
	s.say("hello")
	now := s.sees("in the new one")
	m.Equal([]any{now.Others()[0].Chat, now.Others()[0].State, len(m.Sent().Messages)}, []any{old, "running", 1})

	s.OpenChat(old)
	s.until("the old chat", func(now *view.State) bool { return now.Status.Chat == old })
	s.sees("half")
	s.NewChat()
	s.Stop()
	s.until("another new chat", func(now *view.State) bool { return now.Status.Chat != old && len(now.Transcript.Rows) == 0 })
}

func TestAfterChangeFolderTheNextMessageRunsThereInItsOwnMode(t *testing.T) {
	m := newMachine(t, hangs("half"), Writes("here", "written"), Says("done"))
	other := filepath.Join(filepath.Dir(m.Dir), "other")
	m.Write(filepath.Join(other, "a"), "")
	s := m.open(protocol.Opening{})
	s.say("/mode auto")
	s.say("go")
	m.Equal(s.sees("half").Status.Mode, protocol.ModeAuto)

	s.changeFolder(other)
	s.until("the other folder", func(now *view.State) bool { return now.Status.Workspace == other })
	s.say("write")
	m.Includes(s.choose("yes").Title, "Allow this call of write?")
	now := s.sees("done")
	m.Equal([]any{now.Status.Mode, m.Read(filepath.Join(other, "here")), m.Read("here")}, "[ask written missing]")
	m.Equal([]any{now.Others()[0].Workspace, now.Others()[0].Mode}, []any{m.Dir, "auto"})
}

func TestAMessageForAChatThatDoesNotOpenComesBack(t *testing.T) {
	m := newMachine(t)
	s := m.open(protocol.Opening{})
	m.opening.Lock()
	s.OpenChat("0123")
	s.say("meant for that one")
	m.opening.Unlock()
	now := s.until("the draft", func(now *view.State) bool { return len(now.Unsent) > 0 })
	m.Equal([]any{now.Unsent[0].Text, len(m.Model.Requests())}, "[meant for that one 0]")
	m.Includes(now.Transcript.Rows, "no such chat")
}

func TestAQuestionShowsInEveryViewAndANoCanSayWhatToDo(t *testing.T) {
	m := newMachine(t, Writes("a", ""), Says("understood"))
	first := m.open(protocol.Opening{})
	second := m.open(first.Alongside())
	first.say("write")
	first.dialog()
	second.choose(page.Instead)
	second.Dismiss(second.dialog().ID)
	second.choose(page.Instead)
	second.Answer(second.dialog().ID, page.Reply{Values: []string{"call it b"}})
	m.Equal(len(first.sees("understood").Dialogs), 0)
	m.Includes(m.Sent().Last().Text, "call it b")
}

func TestAModeThatIsTypedDuringATaskHoldsAtOnce(t *testing.T) {
	m := newMachine(t, Writes("a", "written"), Says("done"))
	s := m.open(protocol.Opening{})
	s.say("write")
	s.dialog()
	s.say("/model another")
	s.say("/mode accept-edits")
	s.sees("done")
	m.Equal([]string{m.Read("a"), m.Sent().Model}, "[written another]")
}

func TestLeavingAsksWhetherTheTaskGoesOn(t *testing.T) {
	for choice, want := range map[string]protocol.State{"keep": protocol.Running, "stop": protocol.Stopped} {
		t.Run(choice, func(t *testing.T) {
			m := newMachine(t, hangs("half"))
			s := m.open(protocol.Opening{})
			s.say("go")
			chat := s.sees("half").Status.Chat
			s.Leave()
			s.Dismiss(s.dialog().ID)
			m.Equal(s.state().Left, false)
			s.say("/exit")
			s.choose(choice)
			s.until("the end", func(now *view.State) bool { return now.Left })
			s.Close()
			m.Eventually(fmt.Sprint("the state ", want), func() bool {
				found, err := m.host.Load().Service(Person()).List(m.Ctx, chat)
				return err == nil && found[0].State == want
			})
			m.Equal(len(s.Busy()) == 1, want == protocol.Running)
		})
	}
}

func TestASecondWritingTaskIsOfferedAWorktree(t *testing.T) {
	m := newMachine(t, hangs("half"), Says("planned"), Writes("a", "written"), Says("done"))
	m.Commit()
	busy := m.open(protocol.Opening{})
	busy.say("the first")
	busy.sees("half")
	inMode := func(mode protocol.Mode) screen {
		s := m.open(protocol.Opening{Options: protocol.Options{Mode: mode}})
		s.until("the list", func(now *view.State) bool { return len(now.Others()) == 1 })
		return s
	}
	planning := inMode(protocol.ModePlan)
	planning.say("only read")
	planning.sees("planned")
	planning.idle()

	s := inMode(protocol.ModeAuto)
	s.say("the second")
	s.Dismiss(s.dialog().ID)
	s.until("the draft", func(now *view.State) bool { return len(now.Unsent) == 1 })
	s.say("the second")
	m.Includes(s.choose("yes").Detail, "the first")
	now := s.sees("done")
	m.Equal([]any{now.Status.Origin(), m.Read("a"), m.Read(filepath.Join(now.Status.Workspace, "a"))}, []any{m.Dir, "missing", "written"})

	s.Go(page.Address{Page: page.Worktree})
	shown := s.until("the review", func(now *view.State) bool { return now.Page != nil }).Page
	m.Equal([]string{shown.Sections[0].Rows[0].Title, shown.Actions[0].Label}, "[a Merge]")
}

func TestAViewGoesOnWithTheNextHost(t *testing.T) {
	m := newMachine(t, hangs("half"), Says("again"))
	s := m.open(protocol.Opening{})
	s.say("/mode auto")
	s.say("go")
	s.sees("half")
	s.say("not sent")
	s.until("the queue", func(now *view.State) bool { return len(now.Queued) == 1 })
	m.stopHost()
	m.Equal(s.idle().Unsent, []view.Draft{{Text: "not sent"}})

	m.startHost()
	s.say("once more")
	m.Equal([]any{s.sees("again").Status.Mode, len(m.Sent().Messages)}, "[auto 3]")
}

func TestALooseModeFromAFlagStaysInItsProject(t *testing.T) {
	m := newMachine(t, Says("one"), Writes("a", ""))
	other := filepath.Join(filepath.Dir(m.Dir), "other")
	m.Write(filepath.Join(other, "b"), "")
	there := m.Open(m.host.Load().Service(Person()), protocol.Opening{Options: protocol.Options{Dir: other}})
	there.Say("go")
	there.Done()
	there.Leave()
	Check(t, there.Close(m.Ctx, there.ID))

	s := m.open(protocol.Opening{Options: protocol.Options{Mode: protocol.ModeBypass}})
	s.changeFolder(other)
	m.Equal(s.until("the other folder", func(now *view.State) bool { return now.Status.Workspace == other }).Status.Mode, protocol.ModeAsk)
	s = m.open(protocol.Opening{Options: protocol.Options{Mode: protocol.ModeBypass}})
	s.OpenChat(there.ID)
	m.Equal(s.sees("one").Status.Mode, protocol.ModeAsk)
	s.say("write")
	m.Includes(s.dialog().Title, "Allow this call of write?")
}

func TestAMessageThatIsStoppedOutOfViewWaitsInItsChat(t *testing.T) {
	stops := map[string]func(m *machine, chat string){
		"stop": func(m *machine, chat string) { Check(m.T, m.host.Load().Service(Person()).Cancel(m.Ctx, chat, "")) },
		"the host's end": func(m *machine, _ string) {
			m.stopHost()
			m.startHost()
		},
	}
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, hangs("half"))
			s := m.open(protocol.Opening{})
			s.say("go")
			chat := s.sees("half").Composing
			s.say("not sent")
			s.NewChat()
			s.until("the new chat", func(now *view.State) bool { return now.Status.Chat != chat })
			stop(m, chat)
			away := s.until("the remark", func(now *view.State) bool { return now.Toast.Count > 0 })
			m.Equal([]any{away.Unsent, away.Composing, s.NotSent()}, "[[]  [not sent]]")

			s.OpenChat(chat)
			back := s.until("the chat", func(now *view.State) bool { return now.Composing == chat })
			m.Equal(back.Unsent, []view.Draft{{Text: "not sent"}})
		})
	}
}

func TestAModeThatIsSteppedPastAllowsNothing(t *testing.T) {
	m := newMachine(t, Calls("$ touch made"), Says("refused"))
	s := m.open(protocol.Opening{})
	s.say("go")
	s.dialog()
	for _, coming := range []protocol.Mode{protocol.ModeAcceptEdits, protocol.ModeConfined, protocol.ModeAuto, ""} {
		s.NextMode()
		m.Equal(s.state().ComingMode, coming)
	}
	m.Equal([]any{s.sees("refused").Status.Mode, m.Read("made")}, "[plan missing]")
}
