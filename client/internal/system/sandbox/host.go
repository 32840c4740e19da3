package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/proc"
)

// Host is the Runner with no boundary: processes see the machine as the agent does.
type Host struct {
	env        environ.Env
	alsoSecret []string
	shell      func() (string, error)
	supervisor proc.Supervisor

	mu      sync.Mutex
	allowed []string
	// divided returns what is passed of env, and the names of the rest. Its results are shared.
	divided func() (passed, withheld []string)
}

// NewHost does no work until the first Start. Programs are found in env and get its variables.
// alsoSecret names variables to withhold besides those that proc.Divide knows.
func NewHost(env environ.Env, alsoSecret ...string) *Host {
	h := &Host{env: env, alsoSecret: slices.Clone(alsoSecret)}
	h.shell = sync.OnceValues(func() (string, error) { return findShell(env) })
	h.Allow(nil)
	return h
}

// ShareWatchdog saves h a watchdog of its own. It must come before the first Start.
func (h *Host) ShareWatchdog(w *proc.Watchdog) { h.supervisor.Watchdog = w }

// Watchdog is the one that ShareWatchdog gave, or nil.
func (h *Host) Watchdog() *proc.Watchdog { return h.supervisor.Watchdog }

// Env is the environment that h was made with, secrets included.
func (h *Host) Env() environ.Env { return h.env }

// Path implements Runner.
func (*Host) Path(hostPath string) string { return hostPath }

// Close kills every process that was started through h.
func (h *Host) Close() { h.supervisor.Close() }

// Start implements Runner.
func (h *Host) Start(ctx context.Context, spec Spec) (*Process, error) {
	return h.StartThrough(ctx, spec, func(cmd *exec.Cmd) (Tree, error) { return h.supervisor.Start(cmd) })
}

// StartThrough is Start for a runner that starts the command itself. The command's streams are
// files or nil, and are closed once start has returned.
func (h *Host) StartThrough(ctx context.Context, spec Spec, start func(*exec.Cmd) (Tree, error)) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cmd, err := h.command(spec)
	if err != nil {
		return nil, err
	}
	p := &Process{}
	theirs, err := connect(p, cmd, spec)
	if err == nil {
		p.Tree, err = start(cmd)
	}
	for _, end := range theirs {
		end.Close()
	}
	if err != nil {
		p.closePipes()
		return nil, explain(err, spec)
	}
	p.Bind(ctx)
	return p, nil
}

func (h *Host) command(spec Spec) (*exec.Cmd, error) {
	args := spec.Args
	env, _ := h.variables()
	if len(args) == 0 {
		shell, err := h.shell()
		if err != nil {
			return nil, err
		}
		// A start-up file would cost time, and could export the keys again.
		args, env = scriptCommand(shell, spec.Script, append(env, "BASH_ENV="))
	}
	// The supervisor ends the process, with all that it has started.
	cmd := h.env.Command(context.Background(), args[0], args[1:]...)
	if spec.Dir != "" {
		cmd.Dir = spec.Dir
		env = append(env, "PWD="+spec.Dir)
	}
	cmd.Env = environ.Of(slices.Concat(env, spec.Env)).List()
	return cmd, nil
}

// connect makes the pipes between p and cmd, and returns cmd's ends. Those of os/exec would
// be closed when the process exits, with output still unread.
func connect(p *Process, cmd *exec.Cmd, spec Spec) (theirs []*os.File, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.Stdout, cmd.Stdout, cmd.Stderr, theirs = r, w, w, append(theirs, w)
	if !spec.MergeStderr {
		if r, w, err = os.Pipe(); err != nil {
			return theirs, err
		}
		p.Stderr, cmd.Stderr, theirs = r, w, append(theirs, w)
	}
	if spec.Stdin {
		if r, w, err = os.Pipe(); err != nil {
			return theirs, err
		}
		p.Stdin, cmd.Stdin, theirs = w, r, append(theirs, r)
	}
	return theirs, nil
}

// explain tells apart causes that the system reports alike.
func explain(err error, spec Spec) error {
	if _, statErr := os.Stat(spec.Dir); spec.Dir != "" && statErr != nil {
		return fmt.Errorf("the working folder cannot be used: %w", statErr)
	}
	switch {
	case errors.Is(err, syscall.E2BIG):
		return errors.New("the command is too long for the system; write it to a file and run that")
	case errors.Is(err, fs.ErrNotExist) && len(spec.Args) > 0:
		return &exec.Error{Name: spec.Args[0], Err: exec.ErrNotFound}
	}
	return err
}
