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
	// NotFiles and NotFolders are globs for the names that are passed over.
	NotFiles, NotFolders []string
	// SkipsHidden is about names that start with a dot, and SkipsIgnored about what git ignores.
	SkipsHidden, SkipsIgnored bool
	// Shallow says that it enters no subfolder.
	Shallow bool
}

// Takes reports whether a file or a folder passes, going by its name.
func (f Filter) Takes(name string, isDir bool) bool {
	excludes := func(glob string) bool {
		matches, _ := doublestar.Match(glob, name)
		return matches
	}
	// In doubt, and in another letter case, a name is taken.
	includes := func(glob string) bool {
		matches, err := doublestar.Match(strings.ToLower(glob), strings.ToLower(name))
		return matches || err != nil
	}
	switch {
	case f.SkipsHidden && strings.HasPrefix(name, "."):
		return false
	case isDir:
		return !f.Shallow && !slices.ContainsFunc(f.NotFolders, excludes)
	}
	return !slices.ContainsFunc(f.NotFiles, excludes) && (f.Names == nil || slices.ContainsFunc(f.Names, includes))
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
	if !p.understood {
		return Filter{}
	}
	f := Filter{NotFolders: nameGlobs(p.valuesOf("--exclude-dir"))}
	// The last flag that matches decides, and a file that matches none is taken unless an --include comes first.
	first := slices.IndexFunc(p.flags, func(flag string) bool { return oneOf(flag, "--include --exclude --exclude-from") })
	switch {
	case !p.has("--include"):
		f.NotFiles = nameGlobs(p.valuesOf("--exclude"))
	case p.flags[first] == "--include":
		f.Names = nameGlobs(p.valuesOf("--include"))
	}
	return f
}

func ripgrepFilter(p arguments) Filter {
	var wanted, unwanted []word
	for _, w := range p.valuesOf("-g --glob --iglob") {
		if strings.HasPrefix(w.text, "!") {
			unwanted = append(unwanted, w.after(1))
		} else {
			wanted = append(wanted, w)
		}
	}
	switch {
	case !p.understood:
		return Filter{}
	case len(wanted) > 0:
		return Filter{Names: nameGlobs(wanted)} // A file that is asked for is searched, hidden or ignored.
	}
	hiddenType := slices.ContainsFunc(p.valuesOf("-t --type"), func(w word) bool { return oneOf(w.text, "all sh zsh json yaml toml config") })
	return Filter{
		NotFiles: nameGlobs(unwanted), NotFolders: nameGlobs(unwanted),
		SkipsHidden:  !p.has("-u. --hidden") && !hiddenType,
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
	var names, others []word
	for i := range args {
		isName, negated := oneOf(at(i), "-name -iname") && at(i+1) != "", oneOf(at(i-1), "! -not")
		amongNames := oneOf(at(i-2), "-name -iname") && !oneOf(at(i-3), "! -not") || at(i-1) == "-prune"
		switch {
		case isName && !negated:
			names = append(names, args[i+1])
		case isName && !slices.ContainsFunc(args, func(w word) bool { return oneOf(w.text, "-o -or -prune") }):
			others = append(others, args[i+1])
		case at(i) == "(" && negated, oneOf(at(i), "-o -or") && !(amongNames && oneOf(at(i+1), "-name -iname")):
			return Filter{}
		}
	}
	return Filter{Names: nameGlobs(names), NotFiles: nameGlobs(others)}
}
