package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/shared/protocol"
)

// syncState is OK only if nothing waits in either direction. Whether what waits can get
// through is known only once a sync has tried.
func syncState(ctx context.Context, a *app.App) Check {
	const fix = "Run `agent-code sync`, which says what is in the way."
	if !a.SyncOn() {
		return ok("off")
	}
	syncer, err := a.Syncer(ctx, false)
	if err != nil {
		return from(Warn, err, fix)
	}
	status := syncer.Status(ctx)
	// A title is the person's own text, which has no place in a bug report.
	for i := range status.StuckChats {
		status.StuckChats[i].Title = ""
	}
	switch {
	case status.LeftOut() != nil:
		return from(Warn, fmt.Errorf("%s: %w", status.State, status.LeftOut()), fix)
	case status.Error != "":
		return from(Warn, protocol.Errorf(status.Code, "%s: %s", status.State, status.Error), fix)
	case status.Phase != syncing.Synced:
		return from(Warn, errors.New(status.State.String()), fix)
	case status.SetAside > 0:
		return from(Warn, fmt.Errorf("%d damaged or replayed records were set aside", status.SetAside),
			"Run `agent-code sync`, which asks for them again. If they stay, tell the registry's operator.")
	case slices.ContainsFunc(status.Matters, func(m personal.Matter) bool { return m.Kind != personal.Declined }):
		return from(Warn, errors.New("some personal files are not the same on all machines"), "Run `agent-code sync status`, which lists them.")
	}
	return ok("synced with " + status.Account)
}
