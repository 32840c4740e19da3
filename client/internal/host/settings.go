package host

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/shared/protocol"
)

const modeSetting = "permission_mode"

// chatSettings is what a chat is built from: the options that it was opened with, as they have been changed since.
type chatSettings struct {
	protocol.Options
	// released lists the settings that the files decide, although the environment overrides them.
	released []string
}

// release lets the files decide these settings again.
func (s *chatSettings) release(keys []string) {
	for _, key := range keys {
		s.Release(key)
		if !slices.Contains(s.released, key) {
			s.released = append(slices.Clip(s.released), key)
		}
	}
}

// passedTo returns the settings of a new chat that has these options, and the mode and the model
// of this one, which runs in workspace.
func (s chatSettings) passedTo(options protocol.Options, workspace string) chatSettings {
	options.Mode, options.Model, options.Provider = s.Mode, s.Model, s.Provider
	options.Profile, options.DefaultMode = s.Profile, s.DefaultMode
	// Another folder's settings may have chosen the workspace, and their rules must come along.
	if options.Workspace == workspace {
		options.Dir, options.Workspace = s.Dir, s.Workspace
	}
	return chatSettings{options, s.released}
}

// remembered is what is stored of them: no secret, no trust, and no way to another machine.
func (s chatSettings) remembered() protocol.Options {
	if slices.Contains(s.released, "provider") {
		s.Profile = "" // The person has chosen another endpoint since.
	}
	return protocol.Options{
		Profile: s.Profile, DefaultMode: s.DefaultMode,

		Mode: s.Mode, Model: s.Model, Provider: s.Provider, Allow: s.Allow, Deny: s.Deny, Folders: s.Folders,
		Core: s.Core, MaxTurns: s.MaxTurns, MaxTokens: s.MaxTokens, MaxCost: s.MaxCost,
	}
}

// laidOver returns the remembered options, with the folder, the environment and the limits of given.
// Nothing in given lets the chat do more than it could.
func laidOver(remembered, given protocol.Options) protocol.Options {
	given.DefaultMode = protocol.Stricter(given.DefaultMode, remembered.DefaultMode)
	if given.Mode != "" && given.Mode != protocol.ModePlan && remembered.Mode == "" {
		// The mode may be dropped below, and the default must not then allow more than was asked for.
		given.DefaultMode = protocol.Stricter(given.DefaultMode, given.Mode)
	}
	if given.Mode == "" || permission.Mode(given.Mode).Exceeds(permission.Mode(cmp.Or(remembered.Mode, protocol.ModeAsk))) {
		given.Mode = remembered.Mode
	}
	given.Profile = cmp.Or(given.Profile, remembered.Profile)
	if given.Profile == remembered.Profile && (given.Provider == "" || given.Provider == remembered.Provider) {
		given.Provider, given.Model = remembered.Provider, cmp.Or(remembered.Model, given.Model)
	}
	given.Allow, given.Folders = remembered.Allow, remembered.Folders
	given.Deny = slices.Compact(slices.Sorted(slices.Values(slices.Concat(remembered.Deny, given.Deny))))
	given.Core = given.Core || remembered.Core
	given.MaxTurns, given.MaxTokens = lowerLimit(given.MaxTurns, remembered.MaxTurns), lowerLimit(given.MaxTokens, remembered.MaxTokens)
	given.MaxCost = lowerLimit(given.MaxCost, remembered.MaxCost)
	return given
}

// lowerLimit takes 0 for no limit.
func lowerLimit[T int | protocol.Money](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

func exceeds[T int | protocol.Money](have, want T) bool { return lowerLimit(have, want) != have }

// lacks words a limit of wanted that the chat does not keep to. It is empty if there is none.
func (s chatSettings) lacks(wanted protocol.Options) string {
	for _, rule := range wanted.Deny {
		if !slices.Contains(s.Deny, rule) {
			return "the deny rule " + rule
		}
	}
	switch {
	case wanted.Core && !s.Core:
		return "Core Mode"
	case exceeds(s.MaxTurns, wanted.MaxTurns):
		return fmt.Sprintf("the limit of %d turns", wanted.MaxTurns)
	case exceeds(s.MaxTokens, wanted.MaxTokens):
		return fmt.Sprintf("the limit of %d tokens", wanted.MaxTokens)
	case exceeds(s.MaxCost, wanted.MaxCost):
		return "the cost limit of " + wanted.MaxCost.String()
	case wanted.Provider != "" && wanted.Provider != s.Provider:
		return "the provider " + wanted.Provider
	case wanted.Profile != "" && wanted.Profile != s.Profile:
		return "the profile " + wanted.Profile
	}
	return ""
}
