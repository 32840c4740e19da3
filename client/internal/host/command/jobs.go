package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/host/running"
)

// ParseJobs reads the arguments of /jobs. The id is 0 for the list of all.
func ParseJobs(args string) (id int, stop bool, err error) {
	words := strings.Fields(strings.ToLower(args))
	if len(words) == 0 {
		return 0, false, nil
	}
	stop = len(words) == 2 && words[0] == "stop"
	id, err = strconv.Atoi(words[len(words)-1])
	if err != nil || id < 1 || len(words) > 1 && !stop {
		return 0, false, errors.New("give a job's number, as in /jobs 1 or /jobs stop 1")
	}
	return id, stop, nil
}

func jobs(ctx context.Context, c *running.Chat, args string) (string, error) {
	id, stop, err := ParseJobs(args)
	if err == nil && stop {
		err = c.Tools.Shell().StopJob(id)
	}
	if err != nil {
		return "", err
	}
	found, err := c.Tools.Shell().Jobs(ctx, id)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, job := range found {
		lines = append(lines, fmt.Sprintf("job %d (%s): %s", job.ID, job.State, job.Command))
		if job.Output != "" && !stop {
			lines = append(lines, job.Output)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "This chat has no background job."), nil
}
