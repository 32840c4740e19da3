package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// maxExclusions bounds how many a refusal spells out.
const maxExclusions = 20

// diffs refuses "git diff" and its kin where they could print a tracked file that is denied to reading.
// They run unasked in every mode and models use them all the time, so the refusal says what would pass.
func (p Policy) diffs(commands []shellline.Command) Decision {
	if !p.deniesAnyRead() {
		return Decision{}
	}
	// Another command of the line could change a file first.
	onlyLooks := !slices.ContainsFunc(commands, func(c shellline.Command) bool { return !c.ReadOnly || len(c.Writes) > 0 })
	for _, command := range commands {
		if command.Diff == nil {
			continue
		}
		names := p.deniedIn(command)
		if names != nil && onlyLooks && command.Diff.OfUncommitted && p.Uncommitted != nil {
			if changed, err := p.Uncommitted(); err == nil {
				names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(changed, name) })
			}
		}
		if len(names) > 0 {
			return p.refuseDiff(names)
		}
	}
	return Decision{}
}

// deniedIn lists the tracked files that are denied to reading and that a diff covers, from the repository's top.
func (p Policy) deniedIn(command shellline.Command) (names []string) {
	scopes := p.diffScopes(command)
	if scopes == nil {
		return nil
	}
	p = p.withLinksResolved()
	top := git.Top(p.Root)
	for _, name := range workspace.Tracked(top) {
		abs := filepath.Join(top, filepath.FromSlash(name))
		holds := func(scope string) bool {
			_, inside := workspace.Within(scope, abs)
			return inside
		}
		if p.Denies(abs) && slices.ContainsFunc(scopes, holds) && !slices.Contains(command.Diff.Excluded, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p Policy) refuseDiff(names []string) Decision {
	rule, _ := p.denies("read", filepath.Join(git.Top(p.Root), filepath.FromSlash(names[0])))
	advice := "use --stat, or name other paths"
	if len(names) <= maxExclusions {
		advice = "git diff, show and log may run with it left out: end them in --"
		for _, name := range names {
			advice += " '" + strings.ReplaceAll(shellline.ExclusionPrefix+name, "'", `'\''`) + "'"
		}
	}
	refusal := deniedBy(rule)
	refusal.Reason += ", because it could print " + names[0] + " (" + advice + ")"
	return refusal
}

// diffScopes returns the files and folders that a diff is held to. An operand that names none is a revision.
func (p Policy) diffScopes(command shellline.Command) []string {
	top := git.Top(p.Root)
	if top == "" {
		return nil
	}
	var scopes []string
	for _, written := range command.Pathspecs {
		for _, abs := range p.expand(command, written) {
			if _, err := os.Lstat(abs); err == nil {
				scopes = append(scopes, abs)
			}
		}
	}
	if scopes == nil {
		return []string{top}
	}
	return scopes
}

func (p Policy) deniesAnyRead() bool {
	return slices.ContainsFunc(p.Deny, func(r Rule) bool { return r.tool == "read" })
}
