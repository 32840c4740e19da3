// Package shell provides the shell, remote_shell and jobs tools.
//
// A command is not over when its shell exits: what it put in the background may go on
// running and printing. Such a command becomes a job, like one started with "background",
// and lives until it ends, is killed, or the Shell is closed.
package shell

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

//go:embed *.json
var specs embed.FS

const defaultTimeout = 120 * time.Second

// Options configures a Shell.
type Options struct {
	Runner sandbox.Runner
	// Root is the folder in which every command starts.
	Root string
	// SpillDir keeps the latest outputs that were too long to show. It is made on first need.
	SpillDir string
	// Confinement is set if Runner may confine commands, and Outside then runs those that ask to leave the sandbox.
	Confinement *confinement.Chat
	Outside     sandbox.Runner
	// ExplainWithheld returns a note on the withheld variables that a failed command may have lacked. It may be nil.
	ExplainWithheld func(command, output string) string
	// MaskByFiles masks what only the workspace's files reveal as secret, in the output that people watch. It may be nil.
	MaskByFiles func(ctx context.Context, text string) string
	// JobsChanged is told how many jobs run, whenever that changes before Close. It may be nil.
	JobsChanged func(running int)
}

// Shell runs commands and keeps their jobs.
type Shell struct {
	options Options
	// life ends with Close. Commands run under it, because a job outlives its call.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	jobs   []job
	lastID int
	chat   string

	// counting is held, before mu, while JobsChanged is told. counted is what it last heard.
	counting sync.Mutex
	counted  int
}

// New starts nothing.
func New(o Options) *Shell {
	life, end := context.WithCancel(context.Background())
	return &Shell{options: o, life: life, end: end}
}

// Tools returns shell and jobs.
func (s *Shell) Tools() []tool.Tool {
	shell := tool.Define(specs, "shell", s.prepareShell)
	if s.options.Confinement != nil {
		shell.Parameters = withSandboxArguments(shell.Parameters)
	}
	return []tool.Tool{shell, tool.Define(specs, "jobs", s.prepareJobs)}
}

// SetChat names the chat whose commands start from now on, so that their saved output can go when it does.
func (s *Shell) SetChat(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chat = id
}

// JobsStarted counts the commands that have been left running, also those that have ended since.
func (s *Shell) JobsStarted() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastID
}

// Close kills every command and job, and waits for them. It leaves the Runner open.
func (s *Shell) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
	for _, j := range s.listJobs() {
		j.output.discard()
	}
}

type shellArgs struct {
	Command    string   `json:"command"`
	Timeout    float64  `json:"timeout_seconds"`
	Background bool     `json:"background"`
	Outside    bool     `json:"outside_sandbox"`
	Unlock     []string `json:"unlock"`
}

func (s *Shell) prepare(args shellArgs, at place) (tool.Action, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return tool.Action{}, errors.New("the command is empty")
	case strings.ContainsRune(args.Command, 0):
		return tool.Action{}, errors.New(`the command contains a NUL character; write it as printf '\0'`)
	case args.Timeout < 0:
		return tool.Action{}, errors.New("timeout_seconds must be positive")
	}
	var unlocked []tool.Need
	if s.options.Confinement != nil && at.access == tool.Shell {
		var err error
		unlocked, err = s.options.Confinement.Unlocking(args.Unlock)
		if err != nil {
			return tool.Action{}, err
		}
	}
	opened := unlocked
	action := tool.Action{
		Title:    firstLine(args.Command),
		Needs:    append([]tool.Need{{Access: at.access, Target: args.Command}}, unlocked...),
		Approved: func(opens []tool.Need) { opened = slices.Concat(unlocked, opens) },
		Run:      func(ctx context.Context) (tool.Result, error) { return s.run(ctx, args, opened, at) },
	}
	action.Check = func(context.Context) error { return s.checkRoom(args) }
	if action.Title != args.Command {
		action.Preview = func() string { return args.Command }
	}
	return action, nil
}

func (s *Shell) checkRoom(args shellArgs) error {
	if args.Background && s.runningJobs() >= maxJobs {
		return fmt.Errorf("%d jobs are running already; kill one with the jobs tool first", maxJobs)
	}
	return nil
}

func (s *Shell) run(ctx context.Context, args shellArgs, opened []tool.Need, at place) (tool.Result, error) {
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	if err := s.checkRoom(args); err != nil {
		return tool.Result{}, err
	}
	confined, err := s.confine(ctx, confinement.Command{Line: args.Command, Opened: opened, Unlock: args.Unlock}, at)
	if err != nil {
		return tool.Result{}, err
	}
	leave := confined.Attend(ctx)
	c, err := s.start(ctx, args.Command, confined, at)
	if err != nil || args.Background {
		leave()
	}
	if err != nil {
		return tool.Result{}, fmt.Errorf("the command could not be started: %w", err)
	}
	if args.Background {
		text := fmt.Sprintf("Started job %d. Read its output or kill it with the jobs tool.", s.addJob(c))
		return tool.Result{Text: text, Load: []string{"jobs"}}, nil
	}

	defer s.show(ctx, c.output)()
	timeout := defaultTimeout
	if args.Timeout > 0 {
		timeout = seconds(args.Timeout)
	}
	c.await(ctx, timeout)
	leave()
	over := c.endsSoon(ctx, at.lag)
	if !over && ctx.Err() != nil {
		c.stop(errors.New("stopped before it finished"))
		over = true
	}

	failure := c.failure()
	result := tool.Result{Text: withNote(c.output.take(), failure), IsError: failure != ""}
	result.Text = withNote(result.Text, s.remarks(c, result.Text)...)
	if !over {
		note := fmt.Sprintf("something that it started is still running, as job %d; read or kill it with the jobs tool", s.addJob(c))
		result.Text, result.Load = withNote(result.Text, note), []string{"jobs"}
	}
	if result.Text == "" {
		result.Text = "[no output]"
	}
	return result, nil
}

// remarks says what the sandbox has stopped, and which variables a failed command may have lacked.
// One on another machine gets no variable of this one's.
func (s *Shell) remarks(c *command, output string) []string {
	failed := c.failure() != ""
	notes := c.confined.Notes(output, failed)
	jobs := slices.DeleteFunc(s.listJobs(), func(j job) bool { return isClosed(j.done) || j.confined == nil })
	if len(jobs) > 0 || !isClosed(c.done) {
		apart := slices.ContainsFunc(jobs, func(j job) bool { return j.process.Sandbox != c.process.Sandbox })
		notes = append(notes, c.confined.JobNotes(apart)...)
	}
	notes = append(notes, s.lostJobs(c)...)
	if s.options.ExplainWithheld != nil && !c.remote && failed {
		notes = append(notes, s.options.ExplainWithheld(c.line, output))
	}
	return notes
}

// seconds caps at a day, which also keeps a huge number from overflowing.
func seconds(n float64) time.Duration {
	return time.Duration(min(n, 24*60*60) * float64(time.Second))
}

func firstLine(command string) string {
	line, _, more := strings.Cut(strings.TrimSpace(command), "\n")
	if more {
		return line + " …"
	}
	return line
}

// withNote adds remarks of ours, each on a line of its own, to a command's output.
func withNote(text string, notes ...string) string {
	for _, note := range notes {
		if note == "" {
			continue
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "[" + note + "]"
	}
	return text
}
