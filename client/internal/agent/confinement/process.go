package confinement

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/shared/skill"
)

// Process is the sandbox's part in one command, hook or skill. A nil Process confines nothing.
type Process struct {
	chat *Chat
	// tool and title say in a question who wants to connect.
	tool, title string
	limits      sandbox.Limits
	kept        []kept
	// declared is set for a skill, and ownHosts has the HOST:PORTs in the person's settings for it.
	declared *skill.Permissions
	ownHosts []string
	line     commandLine

	mu   sync.Mutex
	call *model.Call
	// waiting is the context of the call that waits for the process, or nil.
	waiting context.Context
	// questions counts those that are open, the first of them since askedAt. waited is what earlier ones took.
	questions int
	askedAt   time.Time
	waited    time.Duration
	answered  chan struct{}
	// refused has the person's refusals, which hold while the call does.
	refused map[tool.Need]error
	// events wait for the next result. Of them, ifFailed are told only with a failure.
	events, ifFailed []string
}

func (c *Chat) newProcess(ctx context.Context, name, title string) *Process {
	if !c.Active() {
		return nil
	}
	return &Process{chat: c, tool: name, title: title, call: tool.CallOf(ctx), refused: map[tool.Need]error{}}
}

// ForPerson is for a line that the person has typed. No file is kept from it.
func (c *Chat) ForPerson(ctx context.Context, line string) *Process {
	p := c.newProcess(ctx, "shell", line)
	if p != nil {
		p.line = readLine(line)
		p.approve()
	}
	return p
}

// approve says so only to a sandbox that makes a difference for it, so that the processes of others stay together.
func (p *Process) approve() {
	enforced, _ := p.chat.options.Runner.Enforced()
	p.limits.Approved = enforced.OnlyProxy
}

// Command is a line of the model's that the gate has let through.
type Command struct {
	Line string
	// Opened has the needs that the gate has allowed with it, and Unlock the paths that it asks for.
	Opened []tool.Need
	Unlock []string
}

// ForCommand asks the gate about the paths to unlock that have turned out to be kept only now.
func (c *Chat) ForCommand(ctx context.Context, command Command) (*Process, error) {
	late, err := c.Unlocking(command.Unlock)
	if err != nil {
		return nil, err
	}
	late = slices.DeleteFunc(late, func(need tool.Need) bool { return slices.Contains(command.Opened, need) })
	if err := c.options.Gate.Permit(ctx, "shell", tool.Action{Title: command.Line, Needs: late}); err != nil {
		return nil, err
	}
	return c.forLine(ctx, command.Line, slices.Concat(command.Opened, late), true)
}

// ForHook is for a line that has met no gate, and so has no file opened to it.
func (c *Chat) ForHook(ctx context.Context, line string) (*Process, error) {
	return c.forLine(ctx, line, nil, false)
}

func (c *Chat) forLine(ctx context.Context, line string, opened []tool.Need, judged bool) (*Process, error) {
	p := c.newProcess(ctx, "shell", line)
	if p == nil {
		return nil, nil
	}
	p.line = readLine(line)
	if mode := c.options.Gate.Policy().Mode; mode != permission.Confined && mode != permission.Auto {
		p.approve()
	}
	all, err := c.limited(judged)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(k kept) bool { return slices.ContainsFunc(opened, k.opensWith) })
	p.keep(c.withoutHistory(ctx, all, p.line))
	if p.line.addsToGit {
		p.haveGitIgnoreHidden()
	}
	return p, nil
}

// Skill is what is known of a skill whose process is to start.
type Skill struct {
	// Name is for people, and Key tells it from every other.
	Name, Key   string
	Permissions skill.Permissions
	// Settings are the person's for it, as JSON.
	Settings []byte
}

// ForSkill holds a skill to what it has declared, and treats the rest as it does for a command.
func (c *Chat) ForSkill(ctx context.Context, s Skill) (*Process, error) {
	p := c.newProcess(ctx, "skill", "the skill "+s.Name)
	if p == nil {
		return nil, nil
	}
	p.declared, p.ownHosts = &s.Permissions, hostsIn(s.Settings)
	p.limits.Filtered = !s.Permissions.AsksForHosts()
	p.limits.Offline = p.limits.Filtered && len(s.Permissions.Network) == 0
	if len(s.Settings) > len("{}") {
		p.limits.Private = s.Key
	}
	switch s.Permissions.Workspace {
	case skill.NoAccess:
		p.limits.Workspace, p.limits.Apart = sandbox.NoAccess, s.Key
	case skill.ReadAccess:
		p.limits.Workspace, p.limits.Apart = sandbox.ReadAccess, s.Key
	}
	all, err := c.limited(true)
	if p.limits.Workspace == sandbox.NoAccess {
		all = slices.DeleteFunc(all, func(k kept) bool { return k.reason != denied })
	}
	p.keep(c.withoutHistory(ctx, all, commandLine{}))
	return p, err
}

// limited returns what to keep from a process in the present mode. Too much is refused, unless the
// process was judged by the gate, and that knew.
func (c *Chat) limited(judged bool) ([]kept, error) {
	policy := c.options.Gate.Policy()
	enforced, _ := c.options.Runner.Enforced()
	if !policy.Mode.KeepsFiles() || !enforced.Limits {
		return nil, nil
	}
	all, err := c.kept(policy)
	if err != nil {
		return nil, err
	}
	for i, k := range all {
		if k.reason == login && enforced.LocksStandIns {
			// Git cannot work without the file, so the model must hear of it as of any that is hidden.
			all[i].reason = secretName
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	overflowed := c.overflows
	c.overflows = len(all) > mostKept
	if c.overflows && (!overflowed || !judged) {
		return nil, errors.New("the workspace has more guarded files than the sandbox can keep from commands, " +
			"so each needs approval; call again to ask")
	}
	return all[:min(len(all), mostKept)], nil
}

// Apply sets the limits and the guard of spec.
func (p *Process) Apply(spec *sandbox.Spec) {
	if p == nil {
		return
	}
	spec.Limits, spec.Guard = p.limits, p.chat.guard().Sharing()
	spec.Guard.Consent, spec.Guard.Failed = p.consent, p.failed
	spec.Stopped, spec.HiddenFiles = p.note, map[string]fs.FileInfo{}
	for _, k := range p.kept {
		if k.isHidden() && k.file != nil {
			spec.HiddenFiles[k.path] = k.file
		}
	}
}

// Stamp differs between two Processes unless a program that was started with one may serve for the other.
func (p *Process) Stamp() string {
	if p == nil {
		return ""
	}
	return fmt.Sprintf("%#v %#v", p.limits, p.declared)
}

// Attend has the process's questions asked as part of the call that ctx belongs to. leave waits for the
// answer to an open one, since a program often gives up before the person has read it.
func (p *Process) Attend(ctx context.Context) (leave func()) {
	if p == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting, p.call = ctx, tool.CallOf(ctx)
	clear(p.refused)
	return func() {
		p.mu.Lock()
		answered := p.answered
		p.waiting = nil
		p.mu.Unlock()
		if answered == nil {
			return
		}
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

// Waited is how long the process has waited for answers, which no time limit should count.
func (p *Process) Waited() time.Duration {
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.questions > 0 {
		return p.waited + time.Since(p.askedAt)
	}
	return p.waited
}
