package permission

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// diffs refuses "git diff" and its kin where they could print a tracked file that is denied to reading.
// They run unasked in every mode, and models use them all the time.
func (p Policy) diffs(commands []shellline.Command) Decision {
	var scopes []string
	for _, command := range commands {
		if command.PrintsDiff && p.deniesAnyRead() {
			scopes = append(scopes, p.diffScopes(command)...)
		}
	}
	if scopes == nil {
		return Decision{}
	}
	p = p.withLinksResolved()
	top := git.Top(p.Root)
	for _, name := range workspace.Tracked(top) {
		abs := filepath.Join(top, filepath.FromSlash(name))
		rule, denied := p.denies("read", abs)
		holds := func(scope string) bool {
			_, inside := workspace.Within(scope, abs)
			return inside
		}
		if denied && slices.ContainsFunc(scopes, holds) {
			refusal := deniedBy(rule)
			refusal.Reason += ", because it could print " + name + " (use --stat, or name other paths)"
			return refusal
		}
	}
	return Decision{}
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
