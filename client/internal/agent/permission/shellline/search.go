package shellline

import (
	"slices"
	"strings"
)

// onlyCounts has the flags with which a search prints no line.
const onlyCounts = "-clq --count --files-with-matches --files-without-match --quiet"

func grep(args []word) usage {
	p := grammar{
		plain: "-abcEFGhHiIlLnoPqrRsTUvwxzZ0123456789 --recursive --dereference-recursive --color --colour --count --extended-regexp " +
			"--fixed-strings --perl-regexp --ignore-case --invert-match --line-number --files-with-matches --files-without-match " +
			"--only-matching --quiet --word-regexp --line-regexp --no-filename --with-filename --no-messages --text --null --line-buffered --version",
		valued: "-ABCem --regexp --include --exclude --exclude-dir --max-count --context --after-context --before-context --binary-files",
		files:  "-f --file --exclude-from",
		inert:  true,
	}.parse(args)
	u := searcher(p, p.has("-rR --recursive --dereference-recursive") || !p.understood)
	u.filter, u.blind = grepFilter(p), p.has(onlyCounts+" -L")
	u.lists = u.blind
	// It follows links, to wherever they lead.
	u.dynamic = p.has("-R --dereference-recursive")
	return u
}

func ripgrep(args []word) usage {
	p := grammar{
		plain: "-abcFHiIlLnNopPqsSuUvwx0. --files --hidden --no-ignore --no-ignore-vcs --count --count-matches --fixed-strings --ignore-case " +
			"--smart-case --case-sensitive --invert-match --line-number --no-line-number --files-with-matches --files-without-match " +
			"--only-matching --quiet --word-regexp --multiline --multiline-dotall --pcre2 --heading --no-heading --no-filename --with-filename " +
			"--column --vimgrep --json --stats --trim --null --text --no-messages --follow --type-list --version",
		valued: "-ABCdegjmMrtT --regexp --glob --iglob --type --type-not --max-count --max-depth --max-columns --max-filesize --context " +
			"--after-context --before-context --replace --sort --sortr --color",
		files: "-f --file --ignore-file",
	}.parse(args)
	if p.has("--files") {
		return orHere(usage{readOnly: p.understood, paths: append(p.operands, p.files...), lists: true, blind: true, filter: ripgrepFilter(p)})
	}
	u := searcher(p, true)
	u.dynamic, u.filter = p.has("-L --follow"), ripgrepFilter(p)
	u.blind, u.lists = p.has(onlyCounts), p.has(onlyCounts)
	return u
}

// searcher is a program whose first operand is its pattern, unless a flag gave one.
func searcher(p arguments, recursive bool) usage {
	u := usage{readOnly: p.understood, paths: p.files, notPaths: p.values}
	if len(p.operands) > 0 && !p.has("-ef --regexp --file") {
		pattern := p.operands[0]
		u.notPaths, p.operands = append(u.notPaths, pattern), p.operands[1:]
		// A pattern that becomes several words, or a flag, turns the next word into something else.
		if pattern.glob || pattern.mayBeFlag {
			u.paths = append(u.paths, pattern)
		}
	}
	switch {
	case !recursive:
		u.paths = append(u.paths, files(p.operands)...)
	case len(p.operands) == 0:
		u.searches = []word{literal(".")}
	default:
		u.searches = files(p.operands)
	}
	return u
}

func find(args []word) usage {
	const (
		plain = "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -empty -true -false -depth -xdev -mount " +
			"-readable -writable -executable -daystart -nouser -nogroup"
		valued = "-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -maxdepth -mindepth -size " +
			"-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -user -group -perm -links -inum -printf"
	)
	u := usage{readOnly: !slices.ContainsFunc(args, func(w word) bool { return w.mayBeFlag }), complete: true}
	for len(args) > 0 && oneOf(args[0].text, "-H -L -P") {
		args = args[1:]
	}
	for ; len(args) > 0 && !strings.HasPrefix(args[0].text, "-") && !oneOf(args[0].text, "( !"); args = args[1:] {
		u.paths = append(u.paths, args[0])
	}
	u = orHere(u)
	u.lists, u.filter = true, findFilter(args)
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; {
		case oneOf(text, plain):
		case oneOf(text, valued):
			i++
		case oneOf(text, "-exec -execdir -ok -okdir"):
			inner := args[i+1:]
			if end := slices.IndexFunc(inner, func(w word) bool { return oneOf(w.text, "; +") }); end >= 0 {
				inner = inner[:end]
			}
			u.readOnly, u.elsewhere = false, u.elsewhere || strings.HasSuffix(text, "dir")
			u.calls = append(u.calls, call{words: filledIn(inner, "{}", false)})
			i += len(inner) + 1
		default:
			u.readOnly = false
			if !strings.HasPrefix(text, "-") {
				u.paths = append(u.paths, args[i])
			}
		}
	}
	return u
}
