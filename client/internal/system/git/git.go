// Package git asks a workspace's repository about itself, and runs the git commands of undo and handoffs.
//
// A repository's own settings can make git run programs, so git runs in the same runner
// as the agent's commands.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

const (
	timeout   = 20 * time.Second
	maxOutput = 64 << 20
)

// ErrNoRepository is returned for a folder that is in none.
var ErrNoRepository = errors.New("the workspace is not in a git repository")

// ExitError is git's ending with a status other than 0.
type ExitError struct {
	Status    int
	Complaint string
}

func (e ExitError) Error() string { return fmt.Sprintf("exit status %d: %s", e.Status, e.Complaint) }

// FoundNothing reports whether an error of git's only says that nothing matches, or that a revision is not there.
func FoundNothing(err error) bool {
	exit, exited := errors.AsType[ExitError](err)
	says := func(words string) bool { return strings.Contains(exit.Complaint, words) }
	noRevision := says("unknown revision") || says("bad revision") || says("does not have any commits")
	return exited && (exit.Status == 1 && exit.Complaint == "" || noRevision)
}

// Repo is the repository around Dir, if there is one.
type Repo struct {
	Runner sandbox.Runner
	Dir    string
	// Known saves asking git for the identity again. It may be nil.
	Known *Known
	// ForLooking are the limits that Looking sets.
	ForLooking sandbox.Limits

	limits sandbox.Limits
}

// Looking returns the repository for commands that change nothing. Even those may run a filter that a
// command has set up, which is not to get further than that command could.
func (r Repo) Looking() Repo {
	r.limits = r.ForLooking
	return r
}

// Top returns the folder that holds .git, or "". It starts no process.
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Output runs git and returns what it printed.
func (r Repo) Output(ctx context.Context, args ...string) ([]byte, error) {
	return r.run(ctx, nil, nil, args)
}

// Feed is Output for the commands that work on objects, which often read a list. Git sees the
// objects as they are stored and sent, whatever `git replace` has put in their place.
func (r Repo) Feed(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	return r.run(ctx, input, []string{"GIT_NO_REPLACE_OBJECTS=1"}, args)
}

func (r Repo) run(ctx context.Context, input []byte, env, args []string) ([]byte, error) {
	if Top(r.Dir) == "" {
		return nil, ErrNoRepository
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	process, err := r.Runner.Start(ctx, sandbox.Spec{
		Args: append([]string{"git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotepath=false"}, args...),
		Dir:  r.Dir, Env: env, Stdin: input != nil, Limits: r.limits,
	})
	if err != nil {
		return nil, err
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	defer process.Close()
	if input != nil {
		feeding.Go(func() {
			_, _ = process.Stdin.Write(input) // Git's status tells why it stopped reading.
			process.Stdin.Close()
		})
	}
	complaint := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(process.Stderr, 4<<10))
		_, _ = io.Copy(io.Discard, process.Stderr)
		complaint <- text
	}()
	output, err := io.ReadAll(io.LimitReader(process.Stdout, maxOutput+1))
	if len(output) > maxOutput {
		process.Kill()
		err = errors.New("it printed more than 64 MiB")
	}
	status, waitErr := process.Wait()
	stderr := bytes.TrimSpace(<-complaint)
	// A sandbox ends a moment after git, and to kill it sooner takes a search of all processes.
	select {
	case <-process.Gone():
	case <-time.After(5 * time.Millisecond):
	}
	if err = errors.Join(err, waitErr, ctx.Err()); err == nil && status != 0 {
		err = ExitError{status, string(stderr)}
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return output, nil
}

// Status is the branch and the first changed files, as `git status --short` gives them.
// It is empty outside a repository, and when git is missing or slow.
func (r Repo) Status(ctx context.Context) string {
	const maxLines = 21
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	output, _ := r.Looking().Output(ctx, "status", "--short", "--branch", "--ignore-submodules")
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if len(lines) > maxLines {
		lines = append(lines[:maxLines:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	return strings.Join(lines, "\n")
}
