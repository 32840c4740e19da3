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
	"github.com/agent-code/agent-code/shared/protocol"
	"github.com/agent-code/agent-code/shared/scan"
)

const (
	// maxJobs bounds the jobs that may be started, and the finished ones that are remembered.
	maxJobs = 64
	// jobLines is how many lines of a job's output a person is shown.
	jobLines = 300
)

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
	defer s.countJobs()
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

func (s *Shell) countJobs() {
	s.counting.Lock()
	defer s.counting.Unlock()
	count := s.runningJobs()
	if count != s.counted && s.options.JobsChanged != nil && s.life.Err() == nil {
		s.counted = count
		s.options.JobsChanged(count)
	}
}

// lostJobs tells, once, of the jobs that have ended with their sandbox. The result of shown says so itself.
func (s *Shell) lostJobs(shown *command) (notes []string) {
	for _, j := range s.listJobs() {
		if j.confined != nil && isClosed(j.done) && j.err != nil && !j.lossTold.Swap(true) && j.command != shown {
			notes = append(notes, fmt.Sprintf("job %d is over: %v", j.id, j.err))
		}
	}
	return notes
}

func (s *Shell) findJob(id int) (job, error) {
	for _, j := range s.listJobs() {
		if j.id == id {
			return j, nil
		}
	}
	return job{}, protocol.Errorf(protocol.CodeInvalid, "there is no job %d", id)
}

func (j job) describe() protocol.Job {
	state := j.state()
	return protocol.Job{
		ID: j.id, Command: scan.Mask(firstLine(j.line)), Started: j.started, State: state, Running: state == "running",
	}
}

// Jobs lists the jobs, the oldest first. If id is not 0 it describes just that one, with the end of its
// output, and takes nothing from what the model has yet to read.
func (s *Shell) Jobs(ctx context.Context, id int) (all []protocol.Job, err error) {
	if id == 0 {
		for _, j := range s.listJobs() {
			all = append(all, j.describe())
		}
		return all, nil
	}
	j, err := s.findJob(id)
	if err != nil {
		return nil, err
	}
	one := j.describe()
	one.Output = s.tail(ctx, j.output, jobLines, recentBytes)
	return []protocol.Job{one}, nil
}

// StopJob kills a job for the person, and waits for its end.
func (s *Shell) StopJob(id int) error {
	j, err := s.findJob(id)
	if err != nil {
		return err
	}
	j.stop(errors.New("stopped by the person"))
	s.countJobs()
	return nil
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
	j, err := s.findJob(args.ID)
	if err != nil {
		return tool.Result{}, fmt.Errorf("%w; jobs end when the agent does\n%s", err, s.describeJobs())
	}
	if args.Action == "kill" {
		j.stop(errors.New("killed"))
	} else {
		stop := s.show(ctx, j.output)
		j.await(ctx, seconds(args.Wait), args.Until)
		stop()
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
	return tool.Text(withNote(withNote(text, note), s.remarks(j.command, text)...)), nil
}

func (j job) await(ctx context.Context, limit time.Duration, until string) {
	deadline := time.After(limit)
	for {
		var grown <-chan struct{}
		if until != "" {
			grown = j.output.nextGrowth()
			if j.output.contains(until) {
				return
			}
		}
		select {
		case <-grown:
		case <-j.done:
			return
		case <-deadline:
			return
		case <-ctx.Done():
			return
		}
	}
}
