package shell

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/sjson"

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
}

// Confinement is what the shell tool needs to know of the sandbox.
type Confinement struct {
	// Active is false while commands run unconfined after all.
	Active bool
	// Offline says that commands have no network.
	Offline bool
	// Home is the home folder that they cannot see.
	Home string
}

// Remote returns the remote_shell tool. What its commands leave printing becomes a job of s.
func (s *Shell) Remote(link sandbox.Runner) tool.Tool {
	return tool.Define(specs, "remote_shell", func(_ context.Context, args shellArgs) (tool.Action, error) {
		return s.prepare(args, place{runner: link, access: tool.Remote, lag: 2 * time.Second})
	})
}

// Run runs a command of the person's own in dir, where the agent's would run.
func (s *Shell) Run(ctx context.Context, command, dir string) (tool.Result, error) {
	action, err := s.prepare(shellArgs{Command: command}, place{runner: s.options.Runner, dir: dir, access: tool.Shell})
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx)
}

func (s *Shell) prepareShell(_ context.Context, args shellArgs) (tool.Action, error) {
	if args.Outside && s.confinement().Active {
		return s.prepare(args, place{runner: s.options.Outside, dir: s.options.Root, access: tool.Unconfined})
	}
	return s.prepare(args, place{runner: s.options.Runner, dir: s.options.Root, access: tool.Shell})
}

func (s *Shell) confinement() Confinement {
	if s.options.Outside == nil || s.options.Confinement == nil {
		return Confinement{Active: s.options.Outside != nil}
	}
	return s.options.Confinement()
}

func withOutsideArgument(schema json.RawMessage) json.RawMessage {
	// Both are the build's own, and valid.
	schema, _ = sjson.SetRawBytes(schema, "properties.outside_sandbox",
		[]byte(`{"type": "boolean", "description": "Ask to run unconfined; only when the sandbox is in the way"}`))
	return schema
}

// blame returns a note if the output of a failed command looks like the sandbox's doing.
func (c Confinement) blame(output, root string) string {
	if !c.Active {
		return ""
	}
	has := func(text string, signs ...string) bool {
		text = strings.ToLower(text)
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
	}
	missingInHome := func(line string) bool {
		return c.Home != "" && strings.Contains(strings.ReplaceAll(line, root, ""), c.Home+"/") && has(line, "no such file", "enoent", "not found")
	}
	var cause string
	switch {
	case has(output, "read-only file system", "erofs", "resource busy", "could not write config file"):
		cause = "only the workspace and /tmp can be written, and git's hooks and config cannot"
	case c.Offline && has(output, "network is unreachable", "network unreachable", "could not resolve", "couldn't resolve", "name resolution",
		"bad address", "eai_again", "enotfound", "enetunreach", "econnrefused", "connection refused", "couldn't connect", "failed to connect"):
		cause = "it has no network"
	case has(output, "permission denied (publickey", "host key verification failed", "could not read username", "authentication agent",
		"docker.sock", "failed to connect to bus", "no new privileges", "cannot open display"):
		cause = "it has no credentials, sudo, or sockets of the machine's services"
	case slices.ContainsFunc(strings.Split(output, "\n"), missingInHome):
		cause = "it hides the home folder"
	default:
		return ""
	}
	return "the sandbox may be the cause: " + cause + "; if the command needs that, call again with outside_sandbox"
}
