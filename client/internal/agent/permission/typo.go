package permission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

// kinds lists the rules that take a pattern.
func kinds() []string {
	return []string{"read", "edit", "shell", "unconfined", "remote_shell", "web", "host", "skill", "addon", "mcp"}
}

// kindMeant returns the kind of rule that was probably meant by a name that takes no pattern, or "".
func kindMeant(name string) string {
	// These are tools, here or in other agents, that a rule of that kind governs.
	for _, family := range [][]string{
		{"read", "grep", "glob", "ls", "view", "cat", "read_file", "file", "path"},
		{"edit", "write", "patch", "multiedit", "notebookedit", "write_file", "edit_file", "new_project"},
		{"shell", "bash", "sh", "powershell", "run", "exec", "command"},
		{"web", "web_fetch", "web_search", "browser", "fetch", "url", "domain"},
	} {
		if nearest(name, family) != "" {
			return family[0]
		}
	}
	return nearest(name, kinds())
}

// nearest returns the first of names that name is, but for dashes and one slip of a finger, or "".
func nearest(name string, names []string) string {
	undashed := strings.NewReplacer("_", "", "-", "")
	for _, candidate := range names {
		if withinOneSlip(undashed.Replace(name), undashed.Replace(candidate)) {
			return candidate
		}
	}
	return ""
}

// withinOneSlip reports whether at most one letter is added, dropped, changed, or swapped with the next.
func withinOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return len(a) <= 1 && len(b) <= 1 || swapped
}

// CheckNames looks at the deny rules that are a name alone, and name nothing built in. Such a rule
// may be for a tool that is not installed here, so it earns only a remark. But one that is nearly a
// built-in name is a mistake. installed lists the tools of skills and add-ons, and is called only if need be.
func CheckNames(deny []Rule, installed func() []string) (remarks []string, err error) {
	builtin := slices.Concat(kinds(), tool.BuiltinNames())
	for _, rule := range deny {
		isOpenEnded := strings.Contains(rule.tool, "*") || strings.HasPrefix(rule.tool, "mcp__")
		if rule.pattern != "" || isOpenEnded || slices.Contains(builtin, rule.tool) {
			continue
		}
		if slices.ContainsFunc(installed(), rule.names) {
			continue
		}
		if meant := nearest(rule.tool, builtin); meant != "" {
			return nil, fmt.Errorf("the deny rule %s names no tool; did you mean %s?\n"+
				"If it is for a tool that is not installed here, write %s*.", rule, meant, rule.tool)
		}
		remarks = append(remarks, fmt.Sprintf("The deny rule %s names no tool that is installed here. "+
			"For a command write shell(%s *), and for a file read(%[2]s).", rule, rule.tool))
	}
	return remarks, nil
}
