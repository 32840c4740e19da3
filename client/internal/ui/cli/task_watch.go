package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

func isBusy(now *protocol.Snapshot) bool { return now.Running != nil || len(now.Queue) > 0 }

// awaitIdle passes a chat's events to see until it has no work left. now is how it stood before them.
func awaitIdle(ctx context.Context, events *eventReader, now *protocol.Snapshot, see func(protocol.Event)) error {
	unfinished := func(s *protocol.Snapshot) int {
		if s.Running != nil {
			return len(s.Queue) + 1
		}
		return len(s.Queue)
	}
	for left := unfinished(now); left > 0; {
		e, err := events.next(ctx)
		if err != nil {
			return err
		}
		see(e)
		switch e.Type {
		case protocol.Snapshotted:
			left = unfinished(e.Snapshot)
		case protocol.Queued:
			left++
		case protocol.Joined, protocol.Finished:
			left--
		}
	}
	return nil
}

func (c *cli) tellWaiting(chat string, q protocol.Question) {
	if q.Kind == protocol.Secret {
		c.Notef("The task is waiting for a secret: %s\nGive it with `agent-code task answer %s`.", q.Text, chat)
		return
	}
	text := strings.TrimSpace(q.Text + "\n" + q.Detail)
	if q.Kind == protocol.Inquiry {
		text = strings.TrimSpace(text + "\n" + ask.ListSuggestions(q.Choices))
		c.Notef("The task is waiting. %s\nAnswer with `agent-code task answer %s TEXT`.", text, chat)
		return
	}
	c.Notef("The task is waiting: %s\nAnswer with `agent-code task answer %s yes` or `no`.", text, chat)
	if covers := ask.Covers(q); covers != "" {
		c.Notef("The answers `chat` and `always` allow from then on: %s", covers)
	}
}

// waitForTask prints what -p would have.
func (c *cli) waitForTask(ctx context.Context, t task, _ []string) error {
	result, err := c.awaitResult(ctx, t)
	if protocol.CodeOf(err) == protocol.CodeDisconnected {
		// The daemon has crashed. The next one says how that left the task.
		return protocol.Errorf(protocol.CodeClosed, "%s", err.Error())
	}
	if err != nil {
		return err
	}
	out := c.printer("text")
	if len(result.Changes) > 0 {
		out.show(protocol.Event{Type: protocol.Stored, Entry: &protocol.Entry{Kind: protocol.TaskEntry, Changes: result.Changes}})
	}
	out.show(protocol.Event{Type: protocol.Finished, Result: &result})
	return result.Err()
}

func (c *cli) awaitResult(ctx context.Context, t task) (protocol.Result, error) {
	result := cmp.Or(t.Result, &protocol.Result{Chat: t.Chat})
	if !t.IsOpen() {
		return *result, nil
	}
	events, now, err := watch(ctx, t, t.Chat)
	if err != nil {
		return *result, err
	}
	defer events.Close()
	result = cmp.Or(now.Last, result)
	if now.Question != nil {
		c.tellWaiting(t.Chat, *now.Question)
	}
	var printed []string
	err = awaitIdle(ctx, events, now, func(e protocol.Event) {
		switch {
		case e.Type == protocol.Asked:
			c.tellWaiting(t.Chat, *e.Question)
		case e.Type == protocol.Started:
			printed = nil
		case e.Type == protocol.Printed:
			printed = append(printed, e.Text)
		case e.Type == protocol.Finished && !e.Result.Unstarted:
			result = e.Result
			result.Text = strings.TrimSuffix(strings.Join(append(printed, result.Text), "\n"), "\n")
		case e.Type == protocol.Snapshotted:
			result = cmp.Or(e.Snapshot.Last, result)
		}
	})
	if err != nil {
		return *result, err
	}
	// A command such as /cost, or a review, says nothing of how the task ended.
	found, err := t.List(ctx, t.Chat)
	if err == nil && found[0].Result != nil && !slices.Equal(found[0].Result.Requests, result.Requests) {
		result = found[0].Result
	}
	return *result, err
}

