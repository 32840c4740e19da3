package agent

import (
	"time"

	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// waiter tells what one request to the model is waiting for. It is for that request's goroutine.
type waiter struct {
	emit    func(Event)
	awaited protocol.Awaited
	waiting bool
}

// begin starts the wait for an attempt, which follows retry unless that is nil.
func (w *waiter) begin(retry *model.Retry) {
	w.waiting = true
	w.emit(Event{Type: WaitChanged, Wait: &protocol.Wait{For: w.awaited, Since: time.Now(), Retry: retry}})
}

func (w *waiter) end() {
	if w.waiting {
		w.waiting = false
		w.emit(Event{Type: WaitChanged})
	}
}

// note takes news of the request. A summary is not shown as it comes, so the wait for one lasts to its end.
func (w *waiter) note(delta model.Delta) {
	switch {
	case delta.Retry != nil:
		w.begin(delta.Retry)
	case w.awaited == protocol.ForAnswer:
		w.end()
	}
}
