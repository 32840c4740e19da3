package syncing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/protocol"
)

const (
	lastSyncedNote = "synced"
	// fullNote holds the refusal of the last push, if that was for the quota.
	fullNote = "full"
	// failureNote holds the error of the last sync, if that was Failing.
	failureNote = "failure"
)

// errOutOfTime ends a brief sync with a registry that does answer.
var errOutOfTime = errors.New("there was no time to finish")

// Phase is the state of sync in one word.
type Phase string

// The phases.
const (
	Off         Phase = "off"
	Synced      Phase = "synced"
	Waiting     Phase = "waiting"
	Offline     Phase = "offline"
	NeedsSignIn Phase = "needs-sign-in"
	OverQuota   Phase = "over-quota"
	Failing     Phase = "failing"
	// CatchingUp means that the registry answers, and that there is more to pull or push.
	CatchingUp Phase = "catching-up"
	// Incomplete means that records have not arrived, and Stuck that events are too large to
	// be sent. In both, all else syncs.
	Incomplete Phase = "incomplete"
	Stuck      Phase = "stuck"
)

// State is what a status line shows.
type State struct {
	Phase Phase `json:"state"`
	chat.Tally
	StuckChats []chat.StuckChat `json:"stuck,omitempty"`
	Account    string           `json:"account,omitempty"`
	LastSynced time.Time        `json:"last_synced,omitzero"`
	// Error explains a phase in which sync does not work, and Code leads to the remedy.
	Error string        `json:"error,omitempty"`
	Code  protocol.Code `json:"-"`
}

func (s State) String() string {
	text := map[Phase]string{NeedsSignIn: "needs sign-in", OverQuota: "over quota", CatchingUp: "catching up"}[s.Phase]
	switch {
	case s.Phase == Waiting:
		return fmt.Sprintf("%d waiting", s.Waiting)
	case text == "":
		text = string(s.Phase)
	}
	if s.Waiting > 0 {
		text += fmt.Sprintf(", %d waiting", s.Waiting)
	}
	return text
}

func phaseOf(err error) Phase {
	switch {
	case err == nil:
		return Synced
	case errors.Is(err, ErrOff):
		return Off
	case errors.Is(err, errOutOfTime):
		return CatchingUp
	case remote.Offline(err) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errSilent):
		return Offline
	case errors.Is(err, account.ErrSignedOut) || api.HasCode(err, api.CodeUnauthenticated):
		return NeedsSignIn
	case api.HasCode(err, api.CodeOverQuota):
		return OverQuota
	}
	return Failing
}

// describe needs the turn. It works after ctx has ended, to say what was left waiting.
func (s *Syncer) describe(ctx context.Context) (state State) {
	ctx = context.WithoutCancel(ctx)
	state.Account = fmt.Sprintf("%s at %s", s.session.Nickname, s.session.URL)
	// A store that cannot be read has failed the sync too, which says so.
	state.Tally, _ = s.engine.Replica.Tally(ctx)
	state.StuckChats, _ = s.engine.Replica.StuckChats(ctx)
	last, _ := s.engine.Replica.Note(ctx, lastSyncedNote)
	state.LastSynced, _ = time.Parse(time.RFC3339, last)
	return state
}

// noteSuccess forgets earlier failures. It moves the time of the last sync only if nothing was left out.
func (s *Syncer) noteSuccess(ctx context.Context, state *State) error {
	replica := s.engine.Replica
	for _, key := range []string{fullNote, failureNote} {
		note, err := replica.Note(ctx, key)
		if note != "" {
			err = replica.SetNote(ctx, key, "")
		}
		if err != nil {
			return err
		}
	}
	if state.needsMending() {
		return nil
	}
	state.LastSynced = time.Now().UTC().Truncate(time.Second)
	return replica.SetNote(ctx, lastSyncedNote, state.LastSynced.Format(time.RFC3339))
}

// publish completes a state with how the attempt ended, and makes it the current one.
func (s *Syncer) publish(state State, err error) State {
	state.Phase = phaseOf(err)
	if err == nil {
		state.Phase = state.phaseAtRest()
		err = state.LeftOut()
	}
	if err != nil && state.Phase != Off {
		state.Error, state.Code = err.Error(), protocol.CodeOf(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !errors.Is(err, context.Canceled) {
		s.state = state
	}
	return state
}

// State is how the last attempt went. It does no work.
func (s *Syncer) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Status is a State with the registry's side of it.
type Status struct {
	State
	Enabled bool  `json:"enabled"`
	Used    int64 `json:"used"`
	Quota   int64 `json:"quota"`
	// Behind is about how many records have yet to be pulled.
	Behind int64 `json:"behind"`
	// Personal says whether the personal files sync, and Matters which of them waited at the last sync.
	Personal personal.Consent  `json:"personal,omitempty"`
	Matters  []personal.Matter `json:"matters,omitempty"`
}

// Status asks the registry, and neither pushes nor pulls.
func (s *Syncer) Status(ctx context.Context) (status Status) {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	err := s.withTurn(ctx, func() error {
		status.State = s.describe(ctx)
		// One that cannot be read fails a sync, which says so.
		if own, err := personal.ReadState(ctx, s.engine.Replica); err == nil {
			status.Personal, status.Matters = own.Consent, own.Matters()
		}
		usage, err := s.session.Vault(ctx)
		if err != nil {
			return err
		}
		cursor, err := s.engine.Replica.Cursor(ctx)
		status.Used, status.Quota = usage.Used, usage.Quota
		status.Behind = max(usage.Records-cursor.Number, 0) + status.Unchecked
		if failure, _ := s.engine.Replica.Note(ctx, failureNote); err == nil && failure != "" {
			return errors.New(failure)
		}
		if full, _ := s.engine.Replica.Note(ctx, fullNote); err == nil && full != "" && status.Waiting > 0 {
			return api.Problemf(api.CodeOverQuota, "%s", full)
		}
		return err
	})
	status.State, status.Enabled = s.publish(status.State, err), !errors.Is(err, ErrOff)
	if status.Phase == Synced && status.Behind > 0 {
		status.Phase = CatchingUp
	}
	return status
}
