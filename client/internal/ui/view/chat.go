package view

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

// longTask is how long work must take for its end to call the person back.
const longTask = 10 * time.Second

// chatState is what the view knows of the chat in view, beyond what is drawn. It is guarded by the view's lock.
type chatState struct {
	// stream is the number of the one whose events are shown. It moves on whenever a chat is left.
	stream int
	// queue is the host's. sending has this view's requests that the host has yet to confirm.
	queue, sending []protocol.Request
	commands       []protocol.Command
	// messages has those of the person's that started a task, and lastEntry is the id of the chat's last step.
	messages  []protocol.Entry
	lastEntry string
	// question is the id of the dialog that shows the chat's question.
	question int
	// early has the rows that came before the first chat, which they are to follow.
	early []transcript.Row
	// used has the chats that this view has started, sent to or shown with a job, and offered those that
	// it has offered a worktree.
	used, offered map[string]bool
	// plans has the messages that were answered with a plan, and whether the person has turned its offer down.
	plans    map[string]bool
	revision uint64
	// wantedMode is a mode that was asked for, until the status has it.
	wantedMode protocol.Mode
	// modeSteps counts the modes that have waited for their pause.
	modeSteps int
	// reopened says that the next snapshot is of the chat in view, although that may have a new id.
	reopened bool
	// stoppedAll says that the person has had their tasks stopped on leaving.
	stoppedAll bool
}

// The methods in this file need the lock, unless they say otherwise.

func (v *View) notice(kind transcript.Kind, text string) {
	row := transcript.Row{Kind: kind, Text: text}
	v.state.Transcript.Add(row)
	if v.state.Status.Chat == "" {
		v.early = append(v.early, row)
	}
}

// fail shows why a call to the host has failed, and hands back what has not reached it.
func (v *View) fail(err error) {
	if !page.Cancelled(err) {
		v.notice(transcript.Failure, page.Sentence(err))
	}
	v.takeBack()
}

func (v *View) listQueue() { v.state.Queued = slices.Concat(v.queue, v.sending) }

func (v *View) dequeue(id string) {
	is := func(request protocol.Request) bool { return request.ID == id }
	v.queue, v.sending = slices.DeleteFunc(v.queue, is), slices.DeleteFunc(v.sending, is)
	v.listQueue()
}

func (v *View) isOwn(request string) bool { return strings.HasPrefix(request, v.name+"-") }

func (v *View) apply(events []protocol.Event) {
	for _, e := range events {
		v.applyOne(e)
	}
}

func (v *View) applyOne(e protocol.Event) {
	s := &v.state
	switch e.Type {
	case protocol.Snapshotted:
		v.showSnapshot(e.Snapshot)
		return
	case protocol.StatusChanged:
		v.showStatus(*e.Status)
	case protocol.CommandsChanged:
		v.commands = e.Commands
	case protocol.Queued:
		v.dequeue(e.Request.ID)
		v.queue = append(v.queue, *e.Request)
		v.listQueue()
	case protocol.Joined:
		v.dequeue(e.Request.ID)
	case protocol.Started:
		v.dequeue(e.Request.ID)
		v.withdraw(v.question)
		s.Running = time.Now()
	case protocol.Stored:
		v.noteEntry(*e.Entry)
	case protocol.Progressed:
		s.Activity = *e.Progress
		if s.Activity.Total > 0 && s.Activity.Done >= s.Activity.Total {
			s.Activity = progress.Update{}
		}
	case protocol.WaitChanged:
		s.Wait = e.Wait
	case protocol.Asked:
		v.showQuestion(*e.Question)
		s.Alert.send("A task needs your answer")
	case protocol.Answered:
		v.withdraw(v.question)
	case protocol.Noticed:
		if v.warned[e.Text] {
			return
		}
	case protocol.Finished:
		v.finish(*e.Result)
	}
	s.Transcript.Apply(e)

	showsWork := e.Type == protocol.Finished && s.At.Page != page.Store
	if showsWork || e.Type == protocol.Stored && s.At.Page == page.Activity {
		v.refresh()
	}
}

func (v *View) noteEntry(entry protocol.Entry) {
	v.lastEntry = entry.ID
	if entry.Kind == protocol.UserEntry && !entry.Steers {
		v.messages = append(v.messages, entry)
	}
}

func (v *View) showSnapshot(snapshot *protocol.Snapshot) {
	s := &v.state
	shown, wasFirst := v.lastEntry, s.Status.Chat == ""
	v.messages, v.lastEntry = nil, ""
	for _, entry := range snapshot.History {
		v.noteEntry(entry)
	}
	// What commands printed stays on the screen when the same chat is opened anew.
	sameChat := wasFirst || v.reopened || snapshot.Status.Chat == s.Status.Chat
	if !sameChat || shown != v.lastEntry || snapshot.Running != nil || !s.Running.IsZero() {
		s.Transcript.Show(snapshot)
		for _, row := range v.early {
			s.Transcript.Add(row)
		}
	}
	v.early, v.reopened = nil, false

	v.showStatus(snapshot.Status)
	v.returnHeld(snapshot.Status.Chat)
	s.Running, s.Activity, s.Wait = snapshot.Since, progress.Update{}, snapshot.Wait
	s.Transcript.Tick(time.Now())
	v.commands, v.queue = snapshot.Commands, nil
	for _, request := range snapshot.Queue {
		v.dequeue(request.ID)
	}
	if snapshot.Running != nil {
		v.dequeue(snapshot.Running.ID)
	}
	v.queue = slices.Clone(snapshot.Queue)
	v.listQueue()

	for _, notice := range snapshot.Notices {
		v.warnOnce(remedy.Interactive.Add(notice.Code, notice.Text))
	}
	v.withdraw(v.question)
	if snapshot.Question != nil {
		v.showQuestion(*snapshot.Question)
	}
	v.offerPlan(snapshot.Last)
	v.refresh()
}

