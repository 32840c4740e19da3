package instructions

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// scope is the files that a rule is about: those below base that match one of the globs.
type scope struct {
	base  string
	globs []string
}

// covers reads a glob as .gitignore would.
func (s *scope) covers(abs string) bool {
	name, inside := workspace.Within(s.base, abs)
	return inside && slices.ContainsFunc(s.globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		matches, _ := doublestar.Match(glob, filepath.ToSlash(name))
		holds, _ := doublestar.Match(glob+"/**", filepath.ToSlash(name))
		return matches || holds
	})
}

// splitRule takes the frontmatter off a rule. Its scope is nil unless that has "paths".
//
// The head is not read as YAML, because the usual `paths: **/*.ts` is none.
func splitRule(text, base string) (_ *scope, body string) {
	rest, opened := strings.CutPrefix(text, "---\n")
	head, body, closed := strings.Cut("\n"+rest+"\n", "\n---\n")
	if !opened || !closed {
		return nil, text
	}
	var globs []string
	inPaths := false
	for line := range strings.Lines(head) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " #")
		item, isItem := strings.CutPrefix(line, "- ")
		if key, value, isEntry := strings.Cut(line, ":"); isEntry && !isItem {
			inPaths, item = strings.EqualFold(strings.TrimSpace(key), "paths"), value
		}
		if inPaths && !strings.HasPrefix(line, "#") {
			globs = append(globs, splitGlobs(item)...)
		}
	}
	body = strings.TrimSpace(body)
	if len(globs) == 0 || slices.Contains(globs, "**") {
		return nil, body
	}
	return &scope{base, globs}, body
}

// splitGlobs splits a list at the commas that are outside braces.
func splitGlobs(list string) (globs []string) {
	depth := 0
	items := strings.FieldsFunc(strings.Trim(list, "[] \t"), func(r rune) bool {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		return r == ',' && depth <= 0
	})
	for _, item := range items {
		if glob := strings.Trim(item, "\"' \t"); glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}
