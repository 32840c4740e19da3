package host

import (
	"context"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/tool/shell"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Neither of these calls goes through the chat's queue, so both work while a task runs.

func (s service) Jobs(ctx context.Context, chat string, id int) ([]protocol.Job, error) {
	c, err := s.host.find(chat)
	if err != nil {
		return nil, err
	}
	return c.shell().Jobs(ctx, id)
}

func (s service) StopJob(_ context.Context, chat string, id int) error {
	if !s.caller.Rights.Send {
		return forbidden("stop a chat's work")
	}
	c, err := s.host.find(chat)
	if err != nil {
		return err
	}
	return c.shell().StopJob(id)
}

// shell is for other goroutines than the chat's own.
func (c *openChat) shell() *shell.Shell {
	c.changing.Lock()
	defer c.changing.Unlock()
	return c.live.Tools.Shell()
}

// tellOfEndingJobs names the jobs of a chat that has been built anew, which end with the old one.
func (c *openChat) tellOfEndingJobs(ctx context.Context, old *running.Chat) {
	jobs, _ := old.Tools.Shell().Jobs(ctx, 0) // The list cannot fail.
	for _, job := range jobs {
		if job.Running {
			text := fmt.Sprintf("Job %d has ended, because the chat's tools were started anew: %s", job.ID, job.Command)
			c.emit(protocol.Event{Type: protocol.Noticed, Text: text})
		}
	}
}

// HasJobs reports whether a background job runs in any chat.
func (h *Host) HasJobs() bool {
	for _, c := range h.openChats() {
		if c.status().RunningJobs > 0 {
			return true
		}
	}
	return false
}
