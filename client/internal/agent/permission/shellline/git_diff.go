package shellline

import (
	"slices"
	"strings"
)

// Diff is git's printing of the content of files that the command need not name.
type Diff struct {
	// NamesQuery has git's arguments for listing those files instead, each followed by a NUL.
	// It is nil where that cannot be asked.
	NamesQuery []string
	// In has the folders in which git could run.
	In []string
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
	case "format-patch":
		return has("--stdout")
	}
	return false
}

// namesQuery is for a read-only command that prints a diff.
func namesQuery(name string, args []word) []string {
	query := []string{name}
	switch {
	case name == "status":
		query, args = []string{"diff", "HEAD"}, nil
	case name == "stash" && len(args) > 0 && args[0].text == "show":
		query, args = []string{"stash", "show"}, args[1:]
	case !oneOf(name, "diff show log diff-tree"):
		return nil
	}
	// Git takes the last word on each of these, and no flag after a path.
	flags := []string{"--name-only", "-z", "--no-renames", "--no-relative", "--no-color"}
	for _, w := range args {
		if w.dynamic || w.home || oneOf(strings.Split(w.text, "=")[0], "--relative --graph --line-prefix") {
			return nil
		}
		flags = append(flags, w.text)
	}
	return append(query, flags...)
}