func (v *View) showStatus(status protocol.Status) {
	s := &v.state
	from := s.Status.Origin()
	if status.Mode == v.wantedMode || status.Chat != s.Status.Chat {
		v.wantedMode = ""
	}
	jobsChanged := status.RunningJobs != s.Status.RunningJobs
	s.Status.Status = status
	if status.RunningJobs > 0 {
		v.used[status.Chat] = true
	}
	if jobsChanged && s.At.Page == page.Jobs {
		v.refresh()
	}
	if s.Status.Origin() == from {
		return
	}
	// The new folder may want to be trusted.
	v.welcomed = false
	if s.At.Page == page.Chat {
		v.welcome()
	}
}

func (v *View) finish(result protocol.Result) {
	s, own := &v.state, v.isOwn(result.Requests[0])
	switch {
	case result.Draft != nil && own && !result.Unstarted:
		v.handBack(*result.Draft)
	case result.Unstarted && !own && result.Draft.Typed() != "":
		v.notice(transcript.Notice, "Stopped before it was sent: "+result.Draft.Typed())
	}
	if result.Unstarted {
		v.dequeue(result.Requests[0])
		return
	}
	if time.Since(s.Running) >= longTask && len(s.Queued) == 0 {
		s.Alert.send("The task has ended")
	}
	s.Running, s.Activity, s.Wait = time.Time{}, progress.Update{}, nil
	v.offerPlan(&result)
	if own && result.Chat != s.Status.Chat {
		s.Toast.send(result.Text)
		v.openChat(result.Chat)
	}
}

// hostLost leaves the chat on the screen, with nothing running.
func (v *View) hostLost() {
	s := &v.state
	if !s.Running.IsZero() {
		stopped := protocol.Errorf(protocol.CodeStopped, "stopped, because the daemon ended in the middle of the task")
		s.Transcript.Apply(protocol.Event{Type: protocol.Finished, Result: &protocol.Result{Error: stopped}})
		s.Status.Resumable = v.lastEntry != ""
	}
	v.returnPending()
	s.Running, s.Activity, s.Wait = time.Time{}, progress.Update{}, nil
	s.Status.RunningJobs, v.queue = 0, nil
	v.listQueue()
	v.withdraw(v.question)
	s.Chats = slices.Clone(s.Chats)
	for i, chat := range s.Chats {
		s.Chats[i].RunningJobs = 0
		if chat.State.Busy() {
			s.Chats[i].State, s.Chats[i].Asks = protocol.Stopped, ""
		}
	}
	v.reopened = true
}

// hasHistory takes the lock.
func (v *View) hasHistory() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.lastEntry != ""
}

// awaitIdle returns once the chat in view has no work. It takes the lock.
func (v *View) awaitIdle(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for changes, told := v.Watch(ctx), false; ; told = true {
		select {
		case <-changes:
		case <-ctx.Done():
			return ctx.Err()
		}
		var busy bool
		v.Read(func(s *State) { busy = s.Busy() })
		if !busy {
			return nil
		}
		if !told {
			progress.Report(ctx, progress.Update{Label: "Waiting for the task to end"})
		}
	}
}

// showQuestion poses the chat's question. Closing the dialog stops the task.
func (v *View) showQuestion(question protocol.Question) {
	dialog := page.DialogOf(question)
	dialog.Approval = true
	v.question = v.pose(dialog, func(reply page.Reply, err error) {
		switch {
		case errors.Is(err, context.Canceled):
			// The view is closing, and the question waits for another.
		case err != nil:
			v.stop()
		case reply.Choice == page.Instead && !dialog.IsInquiry():
			v.askInstead(question)
		default:
			v.answer(protocol.Answer{Question: question.ID, Choice: reply.Answer()})
		}
	})
}

// askInstead asks for the words that go with a no. Closing it goes back to the question.
func (v *View) askInstead(question protocol.Question) {
	v.question = v.pose(page.InsteadDialog(question), func(reply page.Reply, err error) {
		switch {
		case errors.Is(err, context.Canceled):
		case err != nil:
			v.showQuestion(question)
		default:
			v.answer(protocol.Answer{Question: question.ID, Choice: protocol.No, Reason: reply.Values[0]})
		}
	})
}

func (v *View) answer(answer protocol.Answer) {
	asked := v.state.Status.Chat
	v.link.call(func(ctx context.Context, host Host, _ string) error {
		err := host.Answer(ctx, asked, answer)
		if protocol.CodeOf(err) == protocol.CodeNoQuestion {
			v.Say("That question was answered or withdrawn just before.")
			return nil
		}
		return err
	})
}
