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
	document := skill.ParseDocument([]byte(text))
	globs, body := splitGlobs(document.Text("paths")), strings.TrimSpace(document.Body)
	if len(globs) == 0 || slices.Equal(globs, []string{"**"}) {
		return nil, body
	}
	return &scope{base, globs}, body
}

// splitGlobs splits a list at the commas and spaces that are outside braces. The usual `- **/*.ts` is
// no YAML, and such a list comes with its dashes.
func splitGlobs(list string) (globs []string) {
	if strings.HasPrefix(list, "[") {
		list = strings.TrimSuffix(list[1:], "]")
	}
	depth := 0
	items := strings.FieldsFunc(list, func(r rune) bool {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		return (r == ',' || r == ' ') && depth <= 0
	})
	for _, item := range items {
		if glob := strings.Trim(item, `"'`); glob != "" && glob != "-" {
			globs = append(globs, glob)
		}
	}
	return globs
}
