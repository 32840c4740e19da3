package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/app/undo"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

func (c *Chat) undoOptions(asker ask.Asker) undo.Options {
	return undo.Options{Store: c.Checkpoints, Asker: asker, Git: c.Tools.Git()}
}

// TakeStep takes a step in the workspace's history. The model hears of it with the next message.
func (c *Chat) TakeStep(ctx context.Context, request checkpoint.Request) (undo.Report, error) {
	report, err := undo.Apply(ctx, c.undoOptions(c.Asker), request)
	// stepsTaken finds those since the last message.
	if report.ID != 0 && len(c.Messages()) == 0 {
		c.Mention("The person changed files through the history of tasks. " + report.Summary())
	}
	return report, err
}

// TaskKeys lists the checkpoints of the open chat's tasks, the oldest first.
func (c *Chat) TaskKeys() (keys []string) {
	for _, e := range c.branch.History() {
		if e.Checkpoint != "" {
			keys = append(keys, e.Checkpoint)
		}
	}
	return keys
}

// stepsTaken tells the model what was undone or redone since the person's last message. It asks the
// history, because another process may have done it.
func (c *Chat) stepsTaken(ctx context.Context) (notes []string) {
	var since time.Time
	var rewound bool
	for _, e := range slices.Backward(c.branch.History()) {
		if e.Kind == chat.User {
			since = e.Time
			break
		}
		if e.Kind == chat.Rewind && e.Context != "" {
			notes = append(notes, e.Context)
		}
		rewound = rewound || e.Kind == chat.Rewind
	}
	if since.IsZero() {
		return notes
	}
	steps, _ := c.Checkpoints.Since(ctx, since) // The model can look at the files.
	keys := c.TaskKeys()
	for _, step := range slices.Backward(steps) {
		switch files := undo.Files(step, 50); {
		case step.IsTask() || step.Paths == nil:
		case slices.Contains(keys, step.Key):
			notes = append(notes, fmt.Sprintf("The person's %s %s changed %s.", step.Kind, undo.Label(step), files))
		case !rewound:
			// After a rewind these are the tasks that the model must not know of.
			notes = append(notes, fmt.Sprintf("The person's %s of a task outside this chat changed %s.", step.Kind, files))
		}
	}
	return notes
}

// undosSinceRequest says how those of the chat's tasks stand that were undone or brought back since the person's
// last message. The next one keeps that, since the history is pruned and stays on this machine.
func (c *Chat) undosSinceRequest(ctx context.Context) map[string]string {
	keys, requests := c.TaskKeys(), c.Messages()
	if len(keys) == 0 || len(requests) == 0 {
		return nil
	}
	// A history that cannot be read must not hold up a message.
	recent, _ := c.Checkpoints.Since(ctx, requests[len(requests)-1].Time)
	recent = slices.DeleteFunc(recent, func(s checkpoint.Step) bool { return s.IsTask() || !slices.Contains(keys, s.Key) })
	if len(recent) == 0 {
		return nil
	}
	all, _ := c.Checkpoints.List(ctx, "")
	undos := map[string]string{}
	for _, task := range all {
		if slices.ContainsFunc(recent, func(s checkpoint.Step) bool { return s.Task == task.ID }) {
			undos[task.Key] = string(task.State)
		}
	}
	return undos
}

// NextStep undoes or redoes the task that is next in line in the open chat. A chat without a message
// has little of its own, so there it offers the workspace's.
func (c *Chat) NextStep(ctx context.Context, kind checkpoint.Kind) (undo.Report, error) {
	request := checkpoint.Request{Kind: kind, Chat: c.branch.ID()}
	_, err := c.Checkpoints.Next(ctx, request)
	if !errors.Is(err, checkpoint.ErrNothingToUndo) && !errors.Is(err, checkpoint.ErrNothingToRedo) {
		return c.TakeStep(ctx, request)
	}
	task, err := c.Checkpoints.Next(ctx, checkpoint.Request{Kind: kind})
	switch {
	case err != nil:
	case slices.Contains(c.TaskKeys(), task.Key):
		// This chat is a fork of the task's.
	case len(c.branch.History()) > 0:
		err = fmt.Errorf("this chat has nothing to %s; `/%[1]s %d` takes another chat's task, %s", kind, task.ID, undo.Describe(task))
	default:
		when := task.Time.Local().Format("2006-01-02 15:04")
		detail := fmt.Sprintf("This chat has nothing to %s. The workspace's next is %s, from %s.", kind, undo.Describe(task), when)
		err = ask.Confirm(ctx, c.Asker, fmt.Sprintf("Go on with the %s of another chat's task?", kind), detail)
	}
	if err != nil {
		return undo.Report{}, err
	}
	return c.TakeStep(ctx, checkpoint.Request{Kind: kind, ID: task.ID})
}
