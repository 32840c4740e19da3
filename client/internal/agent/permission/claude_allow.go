package permission

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNeedless is about an allow rule for something that is never asked about here.
var ErrNeedless = errors.New("that needs no rule here")

// TranslateAllow spells one of the file's allow rules as ours, for the workspace root. Unlike a deny
// rule, it is read in one way only, and never more widely than Claude Code reads it.
func (f ClaudeFile) TranslateAllow(text, root string) (string, error) {
	rule, err := split(strings.TrimSuffix(strings.TrimSpace(text), "()"))
	if err != nil {
		return "", errors.New("it is malformed")
	}
	if rule.pattern == "*" && claudePathKinds(rule.tool) == nil {
		rule.pattern = ""
	}
	switch kinds := claudePathKinds(rule.tool); {
	case strings.HasPrefix(rule.tool, "mcp__"):
		rule.tool = illegalInName.ReplaceAllString(rule.tool, "_")
	case rule.tool == "bash":
		rule = Rule{tool: "shell", pattern: withoutOpenQuote(rule.pattern)}
	case rule.tool == "websearch":
		rule = Rule{tool: "web_search"}
	case rule.tool == "webfetch" && rule.pattern == "":
		rule.tool = "web_fetch"
	case rule.tool == "webfetch":
		rule = Rule{tool: "web", pattern: strings.TrimPrefix(rule.pattern, "domain:")}
	case kinds != nil && (rule.pattern != "" || kinds[0] == "edit"):
		rule = Rule{tool: kinds[0], pattern: f.allowedPath(rule.pattern, root)}
	case kinds != nil, slices.Contains([]string{"skill", "slashcommand", "task", "agent", "todowrite"}, rule.tool):
		return "", ErrNeedless
	default:
		return "", errors.New("there is no such tool here")
	}
	if _, err := parse(rule.String(), false); err != nil {
		return "", errors.New("here it " + err.Error())
	}
	return rule.String(), nil
}

// withoutOpenQuote mends "git commit -m ':*". Claude Code matches the text as typed, and we the words.
func withoutOpenQuote(pattern string) string {
	for _, end := range []string{" ':*", ` ":*`, " ' *", ` " *`} {
		if stem, found := strings.CutSuffix(pattern, end); found && !strings.Contains(stem, end[1:2]) {
			return stem + " *"
		}
	}
	return pattern
}

// ForServerTool is the rule for one tool of an MCP server.
func ForServerTool(server, tool string) string {
	return strings.ToLower(illegalInName.ReplaceAllString("mcp__"+server+"__"+tool, "_"))
}

func (f ClaudeFile) allowedPath(pattern, root string) string {
	switch {
	case pattern == "":
		return "**"
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "~/"), !strings.HasPrefix(pattern, "/") && (!f.OfProject || f.Top == root):
		return pattern
	case f.Top == root:
		return "." + pattern
	}
	return escapeAny(filepath.ToSlash(f.Top), `\*?[]{}`) + "/" + strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
}

// Overlap reports whether some call could match a rule of each list. In doubt, it could.
func Overlap(some, others []Rule) bool {
	return slices.ContainsFunc(some, func(a Rule) bool { return slices.ContainsFunc(others, a.overlaps) })
}

func (r Rule) overlaps(other Rule) bool {
	kind := strings.NewReplacer("web_fetch", "web", "write", "edit", "patch", "edit")
	switch {
	case !wildcardsMeet(kind.Replace(r.tool), kind.Replace(other.tool)):
		return false
	case r.pattern == "" || other.pattern == "":
		return true
	case r.tool == "read" || r.tool == "edit":
		return globsMeet(r.pattern, other.pattern)
	}
	// A final " *" also matches nothing.
	a, b := strings.TrimSuffix(r.pattern, " *"), strings.TrimSuffix(other.pattern, " *")
	return wildcardsMeet(r.pattern, other.pattern) || wildcardsMeet(a, other.pattern) || wildcardsMeet(r.pattern, b) || wildcardsMeet(a, b)
}

// wildcardsMeet reports whether one text could match both. If both have a star, their starts and ends decide.
func wildcardsMeet(a, b string) bool {
	if !strings.Contains(a, "*") || !strings.Contains(b, "*") {
		return wildcard(a, b) || wildcard(b, a)
	}
	startA, _, _ := strings.Cut(a, "*")
	startB, _, _ := strings.Cut(b, "*")
	endA, endB := a[strings.LastIndexByte(a, '*')+1:], b[strings.LastIndexByte(b, '*')+1:]
	return (strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)) && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// globsMeet is false only for globs that start in the same way, and in different folders.
func globsMeet(a, b string) bool {
	start := func(glob string) string {
		if isBareName(glob) {
			return ""
		}
		end := strings.IndexAny(glob+"*", `*?[{\`)
		return strings.ToLower(strings.TrimPrefix(glob[:end], "./"))
	}
	sameStart := isAnchoredOutside(a) == isAnchoredOutside(b) && strings.HasPrefix(a, "~") == strings.HasPrefix(b, "~")
	return !sameStart || strings.HasPrefix(start(a), start(b)) || strings.HasPrefix(start(b), start(a))
}

// ForPrefix is the rule for the commands that start with these words.
func ForPrefix(words []string) string {
	return strings.TrimSuffix(exactText("shell", strings.Join(words, " ")).String(), ")") + " *)"
}
