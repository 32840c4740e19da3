package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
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
	printsUnknown := printsUnknownFiles(commands)
	for i, command := range commands {
		handsOn := command.Feeds && printsUnknown
		if command.Diff == nil || command.Diff.OnlyNames && !handsOn {
			continue
		}
		for _, written := range command.Diff.In {
			for _, dir := range p.expand(command, written) {
				if top := git.Top(dir); top != "" {
					decision = decision.and(repository{p.ForManyFiles(), dir, top}.judge(command, commands[:i]))
				}
			}
		}
	}
	return decision
}

// repository is one in whose folder dir a command runs. Its files' names start at top, and have slashes.
type repository struct {
	Policy
	dir, top string
}

func (r repository) abs(name string) string { return filepath.Join(r.top, filepath.FromSlash(name)) }

// judge is for a command that runs after those before.
func (r repository) judge(command shellline.Command, before []shellline.Command) Decision {
	var decision Decision
	for _, name := range command.Diff.Blobs {
		if !r.Showable(r.abs(name)) && !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
			decision = decision.and(r.readBy(command, r.abs(name)))
		}
	}
	if command.Diff.OnlyBlobs {
		return decision
	}
	names, certain := r.printedBy(command.Diff, before)
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), r.passes)
	for _, name := range names {
		if found := r.read(r.abs(name)); found.Verdict > decision.Verdict {
			decision = found
			decision.Reason += " (" + diffAdvice(name, names, certain) + ")"
		}
	}
	return decision
}

// printedBy lists the files that a diff would print, or where that is not certain, those that it could.
func (r repository) printedBy(diff *shellline.Diff, before []shellline.Command) (names []string, certain bool) {
	names, known := r.list(diff.NamesQuery)
	changers := slices.DeleteFunc(slices.Clone(before), func(c shellline.Command) bool { return c.ReadOnly && len(c.Writes) == 0 })
	if known && len(changers) == 0 {
		return names, true
	}
	covered, _ := r.list(diff.PathsQuery)
	narrowed := len(covered) > 0
	if !narrowed {
		covered = workspace.Tracked(r.top)
	}
	isGit := func(c shellline.Command) bool { return strings.HasPrefix(c.Text, "git ") }
	changers = slices.DeleteFunc(changers, func(c shellline.Command) bool { return strings.HasPrefix(c.Text, "git add ") })
	if !known || slices.ContainsFunc(changers, isGit) {
		return append(names, covered...), false
	}
	// What is only in the work tree now may be staged by then.
	pending, _ := r.list([]string{"ls-files", "-z", "--full-name", "--modified", "--others", "--exclude-standard", ":/"})
	for _, name := range pending {
		if !narrowed || slices.Contains(covered, name) {
			names = append(names, name)
		}
	}
	// A build or a test seldom changes a guarded file, but a deny rule must hold even then.
	if len(changers) > 0 {
		names = append(names, slices.DeleteFunc(covered, func(name string) bool { return !r.Denies(r.abs(name)) })...)
	}
	return names, false
}

// list returns the files that a query names.
func (r repository) list(query []string) (names []string, known bool) {
	if query == nil || r.AskGit == nil {
		return nil, false
	}
	output, err := r.AskGit(r.dir, query)
	pieces := strings.Split(string(output), "\x00")
	for _, piece := range pieces[:len(pieces)-1] {
		// A commit's message comes before its first file, and a revision before each of grep's.
		name := piece[strings.LastIndexByte(piece, '\n')+1:]
		if _, inRevision, found := strings.Cut(name, ":"); found && query[0] == "grep" {
			names = append(names, inRevision)
		}
		names = append(names, name)
	}
	return names, err == nil
}

// passes is passesUnnamed for every version of a file, since a diff shows the secret that was taken out.
func (r repository) passes(name string) bool {
	abs := r.abs(name)
	if r.Readable(abs) {
		return true
	}
	if !r.passesUnnamed(abs) || r.AskGit == nil {
		return false
	}
	for _, query := range [][]string{{"log", "--all", "-p", "--format="}, {"diff", "--cached"}} {
		changes, err := r.AskGit(r.top, append(query, "--no-ext-diff", "--no-textconv", "--", ":(literal)"+name))
		if err != nil || !secret.AreOnlyOptions(abs, changes) {
			return false
		}
	}
	return true
}

func diffAdvice(name string, all []string, certain bool) string {
	if !certain || len(all) > maxExclusions {
		return "git could print " + name + "; run that git command by itself, with --stat or with other paths"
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
