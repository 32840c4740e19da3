package shellline

import (
	"slices"
	"strings"
)

// ExclusionPrefix starts the pathspec that leaves a file out, by its path from the repository's top.
const ExclusionPrefix = ":/!"

// Diff is git's printing of the content of files that the command need not name.
type Diff struct {
	// OfUncommitted says that it shows only changes since the last commit.
	OfUncommitted bool
	// Excluded has the files that it leaves out with ExclusionPrefix.
	Excluded []string
}

// printsDiff reports whether a git command prints the lines that changed.
func printsDiff(name string, args []word) bool {
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(w word) bool {
			flag, _, _ := strings.Cut(w.text, "=")
			return oneOf(strings.TrimRight(flag, "0123456789"), flags)
		})
	}
	patch := has("-p -u -U --patch --unified --patch-with-stat --patch-with-raw --word-diff --color-words --cc")
	switch name {
	case "diff", "show":
		summary := has("-s --no-patch --stat --numstat --shortstat --name-only --name-status --summary --quiet --raw")
		return patch || !summary
	case "log", "stash", "reflog", "diff-tree":
		return patch
	case "status":
		return has("-v -vv --verbose")
	}
	return false
}

// withoutExclusions takes out the pathspecs that leave a file out. Only after "--" can they be nothing else.
func withoutExclusions(name string, args []word) (rest []word, excluded []string) {
	dashes := slices.IndexFunc(args, func(w word) bool { return w.text == "--" })
	if dashes < 0 || !oneOf(name, "diff show log") {
		return args, nil
	}
	for i, w := range args {
		if path, excludes := strings.CutPrefix(w.text, ExclusionPrefix); excludes && i > dashes && w.fixed() {
			excluded = append(excluded, path)
		} else {
			rest = append(rest, w)
		}
	}
	return rest, excluded
}

// namesNoRevision reports whether a diff's arguments, up to its paths, are only flags, "." and HEAD.
func namesNoRevision(args []word) bool {
	for _, w := range args {
		if w.text == "--" {
			break
		}
		if !w.fixed() || !strings.HasPrefix(w.text, "-") && !oneOf(w.text, "HEAD .") {
			return false
		}
	}
	return true
}
