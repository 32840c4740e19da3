package page

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/app/adopt"
)

// offerAdoption offers other agents' set-up: the person's own once, and each project's once.
func offerAdoption(ctx context.Context, env *Env) error {
	items := sync.OnceValue(func() []adopt.Item { return adopt.Find(env.Settings, env.Root) })
	for _, ofProject := range []bool{false, true} {
		if env.Project().WasOfferedAdoption(ofProject) {
			continue
		}
		offered := adopt.Takeable(items(), ofProject)
		if len(offered) == 0 {
			continue
		}
		err := take(ctx, env, offered)
		if errors.Is(err, context.Canceled) {
			return err
		}
		if err != nil && !Cancelled(err) {
			// The rest of the first run goes on.
			env.Warn("", err.Error()+"\n`agent-code config adopt` tries again.")
		}
		if err := env.Project().NoteOfferedAdoption(ctx, ofProject); err != nil {
			return err
		}
	}
	return nil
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
