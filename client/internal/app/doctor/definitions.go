package doctor

import (
	"context"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/shared/scan"
)

// definitions lists what skills, commands and agents have that is not in effect. builtin has the
// names of our own slash commands.
func definitions(builtin []string) func(context.Context, *app.App) Check {
	return func(_ context.Context, a *app.App) Check {
		problems := a.NotInEffect(builtin)
		if len(problems) == 0 {
			return ok("every skill, command and agent that was found is in effect")
		}
		lines := []string{"these parts of skills, commands and agents are not in effect:"}
		for _, problem := range problems {
			lines = append(lines, problem.File+": "+problem.Reason)
		}
		return Check{
			Status: Warn, Detail: scan.Mask(strings.Join(lines, "\n")),
			Fix: "Install what a skill needs, or rename what is hidden. Only rules in your settings allow a tool unasked.",
		}
	}
}
