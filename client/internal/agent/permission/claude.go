package permission

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ClaudeFile is one of Claude Code's settings files.
//
// Its paths mean other things than ours: "//x" is absolute, "/x" starts at Top, and a relative
// one at the folder that Claude Code runs in, which may be the workspace or Top. A denied read is
// also a denied edit, "name/**" is found at any depth, and "!name" is an exception to the relative
// patterns before it.
type ClaudeFile struct {
	Path string
	// Top is the project's folder, or for the person's own settings the folder that holds them.
	Top string
	// OfProject is false for the person's own settings.
	OfProject bool
	Home      string
}

// Translate reads the file's deny rules. Those for tools that have no counterpart here are passed over.
func (f ClaudeFile) Translate(texts ...string) ([]Rule, error) {
	// relative has the rules so far to which an exception applies.
	var relative []Rule
	return parseEach(texts, func(text string) ([]Rule, error) {
		written := &source{written: strings.TrimSpace(text), file: f.Path}
		rule, err := split(strings.TrimSuffix(written.written, "()"))
		pathKinds := claudePathKinds(rule.tool)
		pattern := unquoted(rule.pattern)
		switch {
		case err != nil && nearest(rule.tool, claudeGuards()) != "":
			return nil, errors.New("is malformed; close its parenthesis")
		case err != nil:
			return nil, nil //nolint:nilerr // It is about no tool that has a counterpart here.
		case pattern == "" || pathKinds == nil:
			rules, err := claudeRules(rule.tool, pattern)
			return readingsOf(written, rules), err
		case strings.HasPrefix(pattern, "!"):
			addException(relative, pathKinds, pattern[1:])
			return nil, nil
		}
		patterns := f.paths(pattern)
		var rules []Rule
		for _, kind := range pathKinds {
			rules = append(rules, readingsOf(written, rulesFor(kind, patterns...))...)
		}
		if !strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "~") {
			relative = append(relative, rules[0])
		}
		return rules, nil
	})
}

// addException takes pattern out of the earlier rules that were written for the same tool.
func addException(earlier []Rule, pathKinds []string, pattern string) {
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return
	}
	for _, rule := range earlier {
		if rule.tool == pathKinds[0] {
			rule.source.except = append(rule.source.except, Rule{tool: rule.tool, pattern: pattern})
		}
	}
}

// claudeGuards lists the tools whose rules must not be lost to a slip.
func claudeGuards() []string { return []string{"read", "edit", "write", "bash", "webfetch"} }

// claudePathKinds returns our kinds of rule for a tool of Claude Code's that takes a path.
func claudePathKinds(name string) []string {
	switch name {
	case "read":
		return []string{"read", "edit"}
	case "grep", "glob", "ls", "notebookread":
		return []string{"read"}
	case "edit", "write", "multiedit", "notebookedit":
		return []string{"edit"}
	}
	return nil
}

// claudeRules translates a rule that is not about a path.
func claudeRules(name, pattern string) ([]Rule, error) {
	isSubagent := name == "agent" || name == "task"
	switch {
	case strings.HasPrefix(name, "mcp__"):
		// In a tool's name, both programs put _ for what providers do not allow.
		return nameReadings(illegalInName.ReplaceAllString(name, "_"))
	case pattern == "", pattern == "*" && name != "powershell", isSubagent && pattern == "general-purpose":
		if rules := claudeTools(name); rules != nil {
			return rules, nil
		}
	case isSubagent:
		return rulesFor("agent", pattern), nil
	case name == "bash" || name == "powershell":
		return commandReadings(Rule{tool: "shell", pattern: pattern}, true)
	case name == "webfetch":
		return webReadings(pattern, true)
	case name == "skill":
		skill := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(pattern, "skill:"), ":*"), " *")
		return rulesFor("skill", skill), nil
	}
	if meant := nearest(name, claudeGuards()); meant != "" {
		return nil, fmt.Errorf("names no tool of Claude Code's; did you mean %s?", meant)
	}
	return nil, nil
}

var illegalInName = regexp.MustCompile(`[^\w*-]`)

// claudeTools returns rules for every call of the counterparts of the tools that name matches.
func claudeTools(name string) []Rule {
	var rules []Rule
	// Each row is a tool of Claude Code's, and then ours.
	for _, row := range [][]string{
		{"read", "read"}, {"edit", "edit"}, {"write", "write", "patch", "new_project"}, {"bash", "shell"},
		{"grep", "grep"}, {"glob", "glob"}, {"webfetch", "web_fetch", "browser"}, {"websearch", "web_search"},
		{"agent", "subagent"}, {"task", "subagent"}, {"skill", "skill"}, {"mcp__", "mcp"}, {"*", "*"},
	} {
		if wildcard(name, row[0]) {
			for _, ours := range row[1:] {
				rules = append(rules, Rule{tool: ours})
			}
		}
	}
	return rules
}

// paths returns our globs for a path pattern of Claude Code's.
func (f ClaudeFile) paths(written string) []string {
	if stem, isPrefix := strings.CutSuffix(written, ":*"); isPrefix {
		written = stem + "*"
	}
	spellings, _ := separated(written, true) // Only an allow rule can be unclear.
	var patterns []string
	for _, spelling := range spellings {
		// To Claude Code, a bracket that is not closed is just a bracket.
		if !doublestar.ValidatePattern(spelling) {
			spelling = escapeAny(spelling, `\[]{}`)
		}
		for _, pattern := range f.places(spelling) {
			patterns = append(patterns, widerPaths("", pattern)...)
		}
	}
	return patterns
}

// places anchors a pattern.
func (f ClaudeFile) places(spelling string) []string {
	below := func(dir string) string { return escapeAny(filepath.ToSlash(dir), `\*?[]{}`) + "/" }
	pattern := anchored(spelling)
	switch {
	case strings.HasPrefix(spelling, "/") && !strings.HasPrefix(spelling, "//"):
		places := []string{below(f.Top) + pattern[1:]}
		// One slash is often written for two. Where it leads into these folders, that is what was meant.
		startsIn := func(dir string) bool { return strings.HasPrefix(pattern, below(dir)) }
		if slices.ContainsFunc([]string{f.Home, f.Top}, startsIn) {
			places = append(places, pattern)
		}
		return places
	case strings.HasPrefix(pattern, "~/") || filepath.IsAbs(pattern):
		return []string{pattern}
	}
	places := []string{pattern}
	folder, isFolder := strings.CutSuffix(pattern, "/**")
	if isFolder && isBareName(folder) && folder != ".." {
		places = append(places, "./**/"+pattern)
	}
	if f.OfProject {
		fromTop := places[len(places)-1]
		if isBareName(fromTop) {
			fromTop = "**/" + fromTop
		}
		places = append(places, below(f.Top)+fromTop)
	}
	return places
}
