// Package running is the state of one open chat, and the work that can be done in it: tasks, undo,
// rewinding, handoffs and merges.
//
// A Chat is for one goroutine, which does one piece of work at a time. Only the methods that say so
// may be called from others meanwhile.
package running

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/instructions"
	"github.com/agent-code/agent-code/client/internal/host/worktree"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Options is what a chat is opened with. Emit and Asker are needed.
type Options struct {
	// Options gives the rules, the limits, the SSH link and the MCP servers. The rest is in the App.
	protocol.Options
	// Emit must not block, and is called from several goroutines. A Snapshotted event has only the history.
	Emit  func(protocol.Event)
	Asker ask.Asker
	// Steering takes the messages that wait to join the running task, and Approvals who has answered
	// questions about calls since it was last asked.
	Steering  func() []protocol.Request
	Approvals func() []protocol.Approval
	// OtherAtWork returns another chat that has work in a workspace, or "".
	OtherAtWork func(workspace string) (chat string)
	// Sync returns nil while sync is off.
	Sync func() *syncing.Syncer
	// MoreTools are offered besides the toolset's.
	MoreTools []tool.Tool
}

// Result is how a piece of work ended.
type Result struct {
	// Text is the model's answer, or a command's output.
	Text    string
	Err     error
	Turns   int
	Usage   protocol.Usage
	Changes []chat.Change
	// CheckpointGap says what of the work undo cannot know, if anything.
	CheckpointGap string
	// Plan says that Text is the model's answer in plan mode.
	Plan bool
	// Draft is a message to put back into the composer.
	Draft *protocol.Request
	// Next is another chat, for the sender to go on in.
	Next *chat.Branch
	// Workspace is set when the chat must be built anew, in that folder.
	Workspace string
}

// Chat is an open chat.
type Chat struct {
	Options
	Settings *setup.Settings
	Chats    *chat.Store
	// Root is the workspace, with its links resolved. Dir is the folder in it where the person's own commands start.
	Root, Dir   string
	Gate        *permission.Gate
	Tools       *toolset.Set
	Checkpoints *checkpoint.Store

	app    *app.App
	branch *chat.Branch
	model  *chosenModel
	// worktree is nil unless the workspace was made for a chat.
	worktree *worktree.Worktree
	// agent is that of the task in progress, and recording has that task's changes.
	agent     *agent.Agent
	recording *checkpoint.Task
	// system is kept for a whole chat, because a changed prompt misses the provider's cache.
	system string
	// These are what it names, and the instructions that were read for it.
	systemMode    permission.Mode
	systemDate    string
	systemServers []string
	instructions  *instructions.Set
	// toolsBypass is whether the agent's tools were made in the mode bypass.
	toolsBypass bool
	project     string
	// mentions wait for the next message.
	mentions []string
	// remarked has what was said about the rules, which are read again before each request.
	remarked map[string]bool

	statusMu   sync.Mutex
	status     protocol.Status
	modeChosen bool
	// modeInSettings says that a flag or a file named the mode, when it was last taken from the settings.
	modeInSettings bool
}

// New starts no process. The caller closes a after the chat.
func New(ctx context.Context, a *app.App, branch *chat.Branch, options Options) (_ *Chat, err error) {
	paths := a.Settings.Paths
	c := &Chat{
		Options: options, Settings: a.Settings, Root: a.Root, Dir: a.Root, Checkpoints: checkpoint.Open(paths.Data, a.Root),
		app: a, model: newChosenModel(a.Settings, options.Options), remarked: map[string]bool{},
		modeInSettings: a.Settings.PermissionMode != "",
	}
	projects := workspace.NewProjects(paths.Config)
	c.Gate = &permission.Gate{Asker: c.Asker, Warn: c.Notify, Remember: func(ctx context.Context, rules []string) error {
		return projects.Update(ctx, c.Root, func(p *workspace.Project) { p.Allow = append(p.Allow, rules...) })
	}}
	c.Gate.Change(func(p *permission.Policy) {
		p.Mode, p.Root = c.StartMode(), c.Root
		p.Private = a.Settings.PrivatePaths(c.Root)
	})
	c.Tools = toolset.New(toolset.Options{
		Settings: a.Settings, Root: c.Root, Chat: branch.ID(), Core: c.Core, Gate: c.Gate, Asker: c.Asker, Notify: c.Notify, Print: c.Print,
		Trusted: a.Project().Trusted, Delegate: c.delegate, RecordEdit: c.recordEdit, Loaded: c.loaded, More: c.MoreTools,
		Shared: a.Sandboxes, Servers: serverConfigs(c.Servers), JobsChanged: c.noteJobs,
	})
	defer func() {
		if err != nil {
			c.Close()
		}
	}()

	if c.Chats, err = a.Chats(ctx); err != nil {
		return nil, err
	}
	if c.worktree, err = c.worktrees().Find(c.Root); err != nil {
		return nil, err
	}
	if err := c.loadRules(); err != nil {
		return nil, err
	}
	c.restoreFolders()
	c.branch = branch
	c.Tools.Shell().SetChat(branch.ID())
	c.status = c.firstStatus()
	a.WatchRevocations(ctx)
	return c, nil
}

