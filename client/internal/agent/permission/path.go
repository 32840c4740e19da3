package permission

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// exactPath is the rule for the file at abs and nothing else.
func exactPath(kind, root, abs string) Rule {
	name, inside := workspace.Within(root, abs)
	if !inside {
		name = abs
	}
	escaped := escapeAny(filepath.ToSlash(name), `\*?[]{}`)
	// A rule is read without the white space at its ends, which would make "src/ " all of src.
	if last, size := utf8.DecodeLastRuneInString(escaped); unicode.IsSpace(last) {
		escaped = escaped[:len(escaped)-size] + "[" + string(last) + "]"
	}
	// At a rule's start, "~", "$", quotes and the like have a meaning.
	first, _ := utf8.DecodeRuneInString(escaped)
	startsPlainly := unicode.IsLetter(first) || unicode.IsDigit(first) || first == '.' || first == '_'
	if inside && (!strings.Contains(escaped, "/") || !startsPlainly) {
		escaped = "./" + escaped
	}
	return Rule{tool: kind, pattern: escaped}
}

// escapeAny puts a backslash before each of the special characters, which must be ASCII.
func escapeAny(text, special string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

// matchesPath reads a pattern as .gitignore would: a bare name is found at any depth, and a
// folder covers what is in it. A relative pattern reaches no further than root, unless wide
// is set, which is for deny rules: those also follow every link that they name, and ignore
// letter case, as some file systems do. Names compare in one Unicode form.
func (r Rule) matchesPath(kind, root, abs string, wide bool) bool {
	if r.tool != kind || !r.covers(root, abs, wide) {
		return false
	}
	excepts := func(exception Rule) bool { return exception.covers(root, abs, false) }
	excepted := r.source != nil && slices.ContainsFunc(r.source.except, excepts)
	// As in .gitignore, no exception opens a file in a folder that is covered as a whole.
	return !excepted || r.covers(root, filepath.Dir(abs), wide)
}

func (r Rule) covers(root, abs string, wide bool) bool {
	fold := norm.NFC.String
	if wide {
		fold = func(text string) string { return norm.NFC.String(strings.ToLower(text)) }
	}
	covers := func(pattern, name string) bool {
		pattern, name = fold(path.Clean(pattern)), fold(filepath.ToSlash(name))
		return pattern == "." || doublestar.MatchUnvalidated(pattern, name) ||
			doublestar.MatchUnvalidated(pattern+"/**", name)
	}
	// Targets have their links resolved, so the pattern's fixed part must too.
	coversResolved := func(pattern string) bool {
		base, rest := doublestar.SplitPattern(pattern)
		name, below := workspace.Within(fold(workspace.Resolve(root, base+"/")), fold(abs))
		return below && covers(rest, name)
	}

	pattern := r.pattern
	name, inside := workspace.Within(root, abs)
	switch {
	case pattern == "":
		return inside || wide
	case wide && coversResolved(pattern+"/"):
		return true
	case isAnchoredOutside(pattern):
		return coversResolved(pattern)
	case isBareName(pattern):
		pattern = "**/" + pattern
	}
	if inside {
		return covers(pattern, name)
	}
	return wide && strings.HasPrefix(pattern, "**/") && covers(pattern, strings.TrimPrefix(filepath.ToSlash(abs), "/"))
}

// isAnchoredOutside reports whether a pattern starts anywhere but in the workspace.
func isAnchoredOutside(pattern string) bool {
	return strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "../") || filepath.IsAbs(pattern)
}

// isBareName reports whether a relative pattern is found at any depth.
func isBareName(pattern string) bool {
	return !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && path.Clean(pattern) != "."
}

// spellsOut reports whether the rule's last part is this file's own name, so that whoever
// wrote it had this file in mind. Only such a rule opens a guarded file.
func (r Rule) spellsOut(abs string) bool {
	last, name := norm.NFC.String(path.Base(r.pattern)), norm.NFC.String(filepath.Base(abs))
	return r.pattern != "" && !strings.HasPrefix(last, "*") && doublestar.MatchUnvalidated(last, name)
}
