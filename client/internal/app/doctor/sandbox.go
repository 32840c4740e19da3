package doctor

import (
	"cmp"
	"context"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/config"
)

const (
	fixOpenNetwork = "Run `agent-code config unset sandbox.network`, or remove it from the file that sets it."
	fixWeakSandbox = "Choose a sandbox that can, with `agent-code config set sandbox.kind KIND`."
)

// sandbox warns of one that enforces less than the default mode counts on.
func sandbox(ctx context.Context, a *app.App) Check {
	s, err := a.Sandbox(ctx)
	if err != nil {
		return from(Fail, err, "Mend that, or choose another with `agent-code config set sandbox.kind KIND`.")
	}
	check := Check{Status: Warn, Detail: strings.Join(s.Facts(), "; ")}
	switch {
	case s.Kind == toolset.None:
		check.Fix = s.Why
	case s.PassedOver != "":
		check.Fix = s.PassedOver
	case a.Settings.Sandbox.Network == config.NetworkOpen:
		check.Fix = fixOpenNetwork
	case s.ConfinedAsks != "":
		check.Fix = fixWeakSandbox
	default:
		check.Status = OK
	}
	return check
}

// openNetwork finds a sandbox from which commands reach every host, and every port of this machine.
func openNetwork(ctx context.Context, a *app.App) []weakness {
	if a.Settings.Sandbox.Kind != toolset.None && a.Settings.Sandbox.Network == config.NetworkOpen {
		return []weakness{{
			detail: "sandbox.network is true, so commands reach every host, and every port of this machine, unasked",
			fix:    fixOpenNetwork,
		}}
	}
	s, err := a.DescribeSandbox(ctx)
	if err != nil || s.Kind == toolset.None || !s.Unfiltered() {
		return nil
	}
	return []weakness{{
		detail: s.Kind + " cannot filter the network here, so the commands that you allow reach every host",
		fix:    cmp.Or(s.PassedOver, fixWeakSandbox),
	}}
}

// describeSandbox says what a sandbox with no weakness enforces.
func describeSandbox(ctx context.Context, a *app.App) string {
	s, err := a.DescribeSandbox(ctx)
	if err != nil {
		return s.Kind + " cannot start, so no command runs; `agent-code doctor` says why"
	}
	return strings.ReplaceAll(s.String(), "\n", "; ")
}
