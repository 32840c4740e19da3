package shellline

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Filter says which of the files below a folder a program passes over. The zero Filter passes over none.
type Filter struct {
	// Names, if there are any, are globs of which a file's name must match one.
	Names []string
	// SkipsHidden is about names that start with a dot, and SkipsIgnored about what git ignores.
	SkipsHidden, SkipsIgnored bool
}

// Takes reports whether Names lets a file through. Letter case does not count.
func (f Filter) Takes(name string) bool {
	return f.Names == nil || slices.ContainsFunc(f.Names, func(glob string) bool {
		matches, err := doublestar.Match(strings.ToLower(glob), strings.ToLower(name))
		return matches || err != nil
	})
}

// nameGlobs returns none if any of the words could stand for more than a file's name.
func nameGlobs(words []word) (globs []string) {
	for _, w := range words {
		glob := strings.TrimPrefix(w.text, "**/")
		if w.dynamic || strings.Contains(glob, "/") {
			return nil
		}
		globs = append(globs, glob)
	}
	return globs
}

func grepFilter(p arguments) Filter {
	// After an --exclude that comes first, grep takes every file that matches neither.
	if !p.understood || p.has("--exclude --exclude-from") {
		return Filter{}
	}
	return Filter{Names: nameGlobs(p.valuesOf("--include"))}
}

func ripgrepFilter(p arguments) Filter {
	wanted := slices.DeleteFunc(p.valuesOf("-g --glob --iglob"), func(w word) bool { return strings.HasPrefix(w.text, "!") })
	switch {
	case !p.understood:
		return Filter{}
	case len(wanted) > 0:
		return Filter{Names: nameGlobs(wanted)} // A file that is asked for is searched, hidden or ignored.
	}
	return Filter{
		SkipsHidden:  !p.has("-u.t --hidden --type"),
		SkipsIgnored: !p.has("-u --no-ignore --no-ignore-vcs --ignore-file"),
	}
}

// findFilter knows tests of names, and alternatives among them or after -prune.
func findFilter(args []word) Filter {
	at := func(i int) string {
		if i < 0 || i >= len(args) {
			return ""
		}
		return args[i].text
	}
	var names []word
	for i := range args {
		isName, negated := oneOf(at(i), "-name -iname") && at(i+1) != "", oneOf(at(i-1), "! -not")
		amongNames := oneOf(at(i-2), "-name -iname") && !oneOf(at(i-3), "! -not") || at(i-1) == "-prune"
		switch {
		case isName && !negated:
			names = append(names, args[i+1])
		case at(i) == "(" && negated, oneOf(at(i), "-o -or") && !(amongNames && oneOf(at(i+1), "-name -iname")):
			return Filter{}
		}
	}
	return Filter{Names: nameGlobs(names)}
}
