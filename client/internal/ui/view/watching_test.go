package view_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/host"
	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/view"
	"github.com/agent-code/agent-code/shared/protocol"
)

func (s screen) jobs(count int) view.State {
	s.m.T.Helper()
	return s.until("the jobs", func(now *view.State) bool { return now.Status.RunningJobs == count })
}

func (s screen) page(what string, is func(*page.Page) bool) *page.Page {
	s.m.T.Helper()
	return s.until(what, func(now *view.State) bool { return now.Page != nil && is(now.Page) }).Page
}

func TestDoingSaysWhatIsWaitedForAndHowLong(t *testing.T) {
	t.Parallel()
	began := time.Unix(100, 0)
	at := func(seconds float64) time.Time { return began.Add(time.Duration(seconds * float64(time.Second))) }
	retry := &protocol.Retry{Attempt: 1, Wait: 30 * time.Second, Reason: "429"}
	for want, wait := range map[string]*protocol.Wait{
		"Working: 1m0s":                                       nil,
		"Waiting for the model: 1m0s":                         {For: protocol.ForAnswer, Since: at(0.1)},
		"Waiting for the model: 5s · 1m0s in all":             {For: protocol.ForAnswer, Since: at(55)},
		"Compacting the conversation: 5s · 1m0s in all":       {For: protocol.ForSummary, Since: at(55)},
		"Waiting to try again: 21s left · 1m0s in all · 429":  {For: protocol.ForAnswer, Since: at(50.5), Retry: retry},
		"Waiting for the model, attempt 2: 10s · 1m0s in all": {For: protocol.ForAnswer, Since: at(20), Retry: retry},
	} {
		doing, times := (&view.State{Running: began, Wait: wait}).Doing(at(60))
		if got := doing.Label + ": " + times; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAJobIsSeenAndStoppedWhileATaskRuns(t *testing.T) {
	server := Calls(`shell {"command":"until [ -e go ]; do sleep 0.01; done; echo up; sleep 600","background":true}`)
	m := newMachine(t, server, modeltest.Step{Text: "still at it", Hang: true})
	s := m.open(protocol.Opening{Options: protocol.Options{Mode: protocol.ModeBypass}})
	s.say("serve")
	s.sees("still at it")
	s.say("/jobs 1")
	before := s.page("no output", func(p *page.Page) bool { return p.Sections[0].Empty != "" })
	m.Write("go", "")
	after := s.page("its output", func(p *page.Page) bool { return p.Sections[0].Code != nil })
	m.Includes(after.Sections[0].Code, "up")
	m.Equal(after.Actions[0].ID, before.Actions[0].ID)

	s.say("/jobs")
	s.Press(s.page("the list", func(p *page.Page) bool { return p.Title == "Jobs" }).Sections[0].Rows[0].Actions[0].ID)
	s.page("its end", func(p *page.Page) bool { return p.Sections[0].Rows[0].Detail == "stopped by the person" })
	now := s.jobs(0)
	m.Equal(now.Busy(), true)
}

func TestLeavingAsksBeforeItEndsAJobOfAChatOutOfView(t *testing.T) {
	m := newMachine(t)
	m.stopHost()
	h, _ := m.Host(func(o *host.Options) { o.IdleTime = time.Second })
	m.host.Store(h)
	s := m.open(protocol.Opening{})
	s.say("!sleep 600 &")
	first := s.jobs(1).Status.Chat
	s.idle()
	s.NewChat()
	s.jobs(0)

	// A chat that nobody watches, and that was used later, is closed in time. The one with the job is not.
	service := h.Service(Person())
	other, err := service.Open(m.Ctx, protocol.Opening{Options: m.Options("")})
	Check(t, err)
	m.Eventually("an idle chat's end", func() bool {
		_, err := service.Jobs(m.Ctx, other.Chat, 0)
		return err != nil
	})
	m.Equal([]any{h.HasJobs(), s.RunningJobs()}, "[true 1]")

	s.Leave()
	m.Includes(s.choose("no"), "end 1 background job?", "sleep 600 &")
	m.Equal(s.state().Left, false)
	s.Leave()
	s.choose("keep")
	m.Equal(s.state().Left, true)
	s.Close()
	_, err = service.Jobs(m.Ctx, first, 0)
	m.Fails(err, protocol.CodeNotOpen)
}

func TestAChangeThatWouldEndAJobAsksFirst(t *testing.T) {
	m := newMachine(t)
	s := m.open(protocol.Opening{})
	s.say("!sleep 600 &")
	s.jobs(1)
	change := &page.Action{Run: func(context.Context, *page.Env) (page.Done, error) { return page.Done{Reopen: true}, nil }}
	s.Run(change)
	m.Includes(s.choose("later"), "sleep 600 &")
	s.say("!echo still")
	m.Equal(s.sees("still").Status.RunningJobs, 1)
	s.Run(change)
	s.choose("now")
	s.jobs(0)
}

func TestASearchHitOpensTheBranchThatHasIt(t *testing.T) {
	m := newMachine(t, Says("a walrus"), Says("a penguin"))
	s := m.open(protocol.Opening{})
	s.Send(view.Draft{Images: []protocol.Image{Picture()}})
	s.sees("a walrus")
	first := s.idle()
	m.Equal(first.Status.Title, "An image")
	s.Send(view.Draft{Text: "again", Instead: first.Transcript.Rows[0].Event})
	s.sees("a penguin")
	s.idle()

	for _, word := range []string{"walrus", "penguin"} {
		s.Go(page.Address{Page: page.Chats, Query: word})
		m.Eventually("the hit to open", func() bool {
			now := s.state()
			if now.Page != nil {
				m.Equal(now.Page.Sections[0].Rows[0].Title, "An image")
				s.Press(now.Page.Sections[0].Rows[0].Open.ID)
			}
			return now.At.Page == page.Chat
		})
		s.sees("a " + word)
	}
}

func TestTheFirstRunKeepsTheKeyWhileTheAddressIsCorrected(t *testing.T) {
	m := newMachine(t, Says("hello"))
	wrong := modeltest.Start()
	wrong.Close()
	s := m.open(protocol.Opening{})
	s.run(page.ChooseProvider())
	s.choose("custom")
	s.Answer(s.dialog().ID, page.Reply{Values: []string{wrong.URL, "typed-key"}})
	again := s.dialog()
	m.Equal(again.Fields[1], page.Field{Label: "API key", Hint: "leave empty to keep the one you typed", Secret: true})
	s.Answer(again.ID, page.Reply{Values: []string{m.Model.URL, ""}})
	s.choose(modeltest.Model)
	s.until("the choice", func(now *view.State) bool { return now.Toast.Text != "" })
	s.say("hi")
	s.sees("hello")
	m.Equal(m.Sent().Key, "typed-key")
}

func TestAPasteThatIsOnlyImagesIsAttached(t *testing.T) {
	m := newMachine(t)
	s := m.open(protocol.Opening{})
	for _, name := range []string{"it's a shot (1).PNG", "b.png", "../home/c.png", "picture.txt"} {
		m.Write(name, string(Picture().Data))
	}
	m.Write("fake.png", "text")
	Check(t, os.Mkdir(m.Path("folder.png"), 0o700))
	b := m.Path("b.png")
	for paste, want := range map[string]int{
		m.Dir + "/it's a shot (1).PNG":                         1,
		m.Dir + `/it\'s\ a\ shot\ \(1\).PNG `:                  1,
		"'" + m.Dir + `/it'\''s a shot (1).PNG' "` + b + `"`:   2,
		"file://" + m.Dir + "/it's%20a%20shot%20(1).PNG\r" + b: 2,
		"~/c.png": 1,
		"":        0, "b.png": 0, "look at " + b: 0, b + " " + m.Path("gone.png"): 0, "file://elsewhere" + b: 0, b + "; ls": 0,
		m.Path("picture.txt"): 0, m.Path("folder.png"): 0, m.Path("fake.png"): 0,
	} {
		if got := len(s.DroppedImages("see ", paste)); got != want {
			t.Errorf("%q gives %d images, want %d", paste, got, want)
		}
	}
	m.Includes(s.state().Toast.Text, "fake.png is not a PNG")
	m.Equal(len(s.DroppedImages("!file ", b))+len(s.DroppedImages("shrink `", b)), 0)
}
