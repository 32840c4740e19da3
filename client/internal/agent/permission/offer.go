package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
)

// allEdits is the rule for every ordinary file of a folder that is worked in. It opens no guarded one.
func (p Policy) allEdits(folder string) Rule {
	if folder == p.Root {
		return Rule{tool: "edit", pattern: "**"}
	}
	return Rule{tool: "edit", pattern: escapeAny(filepath.ToSlash(folder), `\*?[]{}`) + "/**"}
}

func (p Policy) areAllEdits(rules []Rule) bool {
	return !slices.ContainsFunc(rules, func(rule Rule) bool {
		return !slices.ContainsFunc(p.folders(), func(folder string) bool { return rule == p.allEdits(folder) })
	})
}

// ruleFor is the rule that a person would write to allow a command: one for its kind, such as
// "go test *", or where each use is a decision of its own, one for this command alone.
func ruleFor(command shellline.Command) Rule {
	wide := exactText("shell", command.Stem)
	wide.pattern += " *"
	if command.Stem == "" || command.Destructive != "" || wide.allowsAnyCode() {
		return exactText("shell", command.Text)
	}
	return wide
}

// Saved spells allow rules so that ParseSaved reads them as they are.
func Saved(rules []Rule) (texts []string) {
	for _, rule := range rules {
		// As a saved rule, the unquoted reading of `echo "a; rm x"` would allow a line of two commands.
		if rule.source != nil && strings.ContainsAny(rule.pattern, ";&|<>()`$\n") {
			continue
		}
		rule.source = nil
		if !slices.Contains(texts, rule.String()) {
			texts = append(texts, rule.String())
		}
	}
	return texts
}
