package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
)

// AllEdits is the rule for every ordinary file of a folder that is worked in. It opens no guarded one.
func (p Policy) AllEdits(folder string) Rule {
	if folder == p.Root {
		return Rule{tool: "edit", pattern: "**"}
	}
	return Rule{tool: "edit", pattern: escapeAny(filepath.ToSlash(folder), `\*?[]{}`) + "/**"}
}

func (p Policy) areAllEdits(rules []Rule) bool {
	return !slices.ContainsFunc(rules, func(rule Rule) bool {
		return !slices.ContainsFunc(p.folders(), func(folder string) bool { return rule == p.AllEdits(folder) })
	})
}

// ruleFor is the rule that a person would write to allow a command of a line: one for its kind, such as
// "go test *", or where each use is a decision of its own, one for this command alone.
func ruleFor(command shellline.Command, line string) Rule {
	wide := exactText("shell", command.Stem)
	wide.pattern += " *"
	switch {
	case command.Stem != "" && command.Destructive == "" && !wide.allowsAnyCode():
		return wide
	case command.Dynamic || strings.ContainsAny(line, "<|$`"):
		// The rest of the line may decide what it does, as for "python3 - <<EOF" or "xargs rm".
		return exactText("shell", line)
	}
	return exactText("shell", command.Text)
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
