package command

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/host/running"
)

func taskCommands() []Command {
	return []Command{
		ofClients("stop", "halt the task"),
		plain("continue", "resume from the last tool result", (*running.Chat).Continue),
		{"compact", "[FOCUS]", "replace the history, for the model, with a summary", func(ctx context.Context, c *running.Chat, focus string) running.Result {
			return c.Compact(ctx, focus)
		}},
		simple("jobs", "[[stop] N]", "list the background jobs, show one's output, or stop it", jobs),
		simple("mode", "[MODE]", "show or change the permission mode", mode),
		{"plan", "[TASK]", "switch Plan Mode on or off, or plan one task", planMode},
		{"approve", "[MODE]", "leave Plan Mode, and have the agent carry its plan out", approve},
	}
}

func mode(_ context.Context, c *running.Chat, name string) (string, error) {
	if name != "" {
		mode, err := permission.ParseMode(name)
		if err != nil {
			return "", err
		}
		c.SetMode(mode)
	}
	return fmt.Sprintf("The permission mode is %s.", c.Gate.Policy().Mode), nil
}

// afterPlan is the mode that leaving Plan Mode returns to.
func afterPlan(c *running.Chat) permission.Mode { return permission.Mode(c.Status().AfterPlan) }

func planMode(ctx context.Context, c *running.Chat, task string) running.Result {
	current := c.Gate.Policy().Mode
	switch {
	case task != "":
		c.SetMode(permission.Plan)
		result := c.Send(ctx, running.Input{Text: task})
		// A mode that the person has chosen meanwhile stays.
		if c.Gate.Policy().Mode == permission.Plan {
			c.SetMode(current)
		}
		return result
	case current == permission.Plan:
		c.SetMode(afterPlan(c))
		return running.Result{Text: fmt.Sprintf("Plan Mode is off. The permission mode is %s.", c.Gate.Policy().Mode)}
	}
	c.SetMode(permission.Plan)
	return running.Result{Text: "Plan Mode is on: the agent reads and changes nothing. /plan switches it off."}
}

// modeToGoIn is the mode that is named, or else the one that holds outside Plan Mode.
func modeToGoIn(c *running.Chat, name string) (permission.Mode, error) {
	if name != "" {
		return permission.ParseMode(name)
	}
	if current := c.Gate.Policy().Mode; current != permission.Plan {
		return current, nil
	}
	return afterPlan(c), nil
}

func approve(ctx context.Context, c *running.Chat, name string) running.Result {
	mode, err := modeToGoIn(c, name)
	switch {
	case err != nil:
		return running.Result{Err: err}
	case mode == permission.Plan:
		return running.Result{Err: errors.New("no plan can be carried out in Plan Mode; name another mode, or none")}
	case len(c.Messages()) == 0:
		return running.Result{Err: errEmptyChat}
	case mode != c.Gate.Policy().Mode:
		c.SetMode(mode)
	}
	return c.Send(ctx, running.Input{Text: "The plan is approved. Carry it out."})
}
