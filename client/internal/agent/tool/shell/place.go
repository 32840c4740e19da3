package shell

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tidwall/sjson"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// place is where a command runs.
type place struct {
	runner sandbox.Runner
	dir    string
	access tool.Access
	// lag is how long output may still be on its way after the shell has exited.
	lag time.Duration
	// typed says that the command is the person's own.
	typed bool
}

// Remote returns the remote_shell tool. What its commands leave printing becomes a job of s.
func (s *Shell) Remote(link sandbox.Runner) tool.Tool {
	return tool.Define(specs, "remote_shell", func(_ context.Context, args shellArgs) (tool.Action, error) {
		return s.prepare(args, place{runner: link, access: tool.Remote, lag: 2 * time.Second})
	})
}

// Run runs a command of the person's own in dir, where the agent's would run.
func (s *Shell) Run(ctx context.Context, command, dir string) (tool.Result, error) {
	action, err := s.prepare(shellArgs{Command: command}, place{runner: s.options.Runner, dir: dir, access: tool.Shell, typed: true})
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx)
}

func (s *Shell) prepareShell(_ context.Context, args shellArgs) (tool.Action, error) {
	if args.Outside && s.options.Confinement != nil && s.options.Confinement.Active() {
		return s.prepare(args, place{runner: s.options.Outside, dir: s.options.Root, access: tool.Unconfined})
	}
	return s.prepare(args, place{runner: s.options.Runner, dir: s.options.Root, access: tool.Shell})
}

// confine returns the sandbox's part in a command, or nil.
func (s *Shell) confine(ctx context.Context, command confinement.Command, at place) (*confinement.Process, error) {
	switch {
	case s.options.Confinement == nil || at.access != tool.Shell:
		return nil, nil
	case at.typed:
		return s.options.Confinement.ForPerson(ctx, command.Line), nil
	}
	return s.options.Confinement.ForCommand(ctx, command)
}

func withSandboxArguments(schema json.RawMessage) json.RawMessage {
	// All are the build's own, and valid.
	schema, _ = sjson.SetRawBytes(schema, "properties.outside_sandbox",
		[]byte(`{"type": "boolean", "description": "Ask to run unconfined; only when the sandbox is in the way"}`))
	schema, _ = sjson.SetRawBytes(schema, "properties.unlock",
		[]byte(`{"type": "array", "items": {"type": "string"}, "description": "Ask for paths that the sandbox hides or keeps read-only"}`))
	return schema
}
