package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/app/training"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/progress"
)

// ExportTraining writes the training data in "CHAT" or "CHAT@BRANCH" or, if ref is empty, in all chats,
// the oldest first. It returns the number of examples.
func (a *App) ExportTraining(ctx context.Context, ref string, writer *training.Writer) (int, error) {
	store, err := a.Chats(ctx)
	if err != nil {
		return 0, err
	}
	x := trainingExport{a.Settings.Paths.Data, store, writer, map[string]taskStates{}}
	if ref != "" {
		err = x.add(ctx, ref)
		return x.writer.Examples, err
	}
	all, err := store.List(ctx)
	if err != nil {
		return 0, err
	}
	for i, one := range slices.Backward(all) {
		// A chat may be deleted meanwhile.
		if err := x.add(ctx, one.ID); err != nil && !errors.Is(err, chat.ErrNotFound) {
			return 0, err
		}
		progress.Report(ctx, progress.Update{Label: "Exporting chats", Done: int64(len(all) - i), Total: int64(len(all))})
	}
	return x.writer.Examples, nil
}

// taskStates says how a workspace's tasks stand, by their keys.
type taskStates = map[string]checkpoint.State

type trainingExport struct {
	dataDir   string
	store     *chat.Store
	writer    *training.Writer
	histories map[string]taskStates
}

func (x trainingExport) add(ctx context.Context, ref string) error {
	id, leaf := chat.SplitRef(ref)
	tree, err := x.store.Load(ctx, id)
	if err != nil {
		return err
	}
	var branch []chat.Event
	if leaf != "" {
		branch, err = tree.Path(leaf)
		if err != nil {
			return err
		}
	}
	history, err := x.historyOf(ctx, tree)
	if err != nil {
		return fmt.Errorf("cannot tell which tasks were undone in %s: %w", tree.Workspace, err)
	}
	return x.writer.Add(tree, branch, history)
}

func (x trainingExport) historyOf(ctx context.Context, tree chat.Tree) (taskStates, error) {
	states, known := x.histories[tree.Workspace]
	changedFiles := slices.ContainsFunc(tree.Events, func(e chat.Event) bool { return e.Checkpoint != "" })
	if known || tree.Workspace == "" || !changedFiles {
		return states, nil
	}
	steps, err := checkpoint.Open(x.dataDir, tree.Workspace).List(ctx, "")
	if err != nil {
		return nil, err
	}
	states = taskStates{}
	for _, step := range steps {
		if step.IsTask() {
			states[step.Key] = step.State
		}
	}
	x.histories[tree.Workspace] = states
	return states, nil
}
