package app

import (
	"context"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/app/leftovers"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// OpenChats opens the chat store in dataDir, so that deleting a chat also removes its files.
func OpenChats(ctx context.Context, dataDir string) (*chat.Store, error) {
	store, err := chat.Open(ctx, dataDir)
	if err != nil {
		return nil, err
	}
	store.RemoveFiles = func(ctx context.Context, erased chat.Erased) error {
		return leftovers.Remove(ctx, store, dataDir, erased)
	}
	return store, nil
}

// Chats opens the chat store at its first call.
func (a *App) Chats(ctx context.Context) (_ *chat.Store, err error) {
	if a.chats == nil {
		if a.chats, err = OpenChats(ctx, a.Settings.Paths.Data); err != nil {
			return nil, err
		}
		a.closers = append(a.closers, a.chats.Close)
	}
	return a.chats, nil
}

// PrepareWorkspace comes before a chat is opened in it. With core, the project's skills are left alone.
func (a *App) PrepareWorkspace(ctx context.Context, core bool) error {
	if err := workspace.Prepare(a.Root, a.Settings.Paths.Home); err != nil {
		return err
	}
	if !core {
		a.project.AdoptOlderSkills(ctx, a.Library)
	}
	store, err := a.Chats(ctx)
	if err != nil {
		return err
	}
	if err := store.Claim(ctx, a.Folder(), checkpoint.Open(a.Settings.Paths.Data, a.Root).Chats); err != nil {
		a.Warn("", fmt.Sprintf("cannot tell which of the earlier chats ran in this folder: %v", err))
	}
	return nil
}
