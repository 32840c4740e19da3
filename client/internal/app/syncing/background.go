package syncing

import (
	"context"
	"errors"
	"time"

	"github.com/agent-code/agent-code/client/internal/cloudsync"
	"github.com/agent-code/agent-code/client/internal/system/progress"
)

const (
	// Patience is the longest that anyone is kept waiting by a sync that they did not ask for.
	Patience = 1500 * time.Millisecond

	firstRetry    = time.Second
	lastRetry     = time.Minute
	lastMendRetry = 5 * time.Minute
)

// Briefly syncs for no longer than Patience. What is left waits for the next chance.
func (s *Syncer) Briefly(ctx context.Context, scope Scope) Outcome {
	ctx, cancel := context.WithTimeout(quiet(ctx), Patience)
	defer cancel()
	outcome, _ := s.Sync(ctx, scope) // The outcome's state says how it went.
	if errors.Is(outcome.Problems, context.DeadlineExceeded) {
		outcome.Problems = errors.New("there was no time to bring the skills up to date; `agent-code sync` does that now")
	}
	return outcome
}

func quiet(ctx context.Context) context.Context {
	return progress.Listen(ctx, func(progress.Update) {})
}

// Run syncs whenever this process adds an event or the registry has news, until ctx ends.
// It calls synced after each attempt, and with what was set aside in one that is cut off.
func (s *Syncer) Run(ctx context.Context, synced func(Outcome)) {
	ctx = quiet(ctx)
	// news is nil unless a request is waiting at the registry.
	var news chan awaited
	var heard awaited
	var notices []string
	scope, retry := Everything, firstRetry
	// mendAgain is nil unless something was left out. Trying that at every event would cost too much.
	var mendAgain <-chan time.Time
	mendRetry := firstRetry
	for ctx.Err() == nil {
		outcome, err := s.sync(ctx, scope, mendAgain == nil)
		outcome.Pulled, outcome.Faults = outcome.Pulled+heard.Pulled, append(heard.Faults, outcome.Faults...)
		outcome.Refetched += heard.Refetched
		if ctx.Err() != nil {
			heard.Report, notices = outcome.Report, outcome.Notices
			break
		}
		synced(outcome)

		if !outcome.needsMending() {
			mendAgain, mendRetry = nil, firstRetry
		} else if mendAgain == nil {
			mendAgain, mendRetry = time.After(mendRetry), min(2*mendRetry, lastMendRetry)
		}
		// While it fails, new events only wait: each would be another attempt.
		changed, again := s.Chats.Changed, (<-chan time.Time)(nil)
		if err != nil || heard.err != nil {
			again, retry = time.After(retry), min(2*retry, lastRetry)
			if err != nil {
				changed = nil
			}
		} else {
			retry = firstRetry
		}
		// A full vault can still be read.
		if news == nil && heard.err == nil && (err == nil || outcome.Phase == OverQuota) {
			news = make(chan awaited, 1)
			go s.await(ctx, news)
		}
		heard, scope = awaited{}, Everything
		select {
		case <-changed:
			scope = ChatsOnly
		case heard = <-news:
			news = nil
		case <-again:
		case <-mendAgain:
			mendAgain = nil
		case <-ctx.Done():
		}
	}
	if news != nil {
		heard.Faults = append(heard.Faults, (<-news).Faults...)
	}
	if len(heard.Faults) > 0 || heard.Healed || len(notices) > 0 {
		synced(Outcome{Report: heard.Report, State: s.State(), Notices: notices})
	}
}

type awaited struct {
	cloudsync.Report
	err error
}

func (s *Syncer) await(ctx context.Context, news chan<- awaited) {
	var heard awaited
	var engine *cloudsync.Engine
	if heard.err = s.withTurn(ctx, func() error {
		engine = s.engine
		return nil
	}); heard.err == nil {
		heard.Report, heard.err = engine.Await(ctx)
	}
	news <- heard
}
