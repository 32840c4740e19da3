package subagent

import (
	"path"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/shared/skill"
)

// Limits narrows the tools of a subagent, and never adds one. The zero value leaves them all.
type Limits struct {
	// only and never are patterns for our names, in lower case. only counts if narrowed is set.
	only, never []string
	narrowed    bool
	// Commands, if there are any, are the patterns of the only shell commands that may change something.
	Commands []string
}

// Allows reports whether the subagent has a tool.
func (l Limits) Allows(name string) bool {
	name = strings.ToLower(name)
	switch {
	case matches(l.never, name):
		return false
	case !l.narrowed:
		return true
	case name == "tools":
		// It only describes the others.
		return len(l.only) > 0
	case name == "patch" && matches(l.only, "write") && matches(l.only, "edit"):
		return true
	}
	return matches(l.only, name)
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // A malformed pattern is no tool's name.
		return matched
	})
}

// LimitsOf reads an agent's tools and disallowedTools. It also says which entries give no tool.
func LimitsOf(document skill.Document) (l Limits, remarks []string) {
	l.narrowed = document.Has("tools")
	wholeShell := false
	for _, entry := range document.List("tools") {
		name, pattern := splitEntry(entry)
		ours, _ := counterparts(name)
		switch {
		case name == "agent" || name == "task" || name == "subagent":
			remarks = append(remarks, entry+" in its tools is left out, since a subagent starts no others")
			continue
		case pattern != "" && ours[0] == "shell":
			l.Commands = append(l.Commands, pattern)
		case pattern != "":
			remarks = append(remarks, entry+" in its tools is left out, since only Bash takes a pattern there")
			continue
		case ours[0] == "shell" || name == "*":
			wholeShell = true
		case !isKnown(ours[0]):
			remarks = append(remarks, entry+" in its tools is no built-in tool here")
		}
		l.only = append(l.only, ours...)
	}
	if len(document.List("skills")) > 0 {
		// Claude Code loads an agent's skills for it, so its author had no reason to list this tool.
		l.only = append(l.only, "skill")
	}
	if wholeShell {
		l.Commands = nil
	}
	for _, entry := range document.List("disallowedtools") {
		name, _ := splitEntry(entry)
		ours, alike := counterparts(name)
		l.never = slices.Concat(l.never, ours, alike)
	}
	return l, remarks
}

// splitEntry reads TOOL or TOOL(PATTERN).
func splitEntry(entry string) (name, pattern string) {
	name, pattern, _ = strings.Cut(entry, "(")
	pattern = strings.TrimSpace(strings.TrimSuffix(pattern, ")"))
	if pattern == "*" {
		pattern = ""
	}
	return strings.ToLower(name), pattern
}

func isKnown(name string) bool {
	return slices.Contains(tool.BuiltinNames(), name) || strings.HasPrefix(name, "mcp__")
}

// counterparts returns our tools for one of Claude Code's, and those that could do the same work,
// which go with it when it is disallowed. Any other name is taken for one of ours.
func counterparts(name string) (ours, alike []string) {
	switch name {
	case "bash", "powershell", "shell":
		return []string{"shell", "jobs"}, []string{"remote_shell"}
	case "bashoutput", "killshell", "killbash", "taskoutput", "taskstop":
		return []string{"jobs"}, nil
	case "write":
		return []string{"write"}, []string{"patch", "new_project"}
	case "edit", "multiedit":
		return []string{"edit"}, []string{"patch"}
	case "ls":
		return []string{"glob"}, nil
	case "webfetch":
		return []string{"web_fetch"}, []string{"browser"}
	case "websearch":
		return []string{"web_search"}, nil
	case "todowrite", "todoread", "taskcreate", "taskupdate", "tasklist", "taskget":
		return []string{"plan"}, nil
	case "toolsearch":
		return []string{"tools"}, nil
	}
	if strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1 {
		return []string{name + "__*"}, nil
	}
	return []string{name}, nil
}
