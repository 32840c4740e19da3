package view

import (
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/shared/protocol"
)

// offerPlan offers to approve the plan that an idle chat ends with, given its last result, which may be nil.
// The offer outlasts commands and visits to other chats, until it is turned down or a message follows.
// It needs the lock.
func (v *View) offerPlan(last *protocol.Result) {
	s := &v.state
	if len(v.messages) == 0 || !s.Running.IsZero() {
		return
	}
	message := v.messages[len(v.messages)-1].ID
	declined, planned := v.plans[message]
	planned = planned || last != nil && last.Plan
	if !planned || declined {
		return
	}
	v.plans[message] = false
	if len(s.Queued) > 0 {
		return
	}

	after := s.Status.Mode
	if after == protocol.ModePlan {
		after = s.Status.AfterPlan
	}
	v.question = v.pose(page.PlanDialog(after), func(reply page.Reply, err error) {
		approve := protocol.Request{Kind: protocol.SlashCommand, Name: "approve"}
		switch {
		case err != nil, reply.Answer() == protocol.No:
			v.plans[message] = true
		case reply.Answer() == protocol.Yes:
			// The host chooses the mode, which may have changed since the offer came.
			v.submit(approve)
		default:
			approve.Text = reply.Choice
			v.submit(approve)
		}
	})
}
