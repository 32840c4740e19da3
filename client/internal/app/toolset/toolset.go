// Package toolset assembles a chat's tools, and owns the processes behind them.
//
// Making a set starts nothing. A shell, a Python host or anything else starts at the first
// call that needs it, and Close ends them all.
package toolset

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/addon"
	"github.com/agent-code/agent-code/client/internal/agent/tool/browser"
	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/agent/tool/shell"
	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/ssh"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
)

// Options is what a set is made from.
type Options struct {
	Settings *setup.Settings
	// Shared should be the same for all sets of a process. Nil means one of its own.
	Shared *Shared
	// Servers are MCP servers of this chat alone, such as an editor's. They win over configured ones of
	// the same name, and no variable or secret is filled into their values. Core leaves them out.
	Servers map[string]mcp.Config
	Root    string
	// Chat is the id that hooks are told.
	Chat   string
	Core   bool
	Gate   *permission.Gate
	Asker  ask.Asker
	Notify func(text string)
	// Print shows what a skill or an add-on logs.
	Print   func(text, style string)
	Trusted func() bool
	// RecordEdit is the file tools' files.Options.Record.
	RecordEdit func(ctx context.Context, paths []string, change func() error) error
	// Loaded reports whether one of the person's messages in the open chat has loaded name. It may be nil.
	Loaded func(name string) bool
	// JobsChanged is the shell's shell.Options.JobsChanged.
	JobsChanged func(running int)
	// More are tools besides the built-in ones.
	More []tool.Tool
	// Delegate runs a subagent with the given tools, and with instructions if it has any of its own.
	Delegate func(ctx context.Context, prompt, instructions string, tools agent.Toolbox) (string, error)
}

// Set is used by one task at a time.
type Set struct {
	Options
	runner      *Runner
	confinement *confinement.Chat
	shell       *shell.Shell
	files       []tool.Tool
	link        *ssh.Link
	// bypassed is whether the last task began in the mode bypass.
	bypassed bool
	// began holds the skills that the person has started in this chat without a message.
	began sync.Map
	// keyless holds the version of each file of the workspace that was found to have no private key.
	keyless sync.Map
	// hooks are read again for each task. skippedHooks has what was said about those that cannot run.
	hooks        *hook.Set
	skippedHooks sync.Map

	// These are made at first use, and again after a reload.
	hosts   *python.Hosts
	skills  *skills.Set
	addons  *addon.Set
	browser *browser.Browser
	web     []tool.Tool
	// servers is also read by completions. serverProblems wait to be told.
	servers        atomic.Pointer[mcp.Set]
	serverProblems []string
	// definitions is read through written.
	definitions *definitions
}

// New starts nothing.
func New(options Options) *Set {
	ts := &Set{Options: options}
	// Both carry what skills, add-ons and MCP servers have printed.
	ts.Notify = func(text string) { options.Notify(scan.Mask(text)) }
	if options.Print != nil {
		ts.Print = func(text, style string) { options.Print(scan.Mask(text), style) }
	}
	bypassed := func() bool { return ts.Gate.Policy().Mode == permission.Bypass }
	ts.runner = NewRunner(ts.Settings, ts.Shared, ts.Root, bypassed, ts.Notify)
	ts.runner.added = func() []string { return ts.Gate.Policy().Added }
	ts.confinement = confinement.New(confinement.Options{
		Runner: ts.runner, Gate: ts.Gate, Env: ts.Settings.Env, Root: ts.Root, Home: ts.Settings.Paths.Home,
		Network: ts.runner.network, Record: filepath.Join(ts.Settings.Paths.Data, "hidden", workspace.Key(ts.Root)+".json"),
	})
	temp := workspace.Resolve(ts.Root, filepath.Join(ts.runner.folders().State, "tmp"))
	ts.Gate.Change(func(p *permission.Policy) {
		p.Unenforced, p.HiddenAs, p.Temp = ts.confinement.Unenforced, ts.confinement.HiddenAs, temp
		p.Confined, p.LacksSandbox, p.RootInside = ts.runner.confines, ts.lacksSandbox, ts.runner.Path(ts.Root)
		p.AskGit, p.Env = ts.askGit, ts.Settings.Env
	})

	shellOptions := shell.Options{Runner: ts.runner, Root: ts.Root, SpillDir: ts.runner.spillDir()}
	shellOptions.ExplainWithheld = ts.runner.Host.ExplainWithheld
	shellOptions.MaskByFiles, shellOptions.JobsChanged = ts.MaskByFiles, ts.JobsChanged
	if ts.runner.MayConfine() {
		shellOptions.Outside, shellOptions.Confinement = ts.runner.Host, ts.confinement
	}
	ts.shell = shell.New(shellOptions)
	ts.NewChat()
	return ts
}

// askGit is for the gate, which assumes the worst if a long history takes too long to list.
func (ts *Set) askGit(dir string, args []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	repository := ts.runner.Git().Looking()
	repository.Dir = dir
	output, err := repository.Output(ctx, args...)
	if git.FoundNothing(err) {
		return nil, nil
	}
	return output, err
}

// lacksSandbox reports whether the kind auto has found none. Only the kind none is a choice to go without.
func (ts *Set) lacksSandbox() bool { return ts.runner.kind == Auto && ts.runner.Unavailable() != nil }

// ToolNames lists the tools of the skills and add-ons, as far as they are known without running any.
func (ts *Set) ToolNames() []string {
	names := ts.Addons().ToolNames()
	for _, t := range ts.Skills().Tools() {
		names = append(names, t.Name)
	}
	return names
}

// NewChat forgets which files the model has read, which addresses were approved, and which skills were started.
func (ts *Set) NewChat() {
	ts.began.Clear()
	ts.files = ts.fileTools()
	ts.closeWeb()
}

func (ts *Set) readable(abs string) bool { return ts.Gate.Readable(abs) }
func (ts *Set) showable(abs string) bool { return ts.Gate.Policy().Showable(abs) }

// Reload ends the browser and the processes of skills, add-ons and MCP servers, and forgets which there are.
// It also takes up a changed sandbox.env.
func (ts *Set) Reload() {
	ts.runner.Host.Allow(ts.Settings.Sandbox.Env)
	ts.closeWeb()
	if ts.hosts != nil {
		ts.hosts.Close()
	}
	if ts.addons != nil {
		ts.addons.Close()
	}
	if servers := ts.servers.Swap(nil); servers != nil {
		servers.Close()
	}
	ts.hosts, ts.skills, ts.addons = nil, nil, nil
	ts.definitions = nil
}

// Close ends every process that the tools started.
func (ts *Set) Close() {
	ts.Reload()
	ts.shell.Close()
	ts.Unlink()
	ts.runner.Close()
	ts.confinement.Close()
}

// Confinement fits the sandbox to the chat.
func (ts *Set) Confinement() *confinement.Chat { return ts.confinement }

// Shell runs commands.
func (ts *Set) Shell() *shell.Shell { return ts.shell }

// Git is the workspace's repository.
func (ts *Set) Git() git.Repo { return ts.runner.Git() }

// Where tells the model where its commands run in a mode.
func (ts *Set) Where(mode permission.Mode) string {
	where := ts.runner.Where(mode == permission.Bypass)
	if ts.link != nil {
		return where + " remote_shell runs commands on " + ts.Linked() + "."
	}
	return where
}
