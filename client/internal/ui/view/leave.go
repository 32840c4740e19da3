package view

import (
	"context"
	"maps"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

// The answers to the question before leaving.
const leaveRunning, leaveStopped, stay = "keep", "stop", string(ask.No)

// Leave is for a person who leaves on purpose. It asks first if a task of theirs is at work, or a background job runs.
func (v *View) Leave() {
	v.change(func(s *State) {
		v.withJobs(slices.Sorted(maps.Keys(v.jobCounts())), func(jobs []protocol.Job) {
			tasks := len(v.busyChats())
			if tasks == 0 && len(jobs) == 0 {
				s.Left = true
				return
			}
			v.pose(leavingDialog(tasks, jobs), func(reply page.Reply, err error) {
				switch {
				case err != nil, reply.Choice == stay:
				case reply.Choice == leaveRunning:
					s.Left = true
				default:
					v.stopAllAndLeave()
				}
			})
		})
	})
}

func leavingDialog(tasks int, jobs []protocol.Job) page.Dialog {
	if tasks == 0 {
		return page.Dialog{
			Title:  "Leave, and end " + transcript.Count(len(jobs), "background job") + "?",
			Detail: "A job ends when no terminal or window has its chat open:" + describeJobs(jobs),
			Choices: []page.Choice{
				{Value: stay, Label: "No, stay", Key: "n"}, {Value: leaveRunning, Label: "Leave", Key: "l"},
			},
		}
	}
	dialog := page.Dialog{
		Title:  "Leave, with " + transcript.Count(tasks, "task") + " at work?",
		Detail: "A task that goes on waits for you when it needs an answer. Chats lists it when you come back.",
		Choices: []page.Choice{
			{Value: leaveRunning, Label: "Leave it running", Key: "l"}, {Value: leaveStopped, Label: "Stop it", Key: "s"},
		},
	}
	if len(jobs) > 0 {
		dialog.Detail += "\n\nLeaving ends these background jobs, those of a task that goes on five minutes after that:" +
			describeJobs(jobs)
	}
	return dialog
}

// stopAllAndLeave needs the lock.
func (v *View) stopAllAndLeave() {
	v.noteNotSent()
	v.takeBack()
	v.link.call(func(ctx context.Context, host Host, _ string) error {
		for _, id := range v.Busy() {
			// One that is no longer open has no work, nor processes.
			_ = host.Cancel(ctx, id, "")
			_ = host.Close(ctx, id)
		}
		v.change(func(s *State) { s.Left, v.stoppedAll = true, true })
		return nil
	})
}
