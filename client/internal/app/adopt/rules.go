package adopt

import (
	"context"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
)

const noAskRules = "there are no rules that ask here, and the default mode runs sandboxed commands unasked; " +
	"in the modes ask and accept-edits, what no rule allows is asked about"

// exception is a rule with which the other agent asks about something although another rule allows it.
type exception struct {
	text  string
	rules []permission.Rule
}

// exceptionsOf gathers those of both agents, since the rules of both will hold together.
func exceptionsOf(claude []claudeSettings, codex []prefixRule) (all []exception) {
	for _, file := range claude {
		for _, text := range file.Permissions.Ask {
			rules, _ := file.Translate(text) // One that Claude Code cannot read either asks about nothing.
			all = append(all, exception{text, rules})
		}
	}
	for _, rule := range codex {
		if rule.decision == "prompt" {
			rules, _ := permission.ParseDeny("", rule.Text) // As above.
			all = append(all, exception{rule.Text, rules})
		}
	}
	return all
}

// allow adds a rule in our spelling, unless it would also allow what the person wants to be asked about.
func (f *finder) allow(item Item) {
	item.Kind = Allow
	rules, err := permission.ParseAllow(item.Text)
	if err != nil {
		item.Left = err.Error()
	} else if f.isAllowed(item.Text, rules) {
		return
	}
	for _, e := range f.exceptions {
		if permission.Overlap(rules, e.rules) {
			item.Left = "it would also allow " + e.text + ", which you want to be asked about"
		}
	}
	for _, rule := range rules {
		if breadth := rule.Breadth(f.root); breadth != "" && item.Left == "" {
			item.Note = "this allows " + breadth
		}
	}
	item.take = func(ctx context.Context) error {
		if item.OfProject {
			return f.settings.AllowHere(ctx, f.root, item.Text)
		}
		return f.settings.AllowEverywhere(ctx, item.Text)
	}
	f.add(item)
}

func (f *finder) isAllowed(text string, rules []permission.Rule) bool {
	if f.allowed == nil {
		f.allowed = map[string]bool{}
		listed, _ := f.settings.ListRules(f.root) // Starting a task reports a file that cannot be read.
		for _, rule := range listed {
			f.allowed[rule.Text] = f.allowed[rule.Text] || rule.Effect == "allow"
		}
	}
	lacks := func(saved string) bool { return !f.allowed[saved] }
	return f.allowed[text] || !slices.ContainsFunc(permission.Saved(rules), lacks)
}

func (f *finder) deny(item Item) {
	item.Kind = Deny
	if item.OfProject {
		item.Note = "a deny rule holds in every project"
	}
	item.take = func(ctx context.Context) error { return f.settings.DenyEverywhere(ctx, item.Text) }
	if !slices.Contains(f.settings.Permissions.Deny, item.Text) {
		f.add(item)
	}
}
