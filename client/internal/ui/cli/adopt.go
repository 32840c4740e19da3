package cli

import (
	"context"
	"errors"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/adopt"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
)

// adoptSetup asks once about the person's own set-up, and once about the project's.
func (c *cli) adoptSetup(ctx context.Context, a *app.App, _ []string) error {
	items := adopt.Find(a.Settings, a.Root)
	taken, left := []adopt.Item{}, append([]adopt.Item{}, adopt.Left(items)...)
	if len(left) > 0 && !c.json {
		c.Notef("These cannot be taken over:\n%s\n", adopt.Describe(left))
	}
	var failures []error
	declined := false
	for _, ofProject := range []bool{false, true} {
		offered := adopt.Takeable(items, ofProject)
		if len(offered) == 0 {
			continue
		}
		err := adopt.Confirm(ctx, a.Asker, offered)
		if err == nil || errors.Is(err, ask.ErrDeclined) {
			failures = append(failures, a.Project().NoteOfferedAdoption(ctx, ofProject))
		}
		if errors.Is(err, ask.ErrDeclined) {
			declined = true
			continue
		}
		if err == nil {
			offered, err = adopt.Take(ctx, offered)
			taken = append(taken, offered...)
		}
		failures = append(failures, err)
	}

	failed := errors.Join(failures...)
	switch {
	case len(taken) == 0 && failed != nil:
		return failed
	case len(taken) == 0 && declined:
		return ask.ErrDeclined
	}
	return errors.Join(failed, c.report(object{"adopted": taken, "left": left}, func() {
		if len(taken) == 0 {
			c.Printf("There is nothing to take over.")
			return
		}
		c.Printf("Took over %s. `agent-code chats import --from claude` or `codex` brings your chats.", transcript.Count(len(taken), "item"))
	}))
}
