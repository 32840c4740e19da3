package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
)

// Sandbox is what confines commands in the workspace, and what that really enforces.
type Sandbox struct {
	// Kind is bubblewrap, landlock, seatbelt, podman or none.
	Kind string `json:"kind"`
	// Network says that commands have any. NetworkEnforced is how much, and NetworkWanted what the settings ask for.
	Network         bool            `json:"network"`
	NetworkEnforced sandbox.Network `json:"network_enforced"`
	NetworkWanted   sandbox.Network `json:"network_wanted"`
	// OnlyProxy is that of sandbox.Enforced.
	OnlyProxy bool `json:"only_proxy,omitempty"`
	// GuardsGitHooks and GuardsFiles say that git's hooks and settings, and single files, can be kept from commands.
	GuardsGitHooks bool `json:"guards_git_hooks"`
	GuardsFiles    bool `json:"guards_files"`
	// ConfinedAsks says why the mode confined asks about commands in this workspace. It is empty if that does not.
	ConfinedAsks string `json:"confined_asks,omitempty"`
	// Why is set when there is none, and says how to get one. PassedOver says the same of a better one.
	Why        string `json:"why,omitempty"`
	PassedOver string `json:"passed_over,omitempty"`
	*podman.Status
}

// Unfiltered reports whether the network is open although the settings ask for less.
func (s Sandbox) Unfiltered() bool {
	return s.NetworkEnforced == sandbox.Open && s.NetworkWanted != sandbox.Open
}

// Facts has one short statement for each thing that a sandbox may enforce, the first with its kind.
func (s Sandbox) Facts() []string {
	if s.Kind == toolset.None {
		return []string{"none: nothing confines commands and skill code"}
	}
	first := s.Kind + ", " + s.describeNetwork()
	if s.Status != nil {
		first += fmt.Sprintf(": the container %s (%s) is %s",
			s.Container, strings.TrimSuffix(s.Image+", "+s.Runtime, ", "), s.State)
	}
	facts := []string{first}
	if s.Unfiltered() {
		facts = append(facts, "sandbox.network asks for filtering, which this sandbox cannot do")
	}
	if s.OnlyProxy {
		facts = append(facts,
			"commands reach no port but their proxy's, not even their own servers, and listen only if approved")
	}
	facts = append(facts, "git's hooks and settings "+guarded(s.GuardsGitHooks), "single files "+guarded(s.GuardsFiles))
	if s.ConfinedAsks != "" {
		return append(facts, "the mode confined asks about commands, because "+s.ConfinedAsks)
	}
	return append(facts, "the mode confined runs commands unasked")
}

func (s Sandbox) describeNetwork() string {
	switch s.NetworkEnforced {
	case sandbox.Filtered:
		return "with a filtered network"
	case sandbox.Open:
		return "with an open network"
	}
	return "without network"
}

func guarded(can bool) string {
	if can {
		return "can be guarded"
	}
	return "cannot be guarded"
}

// String has a line for each fact, and then what to do.
func (s Sandbox) String() string {
	return strings.TrimSpace(strings.Join(s.Facts(), "\n") + "\n" + s.Why + s.PassedOver)
}

// Sandbox finds out, and starts the system's own sandbox to see that it holds. It fails if that does not,
// or if the one that was chosen by name cannot be used.
func (a *App) Sandbox(ctx context.Context) (Sandbox, error) {
	s, err := a.DescribeSandbox(ctx)
	if err != nil || s.Kind == toolset.None {
		return s, err
	}
	runner := a.Runner()
	defer runner.Close()
	if s.Kind != toolset.Podman {
		return s, runner.Prove(ctx)
	}
	container := runner.Container()
	defer container.Close()
	status, err := container.Status(ctx)
	s.Status = &status
	return s, err
}

// DescribeSandbox is Sandbox without starting one, and without a look at the container.
func (a *App) DescribeSandbox(ctx context.Context) (Sandbox, error) {
	rules, _ := a.Settings.Rules(a.Root, nil, nil) // The doctor's check of the settings reports a bad rule.
	gate := &permission.Gate{}
	gate.Change(func(p *permission.Policy) {
		p.Mode, p.Root, p.Private = permission.Confined, a.Root, a.Settings.PrivatePaths(a.Root)
		p.Allow, p.Deny = rules.Allow, rules.Deny
		if a.Settings.PermissionMode == string(permission.Bypass) {
			p.Mode = permission.Bypass
		}
	})
	tools := toolset.New(toolset.Options{
		Settings: a.Settings, Root: a.Root, Gate: gate, Shared: a.Sandboxes, Notify: func(string) {},
		Trusted: func() bool { return false },
	})
	defer tools.Close()
	standing := tools.Standing(ctx, permission.Confined)
	s := Sandbox{
		Kind: standing.Kind, Network: standing.Network != sandbox.NoNetwork,
		NetworkEnforced: standing.Network, NetworkWanted: standing.Wanted, OnlyProxy: standing.OnlyProxy,
		GuardsGitHooks: standing.GitHooks, GuardsFiles: standing.Limits, ConfinedAsks: standing.Asks,
	}
	runner := a.Runner()
	defer runner.Close()
	if s.Kind == toolset.None {
		s.ConfinedAsks, s.Why = "there is no sandbox", a.whyNoSandbox(runner)
	} else if err := runner.PassedOver(ctx); err != nil {
		s.PassedOver = "A better sandbox is not in use: " + err.Error()
	}
	return s, standing.Failure
}

func (a *App) whyNoSandbox(runner *toolset.Runner) string {
	switch {
	case a.Settings.Sandbox.Kind == toolset.None:
		return "sandbox.kind is none; `agent-code config unset sandbox.kind` brings the default back."
	case runner.Unavailable() != nil:
		return runner.Unavailable().Error()
	}
	return "The permission mode is bypass, which uses a sandbox only if sandbox.kind names one."
}