func (c *cli) taskLogsCommand() *cobra.Command {
	var follow bool
	short := "Print what has happened in a chat; with --json, as the lines of stream-json"
	command := c.withTask("logs CHAT", short, cobra.ExactArgs(1), func(ctx context.Context, t task, _ []string) error {
		return c.showLogs(ctx, t, follow)
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the chat has no work left")
	return command
}

func (c *cli) showLogs(ctx context.Context, t task, follow bool) error {
	var out printer = &logPrinter{cli: c, chat: t.Chat}
	if c.json {
		out = &streamPrinter{cli: c}
	}
	if !t.IsOpen() {
		history, err := c.storedHistory(ctx, t.Chat)
		replay(out, &protocol.Snapshot{Status: protocol.Status{Chat: t.Chat}, History: history, Last: t.Result})
		return err
	}
	events, now, err := watch(ctx, t, t.Chat)
	if err != nil {
		return err
	}
	defer events.Close()
	replay(out, now)
	if !follow {
		c.tellOfWork(now)
		return nil
	}
	if err := awaitIdle(ctx, events, now, out.show); err != nil {
		// What has been printed must not be printed again.
		return errors.New(err.Error())
	}
	return nil
}

func (c *cli) tellOfWork(now *protocol.Snapshot) {
	if c.json || !isBusy(now) {
		return
	}
	for _, request := range now.Queue {
		c.Notef("Queued: %s", request.Typed())
	}
	c.Notef("The task is still at work, and --follow shows the rest.")
}

func (c *cli) storedHistory(ctx context.Context, id string) ([]protocol.Entry, error) {
	a, err := app.Load(app.Options{Env: c.options.Env, Dir: c.options.Dir, Warn: func(protocol.Code, string) {}})
	if err != nil {
		return nil, err
	}
	defer a.Close()
	_, path, err := loadChat(ctx, a, id)
	return running.Entries(path), err
}

// replay shows a snapshot as the events that led to it.
func replay(out printer, now *protocol.Snapshot) {
	out.show(protocol.Event{Type: protocol.Snapshotted, Snapshot: now})
	for _, entry := range now.History {
		out.show(protocol.Event{Type: protocol.Stored, Entry: &entry})
	}
	for _, e := range now.Live {
		out.show(e)
	}
	if now.Question != nil {
		out.show(protocol.Event{Type: protocol.Asked, Question: now.Question})
	}
	if now.Last != nil {
		out.show(protocol.Event{Type: protocol.Finished, Result: now.Last})
	}
}

// logPrinter writes a chat's stored steps to standard output, for people to read.
type logPrinter struct {
	*cli
	chat string
}

func (p *logPrinter) show(e protocol.Event) {
	switch e.Type {
	case protocol.Stored:
		p.showEntry(*e.Entry)
	case protocol.Noticed, protocol.Printed:
		p.Printf("%s", e.Text)
	case protocol.Asked:
		p.tellWaiting(p.chat, *e.Question)
	case protocol.Finished:
		if e.Result.Turns == 0 && e.Result.Text != "" {
			p.Printf("%s", e.Result.Text)
		}
		if err := e.Result.Err(); err != nil && !e.Result.Unstarted {
			p.Printf("[%v]", err)
		}
	}
}

func (p *logPrinter) showEntry(e protocol.Entry) {
	const resultLines = 10
	indent := func(mark, text string) string {
		return mark + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+mark)
	}
	switch e.Kind {
	case protocol.UserEntry:
		p.Printf("%s", indent("> ", e.Text))
	case protocol.AssistantEntry:
		if e.Text != "" {
			p.Printf("%s", e.Text)
		}
		for _, call := range e.Calls {
			p.Printf("• %s %s", call.Name, transcript.Row{Arguments: call.Arguments}.Title())
		}
	case protocol.ToolEntry:
		for _, approval := range e.Approvals {
			p.Printf("  [%s, from the %s]", approval.Choice, approval.By)
		}
		lines := strings.Split(strings.TrimSpace(e.Text), "\n")
		if more := len(lines) - resultLines; more > 0 {
			lines = append([]string{"[" + transcript.Count(more, "earlier line") + "]"}, lines[more:]...)
		}
		p.Printf("%s", indent("  ", strings.Join(lines, "\n")))
	case protocol.TaskEntry:
		if len(e.Changes) > 0 {
			p.Printf("%s", chat.DescribeChanges(e.Changes))
		}
	case protocol.HandoffEntry, protocol.RewindEntry:
		p.Printf("%s", e.Text)
	}
}

func (c *cli) taskAttachCommand() *cobra.Command {
	short := "Show a chat in the terminal UI; without a terminal, follow it as `logs --follow` does"
	return c.withTask("attach CHAT", short, cobra.ExactArgs(1), func(ctx context.Context, t task, _ []string) error {
		if c.json || !terminal.IsTerminal(c.In) || !terminal.IsTerminal(c.Out) || os.Getenv("TERM") == "dumb" {
			return c.showLogs(ctx, t, true)
		}
		t.Disconnect()
		return c.interact(ctx, inTerminal, chatFlags{resume: t.Chat, join: true}, page.Chat)
	})
}
