// Package confinement fits the sandbox to one chat. For each command and each skill it works out what the
// chat's mode and rules keep from it, asks the gate about its connections, and says in words for the
// model what the sandbox has stopped.
package confinement

import (
	"context"
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/toolchain"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

// Runner is where the chat's processes run.
type Runner interface {
	// Enforced reports false while nothing confines them.
	Enforced() (enforced sandbox.Enforced, confines bool)
	// Servers lists what listens in the sandbox.
	Servers() []sandbox.Server
	// Git looks at the workspace's repository, with nothing hidden.
	Git() git.Repo
}

// Options configures a Chat.
type Options struct {
	Runner     Runner
	Gate       *permission.Gate
	Env        environ.Env
	Root, Home string
	// Record is the file that notes where commands have moved hidden files to.
	Record string
	// Network is what the settings ask for.
	Network sandbox.Network
}

// Chat is safe for concurrent use.
type Chat struct {
	options Options
	guard   func() *egress.Guard
	mirrors func() []string
	finder  finder
	// asking is full while a question about a connection is open, so that a second connection waits for its answer.
	asking chan struct{}
	// approved has the needs to which the person has said yes.
	approved sync.Map
	// told has what the model has heard of: hidden files for each kind of command, and servers.
	told sync.Map

	mu sync.Mutex
	// task is the context of the running task, or nil.
	task context.Context
	// unsaved and unrecorded are what undo last said that it cannot take back.
	unsaved    []string
	unrecorded string
	// overflows says that there was more to keep from the last command than a sandbox can take.
	overflows bool
}

// New does no work.
func New(o Options) *Chat {
	c := &Chat{options: o, asking: make(chan struct{}, 1)}
	c.finder.follower.record = statefile.File[[]followed]{Path: o.Record, Version: 1}
	c.mirrors = sync.OnceValue(func() []string { return toolchain.Mirrors(o.Env, o.Home) })
	c.guard = sync.OnceValue(func() *egress.Guard {
		guard, _ := egress.New(o.Env, nil) // Only a host to allow can be wrong.
		guard.Forbids = func(host, hostport string) string {
			rule, _ := o.Gate.Policy().Forbids(host, hostport)
			return rule.String()
		}
		return guard
	})
	return c
}

// Active reports whether a sandbox confines commands now.
func (c *Chat) Active() bool {
	_, confines := c.options.Runner.Enforced()
	return confines
}

// BeginTask lets a connection that no call waits for, such as a job's, be asked about until end is called.
func (c *Chat) BeginTask(ctx context.Context) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.finder.beginTask()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.task = ctx
	return func() {
		cancel()
		c.noteMoves()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.task = nil
	}
}

// noteMoves puts on record where the last commands have left the hidden files.
func (c *Chat) noteMoves() {
	c.finder.mu.Lock()
	hides := len(c.finder.follower.held) > 0
	c.finder.mu.Unlock()
	if hides {
		_, _ = c.kept(c.options.Gate.Policy()) // The next command meets the same failure, and does not run.
	}
}

// Close comes after the chat's processes have ended.
func (c *Chat) Close() {
	c.noteMoves()
	c.finder.mu.Lock()
	defer c.finder.mu.Unlock()
	c.finder.follower.close()
}

// keepsFiles reports whether there is anything to keep from commands.
func (c *Chat) keepsFiles() bool {
	all, err := c.kept(c.options.Gate.Policy())
	return len(all) > 0 || err != nil
}

// Forget has approved hosts asked about again.
func (c *Chat) Forget() {
	c.approved.Clear()
	c.told.Clear()
}

// Cover takes what undo cannot restore, just before something runs. If it turns out only now that nothing
// is recorded, an action that ran unasked because of undo goes through the gate again.
func (c *Chat) Cover(ctx context.Context, action tool.Action, unsaved []string, unrecorded string) error {
	c.mu.Lock()
	isNews := unrecorded != "" && c.unrecorded == ""
	c.unsaved, c.unrecorded = unsaved, unrecorded
	c.mu.Unlock()
	runs := slices.ContainsFunc(action.Needs, func(need tool.Need) bool {
		return need.Access == tool.Shell || need.Access == tool.Code
	})
	if !isNews || !runs || c.options.Gate.Policy().Mode != permission.Confined || !c.Active() {
		return nil
	}
	name := "shell"
	if call := tool.CallOf(ctx); call != nil {
		name = call.Name
	}
	return c.options.Gate.Permit(ctx, name, action)
}

// Unenforced says why a mode cannot count on the sandbox and on undo, or is "".
func (c *Chat) Unenforced(mode permission.Mode) string {
	enforced, confines := c.options.Runner.Enforced()
	switch {
	case !confines:
		return ""
	case enforced.Network == sandbox.Open && c.options.Network != sandbox.Open:
		return "this sandbox cannot filter the network"
	case mode != permission.Confined:
		return ""
	case enforced.Network == sandbox.Open:
		return "sandbox.network leaves the network open"
	case !enforced.GitHooks && git.Top(c.options.Root) != "":
		return "this sandbox cannot guard git's hooks and settings"
	case !enforced.Limits && c.keepsFiles():
		return "this sandbox cannot keep single files from it"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.unrecorded != "":
		return "undo could not take it back"
	case c.overflows:
		return "the workspace has more guarded files than the sandbox can keep from it"
	}
	return ""
}
