package page

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-code/agent-code/client/internal/app/adopt"
)

// offerAdoption offers other agents' set-up: the person's own at the first run, and each project's once.
func offerAdoption(ctx context.Context, env *Env) error {
	if !env.Project().WasOfferedAdoption(false) {
		if err := offer(ctx, env, adopt.Takeable(adopt.Find(env.Settings, env.Root), false), false); err != nil {
			return err
		}
	}
	if env.Project().WasOfferedAdoption(true) {
		return nil
	}
	if items := adopt.OfProject(env.Settings, env.Root); len(items) > 0 {
		return offer(ctx, env, items, true)
	}
	return nil
}

func offer(ctx context.Context, env *Env, items []adopt.Item, ofProject bool) error {
	var err error
	if len(items) > 0 {
		err = take(ctx, env, items)
	}
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err != nil && !Cancelled(err) {
		// The rest of the first run goes on.
		env.Warn("", err.Error()+"\n`agent-code config adopt` tries again.")
	}
	return env.Project().NoteOfferedAdoption(ctx, ofProject)
}

func take(ctx context.Context, env *Env, items []adopt.Item) error {
	if err := adopt.Confirm(ctx, env.Asker, items); err != nil {
		return err
	}
	if slices.ContainsFunc(items, func(item adopt.Item) bool { return item.HasSecrets }) {
		// Without a store, the servers that need it are named in Take's error.
		if err := needSecretStore(ctx, env); ctx.Err() != nil {
			return err
		}
	}
	_, err := adopt.Take(ctx, items)
	return err
}
