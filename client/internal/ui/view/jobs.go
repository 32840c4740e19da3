package view

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/agent-code/agent-code/client/internal/host/command"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

// A background job, such as a server, lasts as long as its chat is open. So a view keeps each chat of
// its own open that has one, and asks before it does what would end one.

var errNoHost = errors.New("the daemon is not running, so neither is any job")

// jobsCommand carries out /jobs, which need not wait for the running task.
func (v *View) jobsCommand(args string) {
	id, stop, err := command.ParseJobs(args)
	switch {
	case err != nil:
		v.Say(page.Sentence(err) + ".")
	case stop:
		v.Run(page.StopJob(id))
	case id > 0:
		v.Go(page.Address{Page: page.Jobs, Item: strconv.Itoa(id)})
	default:
		v.Go(page.Address{Page: page.Jobs})
	}
}

// service returns the host to a page or an action, once what the person did before has reached it.
func (v *View) service(ctx context.Context) (protocol.Service, error) {
	found := make(chan Host, 1)
	v.link.do(func() { found <- v.link.host })
	select {
	case host := <-found:
		if host == nil {
			return nil, errNoHost
		}
		return host, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// jobCounts has the number of running jobs for each chat that the view shows or has used. It needs the lock.
func (v *View) jobCounts() map[string]int {
	s := &v.state
	counts := map[string]int{s.Status.Chat: s.Status.RunningJobs}
	for _, other := range s.Chats {
		if v.used[other.Chat] && other.Chat != s.Status.Chat {
			counts[other.Chat] = other.RunningJobs
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	return counts
}

// RunningJobs counts the background jobs that closing the view would end.
func (v *View) RunningJobs() (total int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, count := range v.jobCounts() {
		total += count
	}
	return total
}

// keepJobChats watches the chats that have jobs, since the host closes one that nobody has watched for a
// while. It is for the link's goroutine.
func (l *link) keepJobChats() {
	var counts map[string]int
	l.view.Read(func(*State) { counts = l.view.jobCounts() })
	for chat, stop := range l.stopKept {
		if counts[chat] == 0 || chat == l.chat {
			stop()
			delete(l.stopKept, chat)
		}
	}
	for chat := range counts {
		if l.host == nil || chat == l.chat || l.stopKept[chat] != nil {
			continue
		}
		// One that is no longer open has no jobs.
		if stream, err := protocol.Follow(l.ctx, l.host, chat); err == nil {
			l.stopKept[chat] = l.follow(stream, func([]protocol.Event) bool { return true })
		}
	}
}

// withJobs calls then, with the lock held, with the jobs that run in these chats. It needs the lock.
func (v *View) withJobs(chats []string, then func(running []protocol.Job)) {
	if len(chats) == 0 {
		then(nil)
		return
	}
	v.link.do(func() {
		var all []protocol.Job
		for _, chat := range chats {
			if v.link.host != nil {
				jobs, _ := v.link.host.Jobs(v.link.ctx, chat, 0) // A chat that is no longer open has none.
				all = append(all, jobs...)
			}
		}
		v.change(func(*State) { then(slices.DeleteFunc(all, func(job protocol.Job) bool { return !job.Running })) })
	})
}

func describeJobs(jobs []protocol.Job) (text string) {
	for _, job := range jobs {
		text += "\n  " + job.Command
	}
	return text
}

// restart has the chat in view take up what it holds fixed. That ends its jobs, so it asks if there are any.
// It needs the lock.
func (v *View) restart() {
	const now, later = "now", "later"
	s := &v.state
	chat := s.Status.Chat
	send := func() {
		if !s.Running.IsZero() {
			s.Toast.send("This takes effect when the running task ends.")
		}
		v.configure(protocol.Change{Restart: true})
	}
	if s.Status.RunningJobs == 0 {
		send()
		return
	}
	v.withJobs([]string{chat}, func(jobs []protocol.Job) {
		if len(jobs) == 0 {
			send()
			return
		}
		dialog := page.Dialog{
			Title:  "End " + transcript.Count(len(jobs), "background job") + ", so that the change holds in this chat?",
			Detail: "It is saved, and holds in each chat that is opened from now on. This one still runs:" + describeJobs(jobs),
			Choices: []page.Choice{
				{Value: later, Label: "Keep this chat as it is", Key: "k"}, {Value: now, Label: "End and apply", Key: "e"},
			},
		}
		v.pose(dialog, func(reply page.Reply, err error) {
			if err == nil && reply.Choice == now && s.Status.Chat == chat {
				send()
			}
		})
	})
}
