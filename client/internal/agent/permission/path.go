package permission

import (
	"cmp"
	"path"
	"path/filepath"
	"runtime"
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
	if r.tool != kind {
		return false
	}
	root, abs = r.judged(root, abs)
	if !r.covers(root, abs, wide) {
		return false
	}
	excepts := func(exception Rule) bool { return exception.covers(root, abs, false) }
	excepted := r.source != nil && slices.ContainsFunc(r.source.except, excepts)
	// As in .gitignore, no exception opens a file in a folder that is covered as a whole.
	return !excepted || r.covers(root, filepath.Dir(abs), wide)
}

func (r Rule) covers(root, abs string, wide bool) bool {
	if r.resolved != nil && wide {
		return r.resolved.covers(abs)
	}
	return resolveGlob(r.pattern, root, wide).covers(abs)
}

// glob is a path pattern that no longer depends on the file system. All its texts are folded.
type glob struct {
	wide   bool
	root   string
	places []place
	// outside, if set, is a pattern for the whole path of what is not in root.
	outside string
}

// place is a pattern for what lies in a folder.
type place struct{ folder, pattern string }

func resolveGlob(pattern, root string, wide bool) *glob {
	g := &glob{wide: wide}
	g.root = g.asFolder(root)
	if pattern == "" && wide {
		g.outside = "."
	}
	// Targets have their links resolved, so the pattern's fixed part must too.
	addResolved := func(pattern string) {
		base, rest := doublestar.SplitPattern(pattern)
		g.add(workspace.Resolve(root, base+"/"), rest)
	}
	if pattern != "" && wide {
		addResolved(pattern + "/")
	}
	if isAnchoredOutside(pattern) {
		addResolved(pattern)
		return g
	}
	if isBareName(pattern) {
		pattern = "**/" + pattern
	}
	g.add(root, pattern)
	if wide && strings.HasPrefix(pattern, "**/") {
		g.outside = g.fold(path.Clean(pattern))
	}
	return g
}

func (g *glob) add(folder, pattern string) {
	found := place{g.asFolder(folder), g.fold(path.Clean(pattern))}
	if !slices.Contains(g.places, found) {
		g.places = append(g.places, found)
	}
}

func (g *glob) fold(text string) string {
	// Windows ignores letter case in every name.
	if g.wide || runtime.GOOS == "windows" {
		text = strings.ToLower(text)
	}
	return norm.NFC.String(text)
}

// asFolder ends a path in a slash, so that it is a prefix of exactly what it holds.
func (g *glob) asFolder(abs string) string {
	return strings.TrimSuffix(g.fold(filepath.ToSlash(abs)), "/") + "/"
}

func (g *glob) covers(abs string) bool {
	target := g.asFolder(abs)
	for _, place := range g.places {
		below, holds := strings.CutPrefix(target, place.folder)
		if holds && matchesOrHolds(place.pattern, below) {
			return true
		}
	}
	isOutside := !strings.HasPrefix(target, g.root)
	return isOutside && g.outside != "" && matchesOrHolds(g.outside, strings.TrimPrefix(target, "/"))
}

// matchesOrHolds reports whether the pattern matches name, or a folder above it.
func matchesOrHolds(pattern, name string) bool {
	name = cmp.Or(strings.TrimSuffix(name, "/"), ".")
	return pattern == "." || doublestar.MatchUnvalidated(pattern, name) ||
		doublestar.MatchUnvalidated(pattern+"/**", name)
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
