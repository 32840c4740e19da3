// Package kit assembles a conversation's tools, and owns the processes behind them.
//
// Making a kit starts nothing. A shell, a Python host or anything else starts at the first
// call that needs it, and Close ends them all.
package kit

import (
	"context"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/browser"
	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/agent/tool/shell"
	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/extension/addon"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/ssh"
	"github.com/agent-code/agent-code/shared/scan"
)

// Options is what a kit is made from.
type Options struct {
	Settings *setup.Settings
	Root     string
	Core     bool
	Gate     *permission.Gate
	Asker    ask.Asker
	Notify   func(text string)
	// Print shows what a skill or an add-on logs.
	Print   func(text, style string)
	Trusted func() bool
	// RecordEdit is the file tools' files.Options.Record.
	RecordEdit func(ctx context.Context, paths []string, change func() error) error
	// Loaded reports whether one of the person's messages in the open chat has loaded name. It may be nil.
	Loaded func(name string) bool
	// Delegate runs a subagent with the given tools.
	Delegate func(ctx context.Context, prompt string, tools agent.Toolbox) (string, error)
}

// Kit is used by one task at a time.
type Kit struct {
	Options
	runner *Runner
	shell  *shell.Shell
	files  []tool.Tool
	link   *ssh.Link
	// bypassed is whether the last task began in the mode bypass.
	bypassed bool
	// began holds the skills that the person has started in this chat without a message.
	began sync.Map
	// keyless holds the version of each file of the workspace that was found to have no private key.
	keyless sync.Map

	// These are made at first use, and again after a reload.
	hosts   *python.Hosts
	skills  *skills.Set
	addons  *addon.Set
	servers *mcp.Set
	browser *browser.Browser
	web     []tool.Tool
}

// New starts nothing.
func New(options Options) *Kit {
	k := &Kit{Options: options}
	// Both carry what skills, add-ons and MCP servers have printed.
	k.Notify = func(text string) { options.Notify(scan.Mask(text)) }
	if options.Print != nil {
		k.Print = func(text, style string) { options.Print(scan.Mask(text), style) }
	}
	k.runner = NewRunner(k.Settings, k.Root, func() bool { return k.Gate.Policy().Mode == permission.Bypass }, k.Notify)
	k.Gate.Change(func(p *permission.Policy) {
		p.Confined, p.LacksSandbox, p.RootInside = k.runner.confines, k.lacksSandbox, k.runner.Path(k.Root)
		p.AskGit = k.askGit
	})

	shellOptions := shell.Options{Runner: k.runner, Root: k.Root, SpillDir: k.runner.spillDir()}
	shellOptions.ExplainWithheld = k.runner.Host.ExplainWithheld
	if k.runner.MayConfine() {
		shellOptions.Outside, shellOptions.Confinement = k.runner.Host, func() shell.Confinement {
			return shell.Confinement{Active: k.runner.confines(), Offline: !k.runner.network, Home: k.Settings.Paths.Home}
		}
	}
	k.shell = shell.New(shellOptions)
	k.NewChat()
	return k
}

// askGit is for the gate, which assumes the worst if a long history takes too long to list.
func (k *Kit) askGit(dir string, args []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	repository := k.runner.Git()
	repository.Dir = dir
	output, err := repository.Output(ctx, args...)
	if git.FoundNothing(err) {
		return nil, nil
	}
	return output, err
}

// lacksSandbox reports whether the kind auto has found none. Only the kind none is a choice to go without.
func (k *Kit) lacksSandbox() bool { return k.runner.kind == Auto && k.runner.Unavailable() != nil }

// ToolNames lists the tools of the skills and add-ons, as far as they are known without running any.
func (k *Kit) ToolNames() []string {
	names := k.Addons().ToolNames()
	for _, t := range k.Skills().Tools() {
		names = append(names, t.Name)
	}
	return names
}

// NewChat forgets which files the model has read, which addresses were approved, and which skills were started.
func (k *Kit) NewChat() {
	k.began.Clear()
	k.files = k.fileTools()
	k.closeWeb()
}

func (k *Kit) readable(abs string) bool { return k.Gate.Readable(abs) }
func (k *Kit) showable(abs string) bool { return k.Gate.Policy().Showable(abs) }

// Reload ends the browser and the processes of skills, add-ons and MCP servers, and forgets which there are.
// It also takes up a changed sandbox.env.
func (k *Kit) Reload() {
	k.runner.Host.Allow(k.Settings.Sandbox.Env)
	k.closeWeb()
	if k.hosts != nil {
		k.hosts.Close()
	}
	if k.addons != nil {
		k.addons.Close()
	}
	if k.servers != nil {
		k.servers.Close()
	}
	k.hosts, k.skills, k.addons, k.servers = nil, nil, nil, nil
}

// Close ends every process that the tools started.
func (k *Kit) Close() {
	k.Reload()
	k.shell.Close()
	k.Unlink()
	k.runner.Close()
}

// Shell runs commands.
func (k *Kit) Shell() *shell.Shell { return k.shell }

// Sandbox is the kind that confines commands now.
func (k *Kit) Sandbox() string { return k.runner.Kind() }

// Git is the workspace's repository.
func (k *Kit) Git() git.Repo { return k.runner.Git() }

// Where tells the model where its commands run.
func (k *Kit) Where() string {
	if k.link != nil {
		return k.runner.Where() + " remote_shell runs commands on " + k.Linked() + "."
	}
	return k.runner.Where()
}