func serverConfigs(servers map[string]protocol.Server) map[string]mcp.Config {
	configs := map[string]mcp.Config{}
	for name, s := range servers {
		configs[name] = mcp.Config{Type: s.Type, Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Headers: s.Headers}
	}
	return configs
}

// Close ends every process that the chat has started.
func (c *Chat) Close() {
	c.Tools.Close()
	c.model.disconnect()
}

// Rest ends the browser, the MCP servers and Python. They start again when they are needed.
func (c *Chat) Rest() {
	c.Tools.Reload()
	c.Tools.Prompts() // A completion needs the servers to be known.
}

// Branch is the path through the chat that is being added to.
func (c *Chat) Branch() *chat.Branch { return c.branch }

// loaded reports whether one of the person's own messages has loaded name.
func (c *Chat) loaded(name string) bool {
	return slices.ContainsFunc(c.Messages(), func(e chat.Event) bool { return slices.Contains(e.Load, name) })
}

// SwitchBranch goes on in another branch of the same chat, in which no answer of this one's holds.
func (c *Chat) SwitchBranch(branch *chat.Branch) {
	c.branch, c.system, c.mentions = branch, "", nil
	c.Gate.NewChat()
	c.Tools.NewChat()
	c.showHistory()
}

func (c *Chat) showHistory() {
	c.Emit(protocol.Event{Type: protocol.Snapshotted, Snapshot: &protocol.Snapshot{History: Entries(c.branch.History())}})
	c.noteHistory()
}

// CatchUp takes in what other processes and machines have added to the chat.
func (c *Chat) CatchUp(ctx context.Context) error {
	added, err := c.branch.CatchUp(ctx)
	for _, entry := range Entries(added) {
		c.Emit(protocol.Event{Type: protocol.Stored, Entry: &entry})
	}
	c.noteHistory()
	return err
}

// Refresh comes before each piece of work. It takes up what was changed from outside since the
// last: the chat itself, the person's settings and keys, and the rules.
func (c *Chat) Refresh(ctx context.Context) error {
	if err := c.CatchUp(ctx); err != nil {
		return err
	}
	before := c.Settings.Settings
	if err := c.Settings.Reread(); err != nil {
		return err
	}
	if !reflect.DeepEqual(forTools(before), forTools(c.Settings.Settings)) {
		c.reloadTools()
	}
	if err := c.model.reread(); err != nil {
		return err
	}
	c.noteModel(c.branch.History())
	return c.loadRules()
}

// forTools leaves out the settings whose change is no reason to end a browser or a server.
func forTools(s config.Settings) config.Settings {
	s.Provider, s.BaseURL, s.API, s.Model, s.APIKeys = "", "", "", "", nil
	s.DailyCostLimit, s.Prices = 0, nil
	s.PermissionMode, s.Permissions = "", config.Permissions{}
	return s
}

// Reload is Refresh that also has the next task see the skills and instructions as they are then.
func (c *Chat) Reload(ctx context.Context) error {
	c.reloadTools()
	c.model.disconnect()
	return c.Refresh(ctx)
}

func (c *Chat) reloadTools() {
	c.Tools.Reload()
	c.system = ""
}

// loadRules leaves the rules as they were if any is mistaken.
func (c *Chat) loadRules() error {
	rules, err := c.Settings.Rules(c.Root, c.Allow, c.Deny)
	if err != nil {
		return err
	}
	remarks, err := permission.CheckNames(rules.Deny, c.Tools.ToolNames)
	if err != nil {
		return err
	}
	for _, remark := range remarks {
		if !c.remarked[remark] {
			c.remarked[remark] = true
			c.Settings.Warn("", remark)
		}
	}
	c.Gate.Change(func(p *permission.Policy) { p.Allow, p.Deny = rules.Allow, rules.Deny })
	return nil
}

// Link gives the agent a shell on another machine.
func (c *Chat) Link(ctx context.Context, target string) error {
	if err := c.Tools.Link(ctx, target); err != nil {
		return err
	}
	c.SSH, c.system = "", ""
	return nil
}

// Unlink takes it away.
func (c *Chat) Unlink() {
	c.Tools.Unlink()
	c.SSH, c.system = "", ""
}

// Syncer is nil while sync is off.
func (c *Chat) Syncer() *syncing.Syncer {
	if c.Sync == nil {
		return nil
	}
	return c.Sync()
}

// Notify shows a remark that is no part of the chat.
func (c *Chat) Notify(text string) { c.Emit(protocol.Event{Type: protocol.Noticed, Text: text}) }

// Print shows a line of a command's output.
func (c *Chat) Print(text, style string) {
	c.Emit(protocol.Event{Type: protocol.Printed, Text: text, Style: style})
}

// Record adds an event to the chat.
func (c *Chat) Record(ctx context.Context, e chat.Event) error {
	stored, err := c.branch.Append(ctx, e)
	if err == nil {
		c.relay(agent.Event{Type: agent.Stored, Stored: &stored})
	}
	return err
}
