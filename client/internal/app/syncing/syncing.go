// Package syncing keeps this machine's chats, skills and personal files in step with an account.
//
// It runs beside everything else and holds nothing up. So it reads settings of its own,
// from the person's file alone: a project's file never chooses where chats go.
package syncing

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/cloudsync"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/protocol"
)

// ErrOff is returned while the person has not turned sync on.
var ErrOff error = protocol.Errorf(protocol.CodeSyncOff, "sync is off")

// Options is what a Syncer is made from.
type Options struct {
	// Settings must be the Syncer's own.
	Settings *setup.Settings
	Chats    *chat.Store
	// Connect reaches the registry at address, which is the chosen one if its URL is empty.
	Connect func(ctx context.Context, address account.Address) (*account.Registry, error)
}

// Syncer is safe for concurrent use.
type Syncer struct {
	Options
	library *library.Library
	// turn is held for a whole sync, and guards session, engine and widened.
	turn    chan struct{}
	session *account.Session
	engine  *cloudsync.Engine
	// widened has the updates that wait for the person, so that none is downloaded again at each sync.
	widened map[pinChange]error

	mu    sync.Mutex
	state State
}

// New opens nothing, neither keyring nor network.
func New(options Options) *Syncer {
	lib := library.ForPerson(options.Settings.Paths)
	return &Syncer{
		Options: options, library: lib, turn: make(chan struct{}, 1), state: State{Phase: Off},
		widened: map[pinChange]error{},
	}
}

// Close releases the connection. No sync may be running.
func (s *Syncer) Close() error {
	if s.session == nil {
		return nil
	}
	registry := s.session.Registry
	s.session, s.engine = nil, nil
	return registry.Close()
}

// Disconnect is Close for a Syncer that others may be using. It waits for the sync that is running.
func (s *Syncer) Disconnect() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	_ = s.Close() // Nothing more is sent on it.
}

// withTurn runs do alone and signed in. A sign-in that fails is loaded anew next time,
// because another process may have replaced it.
func (s *Syncer) withTurn(ctx context.Context, do func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.Settings.Reread(); err != nil {
		return err
	}
	if !s.Settings.CloudSync {
		return ErrOff
	}
	err := s.signIn(ctx)
	if err == nil {
		err = do()
	}
	if phaseOf(err) == NeedsSignIn || errors.Is(err, chat.ErrOtherAccount) {
		_ = s.Close() // The failure above is the one to report.
	}
	return err
}

func (s *Syncer) signIn(ctx context.Context) error {
	if s.session != nil {
		return nil
	}
	registry, err := s.Connect(ctx, account.Address{})
	if err != nil {
		return err
	}
	session, err := registry.Session(ctx)
	if err == nil {
		s.engine, err = cloudsync.New(ctx, s.Chats, cloudsync.AccountName(session), session.Sync, session)
	}
	if err != nil {
		return errors.Join(err, registry.Close())
	}
	s.session = session
	return nil
}

// Outcome is what one sync did.
type Outcome struct {
	cloudsync.Report
	State
	// Skills says what was done to the skills and the AGENTS.md here, and Sent which of the person's own went.
	Skills []string `json:"skills,omitempty"`
	Sent   []string `json:"sent,omitempty"`
	// Notices are told once, such as where displaced files are kept. Matters and Unsynced wait for the person.
	Notices  []string          `json:"notices,omitempty"`
	Matters  []personal.Matter `json:"matters,omitempty"`
	Unsynced Unsynced          `json:"unsynced,omitzero"`
	// Followed reports that the sync got as far as to find those.
	Followed bool `json:"-"`
	// Kept says which skills stay as they are here although the account has them otherwise, and why.
	Kept []string `json:"kept,omitempty"`
	// Problems concern skills or the log. They did not stop the chats from syncing.
	Problems error `json:"-"`
}

// Scope says how much a sync does.
type Scope int

// The scopes.
const (
	// ChatsOnly leaves the skills alone.
	ChatsOnly Scope = iota
	Everything
	// Thorough also asks again for the records that were set aside. It is for a sync that the person
	// has asked for, since one that is damaged for good would cost a page each time.
	Thorough
)

// Sync pushes and pulls now.
func (s *Syncer) Sync(ctx context.Context, scope Scope) (Outcome, error) {
	return s.sync(ctx, scope, true)
}

// sync leaves the gaps and the stuck events alone unless mend is set.
func (s *Syncer) sync(ctx context.Context, scope Scope, mend bool) (outcome Outcome, err error) {
	plan := cloudsync.Plan{Mend: mend, Recheck: scope == Thorough}
	if scope != ChatsOnly {
		plan.Follow = func(ctx context.Context) { outcome.Problems = s.follow(ctx, &outcome) }
	}
	err = s.withTurn(ctx, func() (err error) {
		outcome.Report, err = s.engine.Sync(ctx, plan)
		// The store has many words for a transaction that was cut off.
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
		if errors.Is(err, context.DeadlineExceeded) && outcome.Answered() {
			err = errOutOfTime
		}
		if api.HasCode(err, api.CodeOverQuota) {
			err = fmt.Errorf("%w\nDelete chats that you no longer need, or ask the operator for more room. Nothing is lost, and local work goes on.", err)
			err = errors.Join(err, s.engine.Replica.SetNote(ctx, fullNote, err.Error()))
		}
		if phaseOf(err) == Failing && ctx.Err() == nil {
			err = errors.Join(err, s.engine.Replica.SetNote(ctx, failureNote, err.Error()))
		}
		outcome.State = s.describe(ctx)
		if err == nil {
			err = s.noteSuccess(context.WithoutCancel(ctx), &outcome.State)
		}
		return err
	})
	outcome.State = s.publish(outcome.State, err)
	return outcome, err
}

// follow runs in one process at a time, on settings read just then. Else it would take what
// another process is halfway through following for a change made here, and send it back.
func (s *Syncer) follow(ctx context.Context, outcome *Outcome) error {
	return s.withFollowLock(ctx, func() error {
		err := errors.Join(s.followWithPersonal(ctx, outcome), s.followDisabled(ctx, outcome), s.compareLogs(ctx))
		outcome.Followed = ctx.Err() == nil
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	})
}

func (s *Syncer) withFollowLock(ctx context.Context, do func() error) error {
	unlock, err := statefile.Lock(ctx, filepath.Join(s.Settings.Paths.Data, "follow.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Settings.Reread(); err != nil {
		return err
	}
	return do()
}

// Adopt lets the chats of an earlier account sync with this one.
func (s *Syncer) Adopt(ctx context.Context) error {
	return s.withTurn(ctx, func() error { return s.engine.Replica.Adopt(ctx) })
}

// Warnings words what the person should know of an outcome.
func (o Outcome) Warnings() (warnings []string) {
	const maxListed = 5
	for _, fault := range o.Faults[:min(len(o.Faults), maxListed)] {
		warnings = append(warnings, fmt.Sprintf("sync record %d was set aside: %s", fault.Number, fault.Reason))
	}
	if len(o.Faults) > maxListed {
		warnings = append(warnings, fmt.Sprintf("%d more sync records were set aside", len(o.Faults)-maxListed))
	}
	if o.Refetched > 0 {
		warnings = append(warnings, "sync records were lost on the way from the registry, and came when asked for again; "+
			"if this repeats, tell its operator")
	}
	if o.Healed {
		warnings = append(warnings, "the registry had lost records, as after a restore from a backup; this machine gives it what it has")
	}
	return append(warnings, o.Notices...)
}
