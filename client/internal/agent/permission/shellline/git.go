package shellline

import (
	"slices"
	"strings"
)

func git(args []word) usage {
	p := grammar{
		plain:  "-P --no-pager --no-optional-locks --version",
		valued: "-c --config-env --namespace", files: "-C --git-dir --work-tree", leading: true,
	}.parse(args)
	understood := p.understood && len(p.values) == 0 && len(p.files) <= 1 && !p.has("--git-dir --work-tree")
	if len(p.operands) == 0 {
		return usage{readOnly: understood && p.has("--version")}
	}
	name, rest := p.operands[0].text, p.operands[1:]
	u := gitCommand(name, rest)
	u.readOnly = u.readOnly && understood && p.operands[0].fixed()
	u.notPaths = slices.Concat(u.notPaths, p.values)
	u.diff = diffOf(name, rest)
	printsFiles := u.diff != nil && !u.diff.OnlyNames || slices.ContainsFunc(rest, func(w word) bool { return w.dynamic })
	u.blind = !printsFiles && oneOf(name, "status log diff grep ls-files ls-tree check-ignore shortlog rev-list")
	if name == "ls-files" {
		listing := grammar{plain: "-zc --cached"}.parse(rest)
		u.lists, u.filter = true, Filter{SkipsIgnored: listing.understood}
		if !slices.ContainsFunc(listing.operands, func(w word) bool { return !strings.HasPrefix(w.text, "*.") }) {
			u.filter.Names = nameGlobs(listing.operands)
		}
	}
	if len(p.files) == 1 && p.has("-C") {
		u.folder, u.notPaths = &p.files[0], append(u.notPaths, p.files[0])
	}
	u.dynamic = u.dynamic || len(p.files) > 1
	return u
}

func gitCommand(name string, args []word) usage {
	action := ""
	if len(args) > 0 {
		action = args[0].text
	}
	switch name {
	case "status", "rev-parse", "ls-files", "ls-tree", "cat-file", "describe", "merge-base", "show-ref", "for-each-ref",
		"name-rev", "check-ignore", "count-objects", "version", "show", "shortlog", "rev-list", "diff-tree":
		return gitQuery(args, "", "-X")
	case "log", "diff":
		u := gitQuery(args, "-SGL", "")
		if slices.ContainsFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "--no-i") }) {
			u.searches = u.paths
		}
		return u
	case "blame":
		return gitQuery(args, "-L", "-S --contents --ignore-revs-file")
	case "grep":
		u := searcher(grammar{
			plain:  "-acEFGhHiIlLnoPqvwW --cached --untracked --name-only --line-number --ignore-case --count --heading --break --and --or --not",
			valued: "-ABCem", files: "-f",
		}.parse(args), true)
		// Git is asked which files it would print, unless a flag may take it beyond the repository's.
		if u.readOnly {
			u.paths, u.searches = append(u.paths, slices.DeleteFunc(u.searches, leavesOut)...), nil
		}
		return u
	case "branch", "tag":
		p := grammar{
			plain: "-alrvin0123456789 --list --all --remotes --verbose --show-current --contains --no-contains --merged --no-merged " +
				"--points-at --color --no-color",
			valued: "--sort --format",
		}.parse(args)
		lists := len(p.operands) == 0 || p.has("--list --contains --no-contains --merged --no-merged --points-at") || name == "tag" && p.has("-l")
		return usage{readOnly: p.understood && lists}
	case "remote":
		return usage{readOnly: len(args) == 0 || len(args) == 1 && oneOf(action, "-v --verbose") || len(args) == 2 && action == "get-url" && args[1].fixed()}
	case "config":
		p := grammar{plain: "--get --get-all --local --global"}.parse(args)
		return usage{readOnly: p.understood && len(p.operands) == 1 && p.operands[0].fixed() && strings.Contains(p.operands[0].text, ".")}
	case "stash", "worktree", "reflog":
		if oneOf(action, "list show") {
			return gitQuery(args[1:], "", "")
		}
		return usage{readOnly: name == "reflog" && (len(args) == 0 || len(args) == 1 && isNumber(strings.TrimPrefix(action, "-")))}
	}
	return usage{}
}

// gitQuery is a git command that only looks. Revisions cannot be told from paths, so they are
// reported as paths, which name nothing.
func gitQuery(args []word, valued, refused string) usage {
	g := grammar{
		open: true, plain: "--text --exclude --filter", valued: valued,
		refused: "-O --output --ext-diff --textconv --filters --show-signature --help --stdin --batch --batch-check --batch-command " +
			"--exclude-from --pathspec-from-file --alternate-refs " + refused,
	}
	p := g.parse(args)
	u := usage{readOnly: p.understood, notPaths: p.values}
	// Not every flag with a value is listed, so what looks like a value or an operand may be a flag.
	for _, w := range slices.Concat(p.values, p.operands) {
		if w.dynamic || strings.HasPrefix(w.text, "-") {
			u.readOnly = u.readOnly && g.parse([]word{w}).understood
		}
	}
	for _, w := range p.operands {
		if leavesOut(w) {
			u.notPaths = append(u.notPaths, w)
		} else {
			u.paths = append(u.paths, gitPath(w))
		}
	}
	for _, w := range append(p.values, p.files...) {
		if p.has("-L") && (w.dynamic || strings.Contains(w.text, ":")) {
			u.paths = append(u.paths, gitPath(w))
		}
	}
	return u
}

// leavesOut reports whether a word is a pathspec that excludes files.
func leavesOut(w word) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(w.text, prefix) }
	// With a second colon it could be a file in a commit that is found by its message.
	return w.fixed() && strings.Count(w.text, ":") == 1 && slices.ContainsFunc([]string{":/!", ":!", ":^", ":(exclude)"}, starts)
}

// gitPath reads the path in REVISION:PATH and :(MAGIC)PATH. Git expands wildcards itself.
func gitPath(w word) word {
	if w.dynamic || w.rooted() {
		return w
	}
	name := w.text[strings.LastIndexByte(w.text, ':')+1:]
	if strings.HasPrefix(w.text, ":") {
		name = strings.TrimLeft(name[strings.IndexByte(name, ')')+1:], "/!^")
	}
	return word{text: name, pattern: name, glob: strings.ContainsAny(name, "*?[")}
}
