package shellline

import (
	"slices"
	"strings"
)

// Diff is git's printing of files that are not among the command's paths, as diff, show and grep do.
type Diff struct {
	// In has the folders in which git could run.
	In []string
	// NamesQuery has git's arguments for listing those files instead, each followed by a NUL.
	// It is nil where that cannot be asked.
	NamesQuery []string
	// PathsQuery likewise lists the tracked files that the command is held to, if it is held to any.
	PathsQuery []string
	// Blobs has the PATH of each REVISION:PATH, which starts at the repository's top.
	Blobs []string
	// OnlyBlobs says that it prints no other file. OnlyNames says that it prints nothing but their names.
	OnlyBlobs, OnlyNames bool
}

// diffOf is nil for a git command that prints neither files nor their names in a diff.
func diffOf(name string, args []word) *Diff {
	d := &Diff{NamesQuery: namesQuery(name, args), PathsQuery: pathsQuery(name, args)}
	operands := slices.DeleteFunc(slices.Clone(args), func(w word) bool { return strings.HasPrefix(w.text, "-") })
	for _, w := range operands {
		if colon := strings.LastIndexByte(w.text, ':'); colon >= 0 && w.fixed() && !leavesOut(w) && name != "grep" {
			d.Blobs = append(d.Blobs, w.text[colon+1:])
		}
	}
	switch {
	case name == "cat-file", name == "show" && len(operands) > 0 && len(d.Blobs) == len(operands) && !hasFlag(args, "--") && !mayBeSearch(operands):
		d.OnlyBlobs = true
	case name == "log" && hasFlag(args, "-L"):
		d.OnlyBlobs = true // It prints lines of the file that it names.
	case printsLines(name, args):
	case name == "grep", hasFlag(args, "--name-only"):
		d.OnlyNames = true
	default:
		return nil
	}
	return d
}

// mayBeSearch reports whether a word with a colon could be a commit or a pathspec, as ":/fix" is.
func mayBeSearch(operands []word) bool {
	return slices.ContainsFunc(operands, func(w word) bool { return strings.HasPrefix(w.text, ":") || strings.Contains(w.text, "{") })
}

// hasFlag also finds a short flag in a bundle, up to one that takes the rest for its value.
func hasFlag(args []word, list string) bool {
	return slices.ContainsFunc(args, func(w word) bool {
		flag, _, _ := strings.Cut(w.text, "=")
		if strings.HasPrefix(flag, "--") || !strings.HasPrefix(flag, "-") {
			return oneOf(flag, list)
		}
		bundle := flag[1:strings.IndexAny(flag+"S", "SGIeO")]
		return slices.ContainsFunc([]rune(bundle), func(letter rune) bool { return oneOf("-"+string(letter), list) })
	})
}

// printsLines reports whether a git command prints the lines that changed, or that match.
func printsLines(name string, args []word) bool {
	patch := hasFlag(args, "-p -u -U -c --patch --unified --patch-with-stat --patch-with-raw --word-diff --color-words --cc --check")
	switch name {
	case "diff", "show":
		summary := "-s --no-patch --stat --numstat --shortstat --compact-summary --name-only --name-status --summary --quiet --raw"
		return patch || !hasFlag(args, summary)
	case "log", "reflog", "whatchanged", "diff-tree", "diff-index", "diff-files":
		return patch
	case "stash":
		return patch && len(args) > 0 && oneOf(args[0].text, "show list")
	case "status":
		return hasFlag(args, "-v --verbose")
	case "format-patch":
		return hasFlag(args, "--stdout")
	case "grep":
		return !hasFlag(args, "-l -L -c -q --name-only --count")
	}
	return false
}

// namesQuery is for a read-only command.
func namesQuery(name string, args []word) []string {
	query := []string{name, "--name-only", "-z", "--no-renames", "--no-relative", "--no-color"}
	// These would change the list or the status, and narrow nothing down.
	dropped := "--relative --graph --line-prefix --exit-code --check"
	switch {
	case name == "grep":
		query, dropped = []string{name, "-l", "-z", "--full-name", "--no-color"}, ""
	case name == "status":
		query[0], args = "diff", []word{literal("HEAD")}
	case name == "stash" && len(args) > 0 && args[0].text == "show":
		query, args = slices.Insert(query, 1, "show"), args[1:]
	case !oneOf(name, "diff show log diff-tree"):
		return nil
	}
	for _, w := range args {
		if w.dynamic || w.home {
			return nil
		}
		if flag, _, _ := strings.Cut(w.text, "="); !oneOf(flag, dropped) {
			query = append(query, w.text)
		}
	}
	return query
}

// pathsQuery takes every operand for a pathspec. One that is a revision matches no file.
func pathsQuery(name string, args []word) []string {
	dashes := slices.IndexFunc(args, func(w word) bool { return w.text == "--" })
	if oneOf(name, "status stash") || name == "grep" && dashes < 0 || hasFlag(args, "--full-diff --follow") {
		return nil
	}
	var paths []string
	for _, w := range args[dashes+1:] {
		if w.dynamic || w.home {
			return nil
		}
		if !strings.HasPrefix(w.text, "-") {
			paths = append(paths, w.text)
		}
	}
	if paths == nil {
		return nil
	}
	return append([]string{"ls-files", "-z", "--full-name", "--"}, paths...)
}
