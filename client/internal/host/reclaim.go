package host

import (
	"context"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
	"github.com/agent-code/agent-code/shared/protocol"
)

// reclaimDelay keeps reclaiming out of the way of a chat that is starting.
const reclaimDelay = time.Second

// reclaimer deletes, in the background, what sandboxes have kept for workspaces that are gone.
type reclaimer struct {
	wanted chan struct{}
	cancel func()
	done   chan struct{}
}

func (h *Host) startReclaimer() *reclaimer {
	ctx, cancel := context.WithCancel(h.ctx)
	r := &reclaimer{wanted: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for r.awaitTurn(ctx) {
			if _, err := storage.Reclaim(ctx, h.paths.Data); err != nil && ctx.Err() == nil {
				h.options.Log.Warn("a sandbox's folders stay", "code", protocol.CodeOf(err))
			}
		}
	}()
	return r
}

// awaitTurn waits until a run is asked for and the delay has passed. It reports false if ctx ends first.
func (r *reclaimer) awaitTurn(ctx context.Context) bool {
	select {
	case <-r.wanted:
	case <-ctx.Done():
		return false
	}
	select {
	case <-time.After(reclaimDelay):
		return true
	case <-ctx.Done():
		return false
	}
}

// request asks for a run, and does not wait for it.
func (r *reclaimer) request() {
	select {
	case r.wanted <- struct{}{}:
	default:
	}
}

// stop cuts a run short. The next host goes on with it.
func (r *reclaimer) stop() {
	r.cancel()
	<-r.done
}
