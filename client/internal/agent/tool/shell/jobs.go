package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

// maxJobs bounds the jobs that may be started, and the finished ones that are remembered.
const maxJobs = 64

type job struct {
	id int
	*command
}

func (j job) state() string {
	if !isClosed(j.done) {
		return "running"
	}
	return cmp.Or(j.failure(), "finished")
}

func (s *Shell) addJob(c *command) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if oldest := slices.IndexFunc(s.jobs, func(j job) bool { return isClosed(j.done) }); len(s.jobs) >= 2*maxJobs && oldest >= 0 {
		s.jobs[oldest].output.discard()
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	s.lastID++
	s.jobs = append(s.jobs, job{s.lastID, c})
	return s.lastID
}

func (s *Shell) listJobs() []job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

func (s *Shell) runningJobs() int {
	return len(slices.DeleteFunc(s.listJobs(), func(j job) bool { return isClosed(j.done) }))
}

type jobsArgs struct {
	Action string  `json:"action"`
	ID     int     `json:"id"`
	Wait   float64 `json:"wait_seconds"`
	Until  string  `json:"until"`
}

func (s *Shell) prepareJobs(_ context.Context, args jobsArgs) (tool.Action, error) {
	switch {
	case args.Action == "list", args.Action == "" && args.ID == 0:
		return tool.Action{Title: "list", Run: func(context.Context) (tool.Result, error) { return tool.Text(s.describeJobs()), nil }}, nil
	case args.Action != "" && args.Action != "read" && args.Action != "kill":
		return tool.Action{}, fmt.Errorf("there is no action %q; use list, read or kill", args.Action)
	case args.ID == 0:
		return tool.Action{}, errors.New(`the argument "id" is missing`)
	}
	return tool.Action{
		Title: fmt.Sprintf("%s %d", cmp.Or(args.Action, "read"), args.ID),
		Run:   func(ctx context.Context) (tool.Result, error) { return s.visitJob(ctx, args) },
	}, nil
}

func (s *Shell) describeJobs() string {
	var lines []string
	for _, j := range s.listJobs() {
		lines = append(lines, fmt.Sprintf("job %d (%s): %.120s", j.id, j.state(), firstLine(j.line)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no jobs.")
}

func (s *Shell) visitJob(ctx context.Context, args jobsArgs) (tool.Result, error) {
	jobs := s.listJobs()
	i := slices.IndexFunc(jobs, func(j job) bool { return j.id == args.ID })
	if i < 0 {
		return tool.Result{}, fmt.Errorf("there is no job %d; jobs end when the agent does\n%s", args.ID, s.describeJobs())
	}
	j := jobs[i]
	if args.Action == "kill" {
		j.stop(errors.New("killed"))
	} else {
		j.await(ctx, seconds(args.Wait), args.Until)
	}
	// The state is taken first, so that "finished" always comes with the last of the output.
	note := fmt.Sprintf("job %d: %s", j.id, j.state())
	text := j.output.take()
	if text == "" {
		note += "; no new output"
	}
	if args.Action == "kill" {
		return tool.Text(withNote(text, note)), nil
	}
	return tool.Text(withNote(withNote(text, note), s.explainWithheld(j.command, text))), nil
}

func (j job) await(ctx context.Context, limit time.Duration, until string) {
	deadline := time.After(limit)
	var grew <-chan struct{}
	if until != "" {
		grew = j.output.grew
	}
	for until == "" || !j.output.contains(until) {
		select {
		case <-grew:
		case <-j.done:
			return
		case <-deadline:
			return
		case <-ctx.Done():
			return
		}
	}
}
