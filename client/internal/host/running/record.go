package running

import (
	"context"
	"errors"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/app/undo"
)

// recordEdit records what a file tool or a handoff changes.
func (c *Chat) recordEdit(ctx context.Context, paths []string, change func() error) error {
	return c.recording.Edit(ctx, paths, change)
}

// watch records what any other tool changes.
func (c *Chat) watch(ctx context.Context, action tool.Action) (result tool.Result, err error) {
	var effects checkpoint.Effects
	for _, need := range action.Needs {
		if need.Access == tool.Shell {
			effects = c.EffectsOf(need.Target, c.Root)
		}
	}
	refusal := c.watchCommand(ctx, action, effects, func() { result, err = action.Run(ctx) })
	return result, errors.Join(refusal, err)
}

// watchCommand has run record what it changes, with the sandbox told what undo could not take back.
// action is what the gate has let through, if anything.
func (c *Chat) watchCommand(ctx context.Context, action tool.Action, effects checkpoint.Effects, run func()) error {
	var refusal error
	err := c.recording.Watch(ctx, checkpoint.Command{Effects: effects, Run: func(cover checkpoint.Cover) (lasting bool) {
		refusal = c.Tools.Confinement().Cover(ctx, action, cover.Unsaved, cover.Unrecorded)
		if refusal != nil {
			return false
		}
		jobs := c.Tools.Shell().JobsStarted()
		run()
		return c.Tools.Shell().JobsStarted() > jobs
	}})
	return errors.Join(err, refusal)
}

// endRecording adds to result what the task changed, and returns its key in the history.
func (c *Chat) endRecording(ctx context.Context, result *Result) (key string) {
	if c.recording == nil {
		return ""
	}
	summary, err := c.recording.End(ctx)
	c.recording = nil
	result.Changes, result.CheckpointGap = undo.ChatChanges(summary.Changes), summary.Gap
	if err != nil && summary.Gap == "" {
		result.CheckpointGap = "This task's checkpoint is not complete, so undo will ask about its changes: " + err.Error()
	}
	if result.CheckpointGap != "" {
		c.Notify(result.CheckpointGap)
	}
	return summary.Key
}

// Watched runs do, which may change any file, as a task of its own.
func (c *Chat) Watched(ctx context.Context, title string, effects checkpoint.Effects, do func() error) Result {
	return c.asTask(ctx, title, func() (err error) {
		refusal := c.watchCommand(ctx, tool.Action{}, effects, func() { err = do() })
		return errors.Join(refusal, err)
	})
}

// asTask makes a task, which can be undone, of the changes that do records.
func (c *Chat) asTask(ctx context.Context, title string, do func() error) Result {
	c.recording = c.Checkpoints.NewTask(checkpoint.About{Chat: c.branch.ID(), Title: Headline(title)})
	result := Result{Err: do()}
	c.endRecording(context.WithoutCancel(ctx), &result)
	return result
}
