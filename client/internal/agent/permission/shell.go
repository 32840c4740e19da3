package permission

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// shell judges each simple command of a line, and each path that it names.
func (p Policy) shell(line string) Decision {
	commands, err := shellline.Parse(line)
	if refusal := p.unparsed(err); refusal.Verdict == Denied {
		return refusal
	}
	decision := p.refuse(line, commands, "shell").and(p.mentions(line, commands))
	decision.Changes = err != nil
	for _, command := range commands {
		decision = decision.and(p.program(command, line))
	}
	// What a command does to its paths is unknown, so only the line itself is offered as the
	// rule for them. A rule for the path would open it to every other command too. An ordinary
	// redirection is just an edit.
	whole := exactText("shell", line)
	var ofPaths []Decision
	if decision.Verdict != Denied {
		ofPaths = append(ofPaths, p.diffs(commands), p.handedOn(commands))
	}
	for _, command := range commands {
		ofPaths = append(ofPaths, p.paths(command))
	}
	for _, paths := range ofPaths {
		if paths.Verdict == MustAsk && !p.areAllEdits(paths.Rules) {
			paths.Rules = []Rule{whole}
		}
		decision = decision.and(paths)
	}
	switch {
	case decision.Verdict != MustAsk:
	case slices.Contains(p.Allow, whole):
		decision = Decision{Changes: decision.Changes, Opens: decision.Opens}
	case slices.Contains(decision.Rules, whole):
		decision.Rules = []Rule{whole}
	}
	return decision
}

// unparsed refuses a line with a syntax error, because a shell runs what comes before the error.
func (p Policy) unparsed(err error) Decision {
	if err != nil && (p.Mode != Bypass || len(p.Deny) > 0) {
		return Decision{Verdict: Denied, Reason: "cannot be parsed as a bash command line: " + err.Error()}
	}
	return Decision{}
}

func (p Policy) program(command shellline.Command, line string) Decision {
	if command.ReadOnly && !command.Dynamic {
		return Decision{}
	}
	byRule := slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.matchesText("shell", command.Text) })
	return p.change(byRule || p.runsUnasked(), "runs "+command.Text, ruleFor(command, line))
}

func (p Policy) paths(command shellline.Command) Decision {
	var decision Decision
	for _, written := range command.Reads {
		for _, abs := range p.expand(command, written) {
			searches := slices.Contains(command.Searches, written)
			if p.fenced(written, abs) {
				if searches {
					decision = decision.and(p.searchFenced(command, abs))
				}
				continue
			}
			decision = decision.and(p.readBy(command, abs))
			// A yes to the question must not open a denied file below.
			if searches && (decision.Verdict == Allowed || decision.Verdict == MustAsk && p.deniesAnyRead()) {
				decision = decision.and(p.searchBy(command, abs))
			}
		}
	}
	for _, written := range command.Writes {
		for _, abs := range p.expand(command, written) {
			switch redirected := slices.Contains(command.Redirects, written); {
			case p.fenced(written, abs):
				if redirected {
					decision = decision.and(p.change(p.Mode.Exceeds(Ask), "writes "+abs+" in the sandbox", Rule{}))
				}
			case redirected:
				decision = decision.and(p.edit("", abs)).and(p.hiddenFromRedirection(abs))
			default:
				decision = decision.and(p.argument(command, abs))
			}
		}
	}
	return decision
}

// hiddenFromRedirection asks about a guarded file that the sandbox would have to show for it to be written.
func (p Policy) hiddenFromRedirection(abs string) Decision {
	if _, missing := os.Lstat(abs); missing != nil || !p.Mode.KeepsFiles() || p.passesUnnamed(abs) {
		return Decision{}
	}
	return p.read(abs)
}

// readBy is read for a path that a command names. A program that prints nothing of a file needs no
// leave for a guarded one, and no program for source code: a key or a token in that is masked.
func (p Policy) readBy(command shellline.Command, abs string) Decision {
	mayMake := !command.ReadOnly && command.Diff == nil
	return p.readUnless(abs, func(abs string) bool {
		if p.isOwn(abs) || !command.Blind && p.isGuardedAsOther(abs) {
			return true
		}
		return !command.Blind && !secret.IsSourceCode(abs) && secret.FileHolds(abs) && !(mayMake && p.isYetToBeMade(abs))
	})
}

// isYetToBeMade reports whether a file is not there, in a mode in which the sandbox hides it as soon as it is.
func (p Policy) isYetToBeMade(abs string) bool {
	_, err := os.Lstat(abs)
	return os.IsNotExist(err) && p.Mode.KeepsFiles() && p.folderOf(abs) != "" && p.runsUnasked()
}

