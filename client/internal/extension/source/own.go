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
	// outer marks a file above the skill, whose "!" lines put back only what they name.
	outer bool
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
		return append(slices.Clip(rules), ownFile{dir: dir, patterns: patterns})
	}
	return rules
}

// aroundSkill marks the files as outer.
func (rules ownRules) aroundSkill() ownRules {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].outer = true
	}
	return rules
}

// ownRulesIn returns those that hold in a folder of the tree.
func (t *Tree) ownRulesIn(dir string) ownRules {
	if len(dir) <= len(t.root) {
		return t.own.with(dir)
	}
	return t.ownRulesIn(filepath.Dir(dir)).with(dir)
}

// judge lets the nearest file that has a matching line decide.
func (rules ownRules) judge(location string, isDir bool) workspace.Verdict {
	for _, file := range slices.Backward(rules) {
		switch verdict := file.patterns.Judge(file.pathOf(location), isDir); {
		case verdict == workspace.Included && file.outer:
			return workspace.Unmatched
		case verdict != workspace.Unmatched:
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
