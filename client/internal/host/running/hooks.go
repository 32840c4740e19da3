package running

import (
	"context"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
	"github.com/agent-code/agent-code/client/internal/chat"
)

// maxSendBacks is how often the Stop hooks may keep one task going.
const maxSendBacks = 8

// runUntilAccepted runs the agent until it has an answer that the Stop hooks let pass.
func (c *Chat) runUntilAccepted(ctx context.Context, a *agent.Agent) (string, error) {
	for sendBacks := 0; ; sendBacks++ {
		answer, err := a.Run(ctx)
		if err != nil || !c.Tools.Hooks().Has(hook.OnStop) {
			return answer, err
		}
		var reasons string
		// What such a hook changes, as a formatter does, is part of the task.
		err = c.watchCommand(ctx, tool.Action{}, checkpoint.Effects{}, func() {
			reasons = c.Tools.Hooks().Stop(ctx, answer, sendBacks > 0)
		})
		if err != nil || reasons == "" {
			return answer, err
		}
		if sendBacks == maxSendBacks {
			return answer, fmt.Errorf("a Stop hook still objects after %d more tries: %s", maxSendBacks, reasons)
		}
		e := c.said(ctx, chat.Objection+reasons)
		e.Steers = true
		if err := a.Record(ctx, e); err != nil {
			return answer, err
		}
	}
}