// fenced reports whether the sandbox decides about a path outside the workspace, so that
// nobody need be asked. Deny rules hold all the same.
func (p Policy) fenced(written, abs string) bool {
	// A process's links lead somewhere else for the command than for the agent, perhaps into the workspace.
	if linked, _ := doublestar.Match("/{proc/*,proc/*/task/*,dev}/{cwd,root,fd}/**", path.Clean(written)); linked {
		return false
	}
	inside := p.folderOf(abs) != ""
	_, unreadable := p.denies("read", abs)
	_, unwritable := p.denies("edit", abs)
	// Guarded names stay guarded, since a sandbox shows much that lies outside the workspace.
	return !inside && !unreadable && !unwritable && p.Mode != Bypass && !p.isSecret(abs) && !p.runsLater(abs) && p.Confined != nil && p.Confined()
}

// searchFenced looks for secrets among what the sandbox shows of a folder outside the workspace.
// A container has none of this machine's files but the workspace.
func (p Policy) searchFenced(command shellline.Command, dir string) Decision {
	if !p.inContainer() {
		return p.searchBy(command, dir)
	}
	if _, above := workspace.Within(dir, p.RootInside); above {
		return p.searchBy(command, p.Root)
	}
	return Decision{}
}

func (p Policy) inContainer() bool { return p.RootInside != "" && p.RootInside != p.Root }

// fromContainer rewrites a path by which a container reaches the workspace as a relative one,
// and a relative one that leaves the workspace as the container's absolute one.
func (p Policy) fromContainer(written string) string {
	if !p.inContainer() {
		return written
	}
	// Cleaning would shorten "link/..", so the plain case goes without.
	if rest, mounted := strings.CutPrefix(written+"/", p.RootInside+"/"); mounted {
		written = strings.TrimSuffix("./"+rest, "/")
	}
	full := path.Clean(written)
	if strings.HasPrefix(full+"/", "../") {
		full = path.Join(p.RootInside, full)
	} else if !path.IsAbs(full) {
		return written
	}
	if rest, mounted := strings.CutPrefix(full+"/", p.RootInside+"/"); mounted {
		return strings.TrimSuffix("./"+rest, "/")
	}
	return full
}

// argument judges a path given to a program that may read or change it. Within the
// workspace, allowing the program allows that.
func (p Policy) argument(command shellline.Command, abs string) Decision {
	decision := p.readBy(command, abs)
	inside := p.folderOf(abs) != ""
	_, denied := p.denies("edit", abs)
	program, _, _ := strings.Cut(bareProgram(command.Text), " ")
	runsScript := p.isOpen(abs) && (isInterpreter(program) || program == filepath.Base(abs))
	if denied || !runsScript && (!inside || p.runsLater(abs) || p.isPrivate(abs)) {
		decision = decision.and(p.edit("", abs))
	}
	return decision
}

func isInterpreter(program string) bool {
	return slices.Contains([]string{"python", "node", "bash", "sh", "ruby", "uv", "deno", "bun", "npx"}, strings.TrimRight(program, "0123456789."))
}

// expand returns where a path in a command leads, and for a pattern, where its matches do.
func (p Policy) expand(command shellline.Command, written string) []string {
	if slices.Contains([]string{"/dev/null", "/dev/zero", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/random", "/dev/urandom"}, written) {
		return nil
	}
	isGlob := slices.Contains(command.Globs, written)
	written = p.fromContainer(written)
	if !isGlob {
		abs := workspace.Resolve(p.Root, written)
		// A link that was made in a container may name the workspace as that does.
		if _, inside := workspace.Within(p.Root, abs); !inside && p.inContainer() {
			abs = workspace.Resolve(p.Root, p.fromContainer(abs))
		}
		return []string{abs}
	}
	base, pattern := doublestar.SplitPattern(written)
	base = workspace.Resolve(p.Root, base+"/")
	found := []string{base}
	// Joining would shorten "*/..", which the system does not.
	matches, _ := filepath.Glob(base + "/" + strings.ReplaceAll(pattern, "[!", "[^"))
	for _, match := range matches {
		// Bash's wildcards pass over hidden files.
		if !strings.HasPrefix(filepath.Base(match), ".") || strings.HasPrefix(path.Base(pattern), ".") {
			found = append(found, workspace.Resolve(p.Root, match))
		}
	}
	return append(found, workspace.Resolve(base, pattern))
}
