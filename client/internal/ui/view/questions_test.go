package view_test

import (
	"slices"
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/view"
	"github.com/agent-code/agent-code/shared/protocol"
)

func (s screen) inMode(mode protocol.Mode) {
	s.m.T.Helper()
	s.until("the mode", func(now *view.State) bool { return now.Status.Mode == mode })
}

func (s screen) visit(chat string) view.State {
	s.m.T.Helper()
	s.NewChat()
	s.until("another chat", func(now *view.State) bool { return now.Status.Chat != chat })
	s.OpenChat(chat)
	return s.until("the chat again", func(now *view.State) bool { return now.Status.Chat == chat })
}

func TestAPlanIsCarriedOutInTheModeThatIsShownAtItsApproval(t *testing.T) {
	m := newMachine(t, Says("the plan"), Writes("a.txt", "x"))
	s := m.open(protocol.Opening{Options: protocol.Options{Mode: protocol.ModeAuto}})
	s.say("/plan it")
	offer := s.dialog()
	s.NextMode()
	s.NextMode()
	s.inMode(protocol.ModeAsk)
	s.Answer(offer.ID, page.Reply{Choice: offer.Choices[0].Value})
	m.Includes(s.dialog().Title, "It changes a.txt")
	m.Equal(s.state().Status.Mode, protocol.ModeAsk)
}

func TestAPlanStaysOnOfferUntilItIsTurnedDown(t *testing.T) {
	m := newMachine(t, Says("the plan"), Says("another plan"), Says("carried out"))
	s := m.open(protocol.Opening{})
	s.say("/plan it")
	m.Equal(s.dialog().Offer, true)
	m.Equal(m.open(s.Alongside()).dialog().Offer, true)

	s.say("/mode accept-edits")
	chat := s.sees("The permission mode is accept-edits.").Status.Chat
	m.Equal(s.dialog().Offer, true)
	m.Equal(len(s.visit(chat).Dialogs), 1)
	s.choose("no")
	m.Equal(len(s.visit(chat).Dialogs), 0)

	s.say("/plan it anew")
	s.choose("yes")
	s.sees("carried out")
	m.Equal(len(s.idle().Dialogs), 0)
}

func TestAnyChoiceOfTheModelsQuestionIsAnAnswer(t *testing.T) {
	m := newMachine(t, Calls(`ask {"question":"Where?","choices":["instead","beside"]}`))
	s := m.open(protocol.Opening{})
	s.say("go")
	s.Answer(s.dialog().ID, page.Reply{Choice: page.Instead, Values: []string{""}})
	s.sees("The person answers: instead")
}

func TestMergeAndDiscardWarnOfAJobAndEndIt(t *testing.T) {
	const warning = "The chat's background jobs end with its worktree."
	for _, command := range []string{"/merge", "/discard"} {
		t.Run(command[1:], func(t *testing.T) {
			m := newMachine(t)
			m.Write("a.txt", "first\n")
			m.Commit()
			s := m.open(protocol.Opening{Worktree: true})
			s.say("!echo second > a.txt")
			s.say(command)
			m.Excludes(s.choose("no").Detail, warning)

			s.say("!sleep 600 &")
			s.say(command)
			m.Includes(s.choose("no").Detail, warning)
			s.say(command)
			s.dialog()
			m.Equal(m.host.Load().HasJobs(), true)
			s.choose("yes")
			s.until("the folder", func(now *view.State) bool { return now.Status.Worktree == nil })
			s.jobs(0)
			m.Equal(m.host.Load().HasJobs(), false)
		})
	}
}

func TestDeletingAChatWarnsOfItsJobAndEndsIt(t *testing.T) {
	m := newMachine(t, Says("hello"))
	s := m.open(protocol.Opening{})
	s.say("hi")
	s.sees("hello")
	s.say("!sleep 600 &")
	s.jobs(1)
	s.idle()
	s.NewChat()
	s.jobs(0)
	s.Go(page.Address{Page: page.Chats})
	hasJob := func(p *page.Page) bool {
		rows := p.Sections[0].Rows
		return len(rows) == 1 && slices.Contains(rows[0].Tags, page.Tag{Text: "1 job", Tone: page.Good})
	}
	remove := func(answer string) page.Dialog {
		m.Eventually("the question", func() bool {
			actions := s.page("the chat with its job", hasJob).Sections[0].Rows[0].Actions
			s.Press(actions[slices.IndexFunc(actions, func(a *page.Action) bool { return a.Label == "Delete" })].ID)
			return len(s.state().Dialogs) > 0
		})
		m.Equal(m.host.Load().HasJobs(), true)
		return s.choose(answer)
	}
	m.Includes(remove("no").Detail, "Its background jobs end too.")
	remove("yes")
	m.Eventually("the job's end", func() bool { return !m.host.Load().HasJobs() })
}
