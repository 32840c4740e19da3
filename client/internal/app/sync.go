package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/cloudsync"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Syncer syncs with the person's own registry. A --registry flag counts only if followFlag is
// set: one install from elsewhere must not move the chats there.
func (a *App) Syncer(ctx context.Context, followFlag bool) (*syncing.Syncer, error) {
	syncer, err := a.newSyncer(ctx, followFlag)
	if err == nil {
		a.closers = append(a.closers, syncer.Close)
	}
	return syncer, err
}

func (a *App) newSyncer(ctx context.Context, followFlag bool) (*syncing.Syncer, error) {
	// A sync installs and removes skills.
	if a.Library.Frozen != nil {
		return nil, a.Library.Frozen
	}
	chats, err := a.Chats(ctx)
	if err != nil {
		return nil, err
	}
	own, err := config.Load(a.Settings.Paths, a.Settings.Env)
	if err == nil && followFlag {
		err = own.Override("registry", a.Overrides["registry"])
	}
	if err != nil {
		return nil, err
	}
	settings := &setup.Settings{Config: own, Warn: func(protocol.Code, string) {}}
	syncer := syncing.New(syncing.Options{Settings: settings, Chats: chats, Connect: func(ctx context.Context, address account.Address) (_ *account.Registry, err error) {
		if address.URL == "" {
			if address.URL, err = registryURL(own); errors.Is(err, ErrNoRegistry) {
				return nil, protocol.Errorf(protocol.CodeNoAccount, "%w to any registry", account.ErrSignedOut)
			}
			if address.AllowHTTP, address.CAFile = a.AllowHTTP && followFlag, a.CAFile; err != nil {
				return nil, err
			}
		}
		return account.NewRegistries(own.Paths, own.Env, settings.Secrets()).Connect(ctx, address)
	}})
	return syncer, nil
}

// SignedInAs names the sign-in to the person's own registry, and changes with it. It is empty if there is none.
func (a *App) SignedInAs() string {
	own, _ := remote.ParseURL(a.Settings.User.Settings.Registry)
	known, _ := a.Registries().List() // A sync reports a file that cannot be read.
	return fmt.Sprint(known[own])
}

// SyncOn reports whether the person has turned sync on. A project's file has no say in that.
func (a *App) SyncOn() bool { return a.Settings.User.Settings.CloudSync }

// SetSync turns sync on, which takes a sign-in, or off.
func (a *App) SetSync(ctx context.Context, on bool) error {
	values := map[string]any{"cloud_sync": on}
	if on {
		session, err := a.Session(ctx)
		if err != nil {
			return err
		}
		if session.IsToken {
			return errors.New("a token cannot sync; unset AGENT_CODE_TOKEN, and sign in with `agent-code login`")
		}
		values["registry"] = string(session.URL)
	}
	return a.Settings.Save(ctx, a.Settings.User, func(*config.File) (map[string]any, error) { return values, nil })
}

// PersonalSync tells how the personal files stood after the last sync. It takes no sign-in and no request.
func (a *App) PersonalSync(ctx context.Context) (personal.State, error) {
	chats, err := a.Chats(ctx)
	if err != nil {
		return personal.State{}, err
	}
	replica, err := chats.BoundReplica(ctx)
	if err != nil || replica == nil {
		return personal.State{Consent: personal.Unasked}, err
	}
	return personal.ReadState(ctx, replica)
}

// SyncNow syncs everything, and then switches off revoked skills. The vault's answer says how
// the log stands, so that with nothing new all this is one request.
func (a *App) SyncNow(ctx context.Context, syncer *syncing.Syncer, asker ask.Asker) (syncing.Outcome, error) {
	outcome, err := syncer.SyncAsking(ctx, asker)
	if outcome.Checkpoint != "" {
		if registry, err := a.Registry(ctx); err == nil {
			registry.Log.Confirm(ctx, []byte(outcome.Checkpoint))
		}
	}
	a.EnforceRevocations(ctx)
	return outcome, err
}

// SyncBriefly passes a change on, if sync is on, without keeping the person long.
func (a *App) SyncBriefly(ctx context.Context) {
	if !a.SyncOn() {
		return
	}
	syncer, err := a.Syncer(ctx, false)
	if err != nil {
		a.Warn(protocol.CodeOf(err), "sync: "+err.Error())
		return
	}
	warnOf(ctx, syncer, syncer.Briefly(ctx, syncing.Everything), a.Warn)
}

func warnOf(ctx context.Context, syncer *syncing.Syncer, outcome syncing.Outcome, warn func(protocol.Code, string)) {
	for _, warning := range append(outcome.Warnings(), syncer.NewReminders(ctx, outcome)...) {
		warn("", warning)
	}
	if outcome.Problems != nil {
		warn(protocol.CodeOf(outcome.Problems), outcome.Problems.Error())
	}
	switch outcome.Phase {
	case syncing.Synced, syncing.Off:
	case syncing.CatchingUp:
		warn("", "sync: there was no time to finish; it goes on later, or now with `agent-code sync`")
	case syncing.Offline, syncing.Waiting:
		warn("", fmt.Sprintf("sync: %s; it catches up later", outcome.State))
	default:
		warn(outcome.Code, fmt.Sprintf("sync: %s: %s", outcome.State, outcome.Error))
	}
}

// partChats marks, at a sign-in, where the chats of the account that synced before end.
func (a *App) partChats(ctx context.Context, session *account.Session) error {
	chats, err := a.Chats(ctx)
	if err != nil {
		return err
	}
	bound, err := chats.Bound(ctx)
	if err == nil && bound {
		_, err = chats.Replica(ctx, cloudsync.AccountName(session))
	}
	return err
}
