package setup

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const allowSetting = "permissions.allow"

// ListedRule is a rule as it was written, and where.
type ListedRule struct {
	// Effect is "allow" or "deny".
	Effect, Text, Place string
	// Remove is nil for a rule in a file that is not ours to change.
	Remove func(context.Context) error
}

func without(texts []string, text string) []string {
	return slices.DeleteFunc(append([]string{}, texts...), func(other string) bool { return other == text })
}

// with adds the texts that are not there yet.
func with(texts []string, more ...string) []string {
	texts = slices.Clone(texts)
	for _, text := range more {
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// ListRules lists the rules that the files hold for the workspace root.
func (s *Settings) ListRules(root string) (all []ListedRule, _ error) {
	projects := workspace.NewProjects(s.Paths.Config)
	decided, err := projects.Get(root)
	for _, text := range decided.Allow {
		all = append(all, ListedRule{"allow", text, "your answers in this project", func(ctx context.Context) error {
			return projects.Update(ctx, root, func(p *workspace.Project) { p.Allow = without(p.Allow, text) })
		}})
	}
	for _, file := range s.Files() {
		all = slices.Concat(all, s.rulesIn(file, "allow"), s.rulesIn(file, "deny"))
	}
	if s.untrusted != nil {
		for _, text := range s.untrusted.Settings.Permissions.Deny {
			all = append(all, ListedRule{Effect: "deny", Text: text, Place: s.untrusted.Path})
		}
	}
	for _, file := range append(s.ClaudeFiles(root), s.claudeFilesOfMainCheckout(root)...) {
		texts, failed := claudeDenials(file.Path)
		err = errors.Join(err, failed)
		for _, text := range texts {
			all = append(all, ListedRule{Effect: "deny", Text: text, Place: file.Path})
		}
	}
	return all, err
}

func (s *Settings) rulesIn(file *config.File, effect string) (all []ListedRule) {
	field, _ := config.FindField("permissions." + effect)
	for _, text := range field.Get(&file.Settings).([]string) {
		all = append(all, ListedRule{effect, text, file.Path, func(ctx context.Context) error {
			return s.updateIn(ctx, file, field.Key, func(current *config.Settings) any {
				return without(field.Get(current).([]string), text)
			})
		}})
	}
	return all
}

// AllowHere adds rules for the project of the workspace root. They are kept with the person's own
// settings, as their "always" answers are.
func (s *Settings) AllowHere(ctx context.Context, root string, texts ...string) error {
	rules, err := permission.ParseAllow(texts...)
	if err != nil {
		return err
	}
	return workspace.NewProjects(s.Paths.Config).Update(ctx, root, func(p *workspace.Project) {
		p.Allow = with(p.Allow, permission.Saved(rules)...)
	})
}

// AllowEverywhere adds rules to the person's own settings.
func (s *Settings) AllowEverywhere(ctx context.Context, texts ...string) error {
	if _, err := permission.ParseAllow(texts...); err != nil {
		return err
	}
	return s.updateIn(ctx, s.User, allowSetting, func(current *config.Settings) any { return with(current.Permissions.Allow, texts...) })
}

// DenyEverywhere adds rules to the person's own settings.
func (s *Settings) DenyEverywhere(ctx context.Context, texts ...string) error {
	if err := s.checkNames(texts); err != nil {
		return err
	}
	return s.updateIn(ctx, s.User, denySetting, func(current *config.Settings) any { return with(current.Permissions.Deny, texts...) })
}
