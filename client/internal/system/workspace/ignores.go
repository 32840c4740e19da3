package workspace

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Ignores says what git ignores in one folder, for a caller that goes through folders by itself.
// Where Walk would rather show too much, it would rather leave too much out.
type Ignores struct {
	dir string
	// personal is the person's own ignore file, which holds in every repository.
	personal string
	rules    ignoreRules
	tracked  tracked
	excluded bool
}

// IgnoresIn starts at a folder that was asked for by name. If it is ignored, the patterns that ignore
// it, or a folder above it, are dropped. All others hold.
func IgnoresIn(dir, personal string) Ignores {
	if hasGit(dir) || trackedIn(dir).paths == nil {
		return Ignores{dir: dir, personal: personal}.loaded()
	}
	above, name := IgnoresIn(filepath.Dir(dir), personal), filepath.Base(dir)
	if above.Has(name, true) {
		return above.Keep(name)
	}
	return above.Enter(name)
}

// Has reports whether an entry of the folder is ignored.
func (i Ignores) Has(name string, isDir bool) bool {
	return (i.excluded || i.rules.ignore(name, isDir)) && !i.tracked.has(name, isDir)
}

// Enter goes into a subfolder.
func (i Ignores) Enter(name string) Ignores {
	i.excluded = i.excluded || i.rules.ignore(name, true)
	i.dir, i.rules, i.tracked = filepath.Join(i.dir, name), i.rules.below(name), i.tracked.below(name)
	return i.loaded()
}

// Keep is Enter for a subfolder that is wanted even if it is ignored.
func (i Ignores) Keep(name string) Ignores {
	i.excluded, i.rules = false, slices.Clone(i.rules)
	folded := foldIgnoreCase(name)
	for at, file := range i.rules {
		i.rules[at].patterns = slices.DeleteFunc(slices.Clone(file.patterns), func(p ignorePattern) bool {
			return !p.negated && p.matches(file.prefix+folded, folded, true)
		})
	}
	return i.Enter(name)
}

// loaded adds the rules that begin in the folder.
func (i Ignores) loaded() Ignores {
	files := []string{filepath.Join(i.dir, ".gitignore")}
	if hasGit(i.dir) && !i.excluded {
		i.rules, i.tracked = nil, trackedAt(i.dir)
		files = []string{i.personal, filepath.Join(CommonGitFolder(i.dir), "info", "exclude"), files[0]}
	}
	for _, file := range files {
		if patterns := ReadPatterns(file); patterns != nil {
			i.rules = append(slices.Clip(i.rules), ignoreFile{patterns: patterns})
		}
	}
	return i
}

// Patterns are the lines of a file in the form of .gitignore.
type Patterns []ignorePattern

// ReadPatterns returns none for a file that is missing. Unlike git it follows a link, reads UTF-16,
// and takes "./name" for "/name".
func ReadPatterns(file string) (patterns Patterns) {
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil
	}
	// The decoder replaces what it cannot read, and does not fail.
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), readRegular(target))
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.HasPrefix(strings.TrimPrefix(line, "!"), "./") {
			line = strings.Replace(line, "./", "/", 1)
		}
		if p, ok := parseIgnorePattern(line); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// Verdict is what patterns say of a path.
type Verdict int

// A Named path is included by a pattern that ends in its own name, so whoever wrote that had it in mind.
const (
	Unmatched Verdict = iota
	Excluded
	Included
	Named
)

// Judge lets the last pattern that matches decide. The path has slashes, and starts where the file is.
func (patterns Patterns) Judge(rel string, isDir bool) Verdict {
	rel = foldIgnoreCase(rel)
	for _, p := range slices.Backward(patterns) {
		switch {
		case !p.matches(rel, path.Base(rel), isDir):
		case !p.negated:
			return Excluded
		case path.Base(p.glob) == path.Base(rel):
			return Named
		default:
			return Included
		}
	}
	return Unmatched
}

// IncludeBelow reports whether a "!" pattern leads into the folder rel, as "!dist/app.js" does into dist.
func (patterns Patterns) IncludeBelow(rel string) bool {
	rel = foldIgnoreCase(rel)
	depth := strings.Count(rel, "/") + 1
	return slices.ContainsFunc(patterns, func(p ignorePattern) bool {
		parts := strings.Split(p.glob, "/")
		if deep := slices.Index(parts, "**"); deep > 0 && deep < depth {
			return p.negated && doublestar.MatchUnvalidated(path.Join(parts[:deep+1]...), rel)
		}
		leads := len(parts) > depth && parts[0] != "**"
		return p.negated && leads && doublestar.MatchUnvalidated(path.Join(parts[:depth]...), rel)
	})
}
