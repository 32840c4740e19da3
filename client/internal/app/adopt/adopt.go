// Package adopt takes over from Claude Code and Codex what grants power: allow rules, hooks and MCP
// servers. None of it holds here until the person has seen it and said yes. Their files are only read.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/scan"
)

// Kind says what an item is.
type Kind string

// The kinds. A Setting is never taken over.
const (
	Allow   Kind = "allow"
	Deny    Kind = "deny"
	Hook    Kind = "hook"
	Server  Kind = "mcp"
	Setting Kind = "setting"
)

// Item is one thing in another agent's set-up that is not in effect here. Its texts hold no well-known token.
type Item struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	File string `json:"file"`
	// OfProject says that it is from the project's own files, and would hold there alone.
	OfProject bool `json:"of_project"`
	// Note is what the person should know before they take it, and Left why they cannot.
	Note string `json:"note,omitempty"`
	Left string `json:"left,omitempty"`
	// HasSecrets says that taking it needs the secret store.
	HasSecrets bool `json:"-"`

	take func(context.Context) error
}

// finder gathers the items of one workspace.
type finder struct {
	settings   *setup.Settings
	root       string
	items      []Item
	exceptions []exception
	// allowed has the allow rules that hold here, once one was looked for. servers has those among the items.
	allowed map[string]bool
	servers map[string]mcp.Config
}

// Find lists what the two agents have, for the person and for the workspace root, and this one lacks.
func Find(settings *setup.Settings, root string) []Item {
	return find(settings, root, true)
}

// OfProject is Takeable of the project's items. It spares reading Claude Code's state, which can be large.
func OfProject(settings *setup.Settings, root string) []Item {
	return Takeable(find(settings, root, false), true)
}

func find(settings *setup.Settings, root string, withState bool) []Item {
	f := &finder{settings: settings, root: root, servers: map[string]mcp.Config{}}
	claude := f.readClaudeSettings()
	var codex []prefixRule
	for i, dir := range f.codexFolders() {
		codex = append(codex, f.readCodexRules(dir, i > 0)...)
	}
	f.exceptions = exceptionsOf(claude, codex)
	f.claude(claude)
	if withState {
		f.claudeState()
	}
	f.codex(codex)
	return f.items
}

// add passes over what another file has brought already.
func (f *finder) add(item Item) {
	item.Text, item.Left = scan.Mask(item.Text), scan.Mask(item.Left)
	isSame := func(other Item) bool {
		return other.Kind == item.Kind && other.Text == item.Text && other.Left == item.Left && other.OfProject == item.OfProject
	}
	if !slices.ContainsFunc(f.items, isSame) {
		f.items = append(f.items, item)
	}
}

func (f *finder) unreadable(path string, err error) {
	first, _, _ := strings.Cut(err.Error(), "\n")
	f.add(Item{Kind: Setting, Text: "the file", File: path, Left: first})
}

// Takeable returns those of the items that can be taken: the project's, or the person's own.
func Takeable(items []Item, ofProject bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.Left != "" || item.OfProject != ofProject })
}

// Left returns those that cannot.
func Left(items []Item) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.Left == "" })
}

// Describe lists items under their files.
func Describe(items []Item) string {
	var lines []string
	for i, item := range items {
		if i == 0 || item.File != items[i-1].File {
			lines = append(lines, item.File)
		}
		line := fmt.Sprintf("  %-7s %s", item.Kind, strings.ReplaceAll(item.Text, "\n", " ⏎ "))
		if remark := item.Note + item.Left; remark != "" {
			line += "  [" + remark + "]"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Confirm shows what Takeable has returned, and asks.
func Confirm(ctx context.Context, asker ask.Asker, items []Item) error {
	text := "Take these over from Claude Code and Codex, for every project?"
	if items[0].OfProject {
		text = "Take these rules over, for this project? They are from its files, which others may have written."
	}
	return ask.Confirm(ctx, asker, text, Describe(items))
}

// Take copies the items, and returns those that it did. One that fails does not hold up the rest,
// unless it is a deny rule, without which the others would allow too much.
func Take(ctx context.Context, items []Item) (taken []Item, _ error) {
	var failures []error
	isDeny := func(item Item) bool { return item.Kind == Deny }
	denials := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !isDeny(item) })
	for _, item := range append(denials, slices.DeleteFunc(slices.Clone(items), isDeny)...) {
		err := item.take(ctx)
		if err == nil {
			taken = append(taken, item)
			continue
		}
		failures = append(failures, fmt.Errorf("%s %s was not taken over: %w", item.Kind, item.Text, err))
		if isDeny(item) {
			break
		}
	}
	return taken, errors.Join(failures...)
}
