// Package sandbox runs commands and skill code, each Runner within its own boundary.
//
// A process may see other paths than the agent does. Spec.Dir and Spec.Mounts take the
// agent's paths, but a path inside an argument, a variable or a message must go through
// Runner.Path first.
package sandbox

import (
	"context"
	"io"
	"io/fs"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/egress"
)

// Runner starts processes. Every Runner passes the suite in package sandboxtest.
type Runner interface {
	// Start returns a running process, whose whole tree is killed if ctx ends before
	// Process.Close. A missing program is an error that wraps exec.ErrNotFound.
	Start(ctx context.Context, spec Spec) (*Process, error)
	// Path returns the name that processes have for a path in the workspace or in a mount.
	Path(hostPath string) string
}

// Spec says what to run. The process has no terminal, and none of the agent's variables that
// look secret.
type Spec struct {
	// Args is a program and its arguments. When it is empty, Script is run.
	Args []string
	// Script is a command line for the runner's bash, or sh where there is none.
	Script string
	// Dir is the working folder.
	Dir string
	// Env holds NAME=value entries that are added to the runner's environment.
	Env []string
	// Mounts are folders that the process needs besides the workspace.
	Mounts []Mount
	// Stdin asks for a pipe to the process. Without it, its input is empty.
	Stdin bool
	// MergeStderr sends both outputs to Process.Stdout, in the order in which they were written.
	MergeStderr bool
	// Limits and Guard count only in a sandbox. Guard judges the connections that leave a filtered
	// network. Without one, none does.
	Limits Limits
	Guard  *egress.Guard
	// HiddenFiles has what the paths of Limits.Hidden led to when they were chosen. If a running command has
	// moved one since, nothing starts.
	HiddenFiles map[string]fs.FileInfo
	// Stopped, if set, is told in words for the model what the runner has stopped or taken back, from any goroutine.
	Stopped func(note string)
}

// Mount makes an existing folder visible at Runner.Path(Path).
type Mount struct {
	Path     string
	Writable bool
}

// Tree is a process with all that it starts.
type Tree interface {
	// Wait waits for the first process alone, and may be called many times. Death by signal N
	// is status 128+N. An error means that the runner lost track of the process.
	Wait() (status int, err error)
	// Gone is closed once the first process has exited and no other is seen to be left.
	Gone() <-chan struct{}
	// Kill ends them all and returns when that is done.
	Kill()
}

// Process is a started Spec. Its outputs must be read, or it will stall. They stay readable
// after Wait and Kill, and end when the last process that holds them is gone.
type Process struct {
	Tree
	// Stdin is nil without Spec.Stdin.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	// Stderr is nil with Spec.MergeStderr.
	Stderr io.ReadCloser
	// Sandbox is the same for processes that can see each other. It is "" where a runner has only one.
	Sandbox string

	unbind func()
}

// Bind kills the tree when ctx ends. Every runner calls it once, before returning p.
func (p *Process) Bind(ctx context.Context) {
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(killed)
		p.Kill()
	})
	p.unbind = sync.OnceFunc(func() {
		if !stop() {
			<-killed
		}
	})
}

// Close kills the tree unless it is gone, and closes the pipes, which ends pending reads and writes.
func (p *Process) Close() {
	p.unbind()
	select {
	case <-p.Gone():
	default:
		p.Kill()
	}
	p.closePipes()
}

func (p *Process) closePipes() {
	for _, pipe := range []io.Closer{p.Stdin, p.Stdout, p.Stderr} {
		if pipe != nil {
			pipe.Close()
		}
	}
}
