package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// maxExclusions bounds how many the advice spells out.
const maxExclusions = 20

// diffs judges "git diff" and its kin by the denied and guarded files that they would print.
// They run unasked in every mode and models use them all the time, so the reason says what would pass.
func (p Policy) diffs(commands []shellline.Command) Decision {
	var decision Decision
	if p.Mode == Bypass && !p.deniesAnyRead() {
		return decision
	}
	for i, command := range commands {
		if command.Diff == nil {
			continue
		}
		for _, written := range command.Diff.In {
			for _, dir := range p.expand(command, written) {
				if git.Top(dir) != "" {
					decision = decision.and(p.withLinksResolved().diff(dir, command.Diff.NamesQuery, commands[:i]))
				}
			}
		}
	}
	return decision
}

// diff judges one diff, which runs in dir after the commands before.
func (p Policy) diff(dir string, query []string, before []shellline.Command) Decision {
	top := git.Top(dir)
	abs := func(name string) string { return filepath.Join(top, filepath.FromSlash(name)) }
	changers := slices.DeleteFunc(slices.Clone(before), func(c shellline.Command) bool { return c.ReadOnly && len(c.Writes) == 0 })

	names, known := p.gitNames(dir, query)
	if known && len(changers) > 0 {
		// What is only in the work tree now may be staged or committed by then.
		pending, _ := p.gitNames(top, []string{"ls-files", "-z", "--modified", "--others", "--exclude-standard"})
		staged, _ := p.gitNames(top, []string{"diff", "--cached", "--name-only", "-z"})
		names = slices.Concat(names, pending, staged)
	}
	certain := known && len(changers) == 0
	onlyStages := !slices.ContainsFunc(changers, func(c shellline.Command) bool { return !strings.HasPrefix(c.Text, "git add ") })
	switch {
	case !known:
		names = workspace.Tracked(top)
	case !onlyStages:
		names = append(names, slices.DeleteFunc(workspace.Tracked(top), func(name string) bool { return !p.Denies(abs(name)) })...)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p.passesUnnamed(abs(name)) })

	var decision Decision
	for _, name := range names {
		if found := p.read(abs(name)); found.Verdict > decision.Verdict {
			decision = found
			decision.Reason += " (" + diffAdvice(name, names, certain) + ")"
		}
	}
	return decision
}

// gitNames lists the files that a query names, from the repository's top.
func (p Policy) gitNames(dir string, query []string) (names []string, known bool) {
	if query == nil || p.AskGit == nil {
		return nil, false
	}
	output, err := p.AskGit(dir, query)
	pieces := strings.Split(string(output), "\x00")
	for _, piece := range pieces[:len(pieces)-1] {
		// A commit's message comes before its first file.
		names = append(names, piece[strings.LastIndexByte(piece, '\n')+1:])
	}
	return names, err == nil
}

func diffAdvice(name string, all []string, certain bool) string {
	if !certain || len(all) > maxExclusions {
		return "git could print " + name + "; run a plain git diff, show or log by itself, with --stat or with other paths"
	}
	advice := "git would print " + name + "; to leave it out, end the command in --"
	for _, name := range all {
		advice += " ':/!" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return advice
}

func (p Policy) deniesAnyRead() bool {
	return slices.ContainsFunc(p.Deny, func(r Rule) bool { return r.tool == "read" })
}
