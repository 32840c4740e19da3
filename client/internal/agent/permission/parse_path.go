package permission

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

var (
	homeVariable      = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)(/|$)`)
	workspaceVariable = regexp.MustCompile(`^\$(PWD|\{PWD\}|CLAUDE_PROJECT_DIR|\{CLAUDE_PROJECT_DIR\})(/|$)`)
	// unknownStart is another variable, another person's home folder, or a URL.
	unknownStart = regexp.MustCompile(`^(\$[A-Z_][A-Z0-9_]*(/|$)|\$\{\w+\}|%\w+%|~[a-z][\w-]*/|[a-z]+://)`)
	// escape is a backslash before a character that a glob or a shell would give a meaning.
	escape = regexp.MustCompile(`\\[\\*?\[\]{}()!#,' ]`)
)

// pathReadings returns the globs that the pattern of a read or edit rule stands for.
func pathReadings(written string, deny bool) ([]string, error) {
	switch {
	case strings.HasPrefix(written, "!"):
		return nil, errors.New("cannot make an exception with !; name what it is to cover")
	case strings.HasSuffix(written, ":*"):
		return nil, errors.New("ends in :*, which is for commands; a folder's name alone covers what is in it")
	}
	spellings, err := separated(written, deny)
	if err != nil {
		return nil, err
	}
	var patterns []string
	for _, spelling := range spellings {
		pattern := anchored(spelling)
		if start := unknownStart.FindString(pattern); start != "" {
			return nil, fmt.Errorf("starts with %s, which is not expanded; start with /, ~/ or ./", start)
		}
		if !doublestar.ValidatePattern(pattern) {
			return nil, errors.New(`has a malformed path pattern; close every [ and {, or put \ before it`)
		}
		patterns = append(patterns, pattern)
		if deny {
			patterns = append(patterns, widerPaths(spelling, pattern)...)
		}
	}
	return patterns, nil
}

// separated decides whether backslashes are escapes, or separate folders as on Windows.
func separated(written string, deny bool) ([]string, error) {
	slashed := strings.ReplaceAll(written, `\`, "/")
	switch {
	case strings.Contains(escape.ReplaceAllString(written, ""), `\`):
		return []string{slashed}, nil
	case deny && slashed != written && doublestar.ValidatePattern(slashed) && written[0] != '\\':
		return []string{written, slashed}, nil
	case !deny && strings.Contains(written, `\*`) && !strings.Contains(written, "/"):
		return nil, fmt.Errorf("is unclear; write %s for a folder, or ./%s for a name with a star", slashed, written)
	}
	return []string{written}, nil
}

// anchored gives the start of a pattern its one spelling.
func anchored(pattern string) string {
	pattern = homeVariable.ReplaceAllLiteralString(pattern, "~/")
	pattern = workspaceVariable.ReplaceAllLiteralString(pattern, "./")
	rest, doubled := strings.CutPrefix(pattern, "//")
	switch {
	case pattern == "..":
		return "../"
	case doubled && runtime.GOOS != "windows":
		return "/" + strings.TrimLeft(rest, "/")
	case doubled && len(rest) > 1 && rest[1] == '/':
		return rest[:1] + ":" + rest[1:] // As in //c/Users.
	case doubled && strings.HasPrefix(rest, "**/"):
		return rest
	}
	return pattern
}

// widerPaths returns what else a deny rule may have been meant to cover.
func widerPaths(spelling, pattern string) []string {
	patterns := []string{pattern}
	// In .gitignore and to Claude Code, one slash is the top of the project.
	if strings.HasPrefix(spelling, "/") && !strings.HasPrefix(spelling, "//") {
		patterns = append(patterns, "."+pattern)
	}
	if strings.Contains(pattern, ", ") && !strings.ContainsAny(pattern, `{[\`) {
		for item := range strings.SplitSeq(pattern, ", ") {
			patterns = append(patterns, anchored(unquoted(strings.TrimSpace(item))))
		}
	}
	for _, pattern := range patterns {
		// A link is found only under the form that its name has on the disk.
		patterns = append(patterns, norm.NFC.String(pattern), norm.NFD.String(pattern))
		// Names such as app/[id]/page.tsx are common.
		if !strings.Contains(pattern, `\`) {
			patterns = append(patterns, escapeAny(pattern, "[]{}"))
		}
	}
	return patterns
}
