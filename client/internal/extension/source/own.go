package source

import (
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// IgnoreFile leaves more of a folder out. Its "!" lines put back what would be left out otherwise.
const IgnoreFile = ".skillignore"

// ownRules is the IgnoreFiles that hold in a folder, the outermost first.
type ownRules []ownFile

type ownFile struct {
	dir      string
	patterns workspace.Patterns
}

// ownRulesAbove returns those of the folders above dir, up to the top of its repository.
func ownRulesAbove(dir string) ownRules {
	if top := git.Top(dir); top == "" || top == dir {
		return nil
	}
	parent := filepath.Dir(dir)
	return ownRulesAbove(parent).with(parent)
}

// with adds the IgnoreFile of dir, if it has one.
func (rules ownRules) with(dir string) ownRules {
	if patterns := workspace.ReadPatterns(filepath.Join(dir, IgnoreFile)); patterns != nil {
		return append(slices.Clip(rules), ownFile{dir, patterns})
	}
	return rules
}

// judge lets the nearest file that has a matching line decide.
func (rules ownRules) judge(location string, isDir bool) workspace.Verdict {
	for _, file := range slices.Backward(rules) {
		if verdict := file.patterns.Judge(file.pathOf(location), isDir); verdict != workspace.Unmatched {
			return verdict
		}
	}
	return workspace.Unmatched
}

// includeBelow reports whether a "!" line leads into a folder.
func (rules ownRules) includeBelow(location string) bool {
	return slices.ContainsFunc(rules, func(file ownFile) bool { return file.patterns.IncludeBelow(file.pathOf(location)) })
}

func (file ownFile) pathOf(location string) string {
	rel, _ := workspace.Within(file.dir, location)
	return filepath.ToSlash(rel)
}
