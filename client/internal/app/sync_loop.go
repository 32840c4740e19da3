package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/shared/protocol"
)

// SyncLoop syncs in the background. A process has one, however many chats it runs, and it outlives
// the App that made it.
type SyncLoop struct {
	*syncing.Syncer
	warn func(code protocol.Code, text string)
	// stop is nil until Start.
	stop context.CancelFunc
	done chan struct{}
	// told is the problem that was last warned of. It lasts until the person deals with it, and is told once.
	told string
}

// NewSyncLoop starts nothing yet. The App's chat store must outlive it too.
func (a *App) NewSyncLoop(ctx context.Context, warn func(protocol.Code, string)) (*SyncLoop, error) {
	syncer, err := a.newSyncer(ctx, false)
	if err != nil {
		return nil, err
	}
	return &SyncLoop{Syncer: syncer, warn: warn, done: make(chan struct{})}, nil
}

// PullNews pulls what other machines have added, before a chat is opened to go on with it.
// It fails if there is such a thing and it cannot be had.
func (l *SyncLoop) PullNews(ctx context.Context, warn func(protocol.Code, string)) error {
	outcome, err := l.CatchUp(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, warning := range outcome.Warnings() {
		warn("", warning)
	}
	if err != nil {
		return fmt.Errorf("the chat was not opened, because newer messages from your other machines have yet to arrive: %w\n"+
			"Try again: what has arrived is kept. To work with what is here, run `agent-code sync off` first.", err)
	}
	if outcome.MayLackNews() {
		state := outcome.State.String()
		if reason, _, _ := strings.Cut(outcome.Error, "\n"); reason != "" {
			state += ": " + reason
		}
		warn("", "sync: "+state+". Going on from what is here; your other machines may have newer messages")
	}
	return nil
}

// Start syncs until ctx ends or Stop is called, and passes each outcome to synced. A second call does nothing.
func (l *SyncLoop) Start(ctx context.Context, synced func(syncing.Outcome)) {
	if l.stop != nil {
		return
	}
	ctx, l.stop = context.WithCancel(ctx)
	go func() {
		defer close(l.done)
		l.Run(ctx, func(outcome syncing.Outcome) {
			synced(outcome)
			for _, warning := range outcome.Warnings() {
				l.warn("", warning)
			}
			if problems := l.untold(outcome.Problems); problems != nil {
				l.warn(protocol.CodeOf(problems), problems.Error())
			}
		})
	}()
}

func (l *SyncLoop) untold(problems error) error {
	if problems == nil || problems.Error() == l.told {
		return nil
	}
	l.told = problems.Error()
	return problems
}

// Abandon ends the loop at once, because the account or the registry has changed.
func (l *SyncLoop) Abandon() {
	if l.stop != nil {
		l.stop()
		<-l.done
	}
	l.Disconnect()
}

// Stop syncs once more, briefly. If ctx has ended, as after Ctrl+C, it does not wait for a
// registry that was already not answering.
func (l *SyncLoop) Stop(ctx context.Context) {
	defer l.Disconnect()
	if l.stop == nil {
		return
	}
	l.stop()
	<-l.done
	if ctx.Err() == nil || l.State().Phase == syncing.Synced {
		outcome := l.Briefly(context.WithoutCancel(ctx), syncing.Everything)
		outcome.Problems = l.untold(outcome.Problems)
		warnOf(ctx, l.Syncer, outcome, l.warn)
	}
}
