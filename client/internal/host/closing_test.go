package host_test

import (
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/shared/protocol"
)

func TestACallThatComesTooLateCanBeMadeAgainElsewhere(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	h, closeNow := w.Host()
	service := h.Service(Person())
	closeNow()

	_, ofAll := service.List(w.Ctx, "")
	_, ofOne := service.List(w.Ctx, "0123")
	_, ofOpening := service.Open(w.Ctx, protocol.Opening{Chat: "0123", Options: w.Options(protocol.ModeAsk)})
	for _, err := range []error{ofAll, ofOne, ofOpening} {
		if protocol.CodeOf(err) != protocol.CodeClosed {
			t.Errorf("the error is %v", err)
		}
	}
}
