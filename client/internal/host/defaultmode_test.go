package host_test

import (
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/shared/protocol"
)

func withDefault(w *World, mode, defaultMode protocol.Mode) protocol.Options {
	options := w.Options(mode)
	options.DefaultMode = defaultMode
	return options
}

func TestTheStricterDefaultHoldsInAChat(t *testing.T) {
	t.Parallel()
	const confined = protocol.ModeConfined
	for name, test := range map[string]struct {
		firstMode, firstDefault, mode, defaultMode protocol.Mode
		inUse                                      bool
		want                                       protocol.Mode
	}{
		"a UI joins its own":    {firstDefault: confined, defaultMode: confined, want: confined},
		"a script joins a UI's": {firstDefault: confined, want: "ask"},
		"a UI joins a script's": {defaultMode: confined, want: "ask"},
		"a stricter flag": {
			firstDefault: confined, mode: "accept-edits", defaultMode: confined, want: "accept-edits",
		},
		"a script opens one in use":     {firstDefault: confined, inUse: true, want: "ask"},
		"one in use with a chosen mode": {firstMode: confined, inUse: true, want: confined},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := NewWorld(t, Says("one"))
			service := w.Service()
			c := w.Open(service, protocol.Opening{Options: withDefault(w, test.firstMode, test.firstDefault)})
			c.Say("go")
			c.Done()
			if !test.inUse {
				c.Leave()
				Check(t, c.Close(w.Ctx, c.ID))
			}
			options := withDefault(w, test.mode, test.defaultMode)
			status, err := service.Open(w.Ctx, protocol.Opening{Chat: c.ID, Join: !test.inUse, Options: options})
			Check(t, err)
			w.Equal(status.Mode, test.want)
		})
	}
}

func TestADefaultModeIsHeldToTheCallersRights(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	h, _ := w.Host()
	for mode, code := range map[protocol.Mode]protocol.Code{
		"confined": protocol.CodeForbidden, "plan": protocol.CodeInvalid, "lax": protocol.CodeInvalid,
	} {
		opening := protocol.Opening{Options: protocol.Options{Dir: w.Dir, DefaultMode: mode}}
		_, err := h.Service(sender(protocol.ModeAsk)).Open(w.Ctx, opening)
		w.Fails(err, code)
	}
}

func TestLeavingPlanModeLoosensNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Says("one"))
	service := w.Service()
	c := w.Open(service, protocol.Opening{Options: withDefault(w, protocol.ModeAsk, protocol.ModeConfined)})
	c.Say("go")
	c.Done()
	Check(t, c.Configure(w.Ctx, c.ID, protocol.Change{Mode: protocol.ModePlan}))
	c.Leave()
	Check(t, c.Close(w.Ctx, c.ID))
	c = w.Open(service, protocol.Opening{Chat: c.ID, Join: true, Options: withDefault(w, "", protocol.ModeConfined)})
	w.Equal([]any{c.First.Status.Mode, c.First.Status.AfterPlan}, "[plan ask]")

	afterPlan := map[string]string{"": "confined", "ask": "ask", "plan": "confined", "bypass": "confined"}
	for inSettings, want := range afterPlan {
		w.Configure(map[string]any{"permission_mode": inSettings})
		c := w.Open(service, protocol.Opening{Options: withDefault(w, protocol.ModePlan, protocol.ModeConfined)})
		w.Equal(c.First.Status.AfterPlan, want)
	}
}
