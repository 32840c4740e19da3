package instructions

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// scope is the files below base that a rule is about.
type scope struct {
	base  string
	globs []string
}

// covers reads the globs as .gitignore would: the last that matches decides, and one with a "!" takes files out.
func (s *scope) covers(abs string) bool {
	name, inside := workspace.Within(s.base, abs)
	for _, glob := range slices.Backward(s.globs) {
		glob, takesOut := strings.CutPrefix(glob, "!")
		if inside && matches(glob, filepath.ToSlash(name)) {
			return !takesOut
		}
	}
	return false
}

func matches(glob, name string) bool {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	is, _ := doublestar.Match(glob, name)
	holds, _ := doublestar.Match(glob+"/**", name)
	return is || holds
}

// splitRule takes the frontmatter off a rule. Its scope is nil unless that has "paths".
func splitRule(text, base string) (_ *scope, body string) {
	body = strings.TrimSpace(skill.ParseDocument([]byte(text)).Body)
	globs := pathsIn(strings.TrimSuffix(text, body))
	if len(globs) == 0 || slices.Equal(globs, []string{"**"}) {
		return nil, body
	}
	return &scope{base, globs}, body
}

// pathsIn reads frontmatter by lines, because the usual `paths: **/*.ts` is no YAML.
func pathsIn(head string) (globs []string) {
	inPaths := false
	for line := range strings.Lines(head) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " #")
		item, isItem := strings.CutPrefix(line, "- ")
		if key, value, isEntry := strings.Cut(line, ":"); isEntry && !isItem {
			inPaths, item = strings.EqualFold(strings.TrimSpace(key), "paths"), value
		}
		if inPaths && line != "---" && !strings.HasPrefix(line, "#") {
			globs = append(globs, splitGlobs(item)...)
		}
	}
	return globs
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
