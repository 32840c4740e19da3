package shellline

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call is a simple command whose words have been read.
type call struct {
	assignments, words []word
	// input is the here-document or here-string, if there is one.
	input *word
}

func (a *analysis) simple(expr *syntax.CallExpr, redirections []*syntax.Redirect, at folders) outcome {
	k := call{assignments: a.assignments(expr.Assigns, at), words: a.words(at, expr.Args...)}
	c := Command{ReadOnly: true}
	k.input = a.redirect(&c, redirections, at)
	return a.run(c, k, at)
}

// run completes and reports c, which so far holds only redirections, and then whatever it runs.
func (a *analysis) run(c Command, k call, at folders) outcome {
	a.depth++
	defer func() { a.depth-- }()
	all := slices.Concat(k.assignments, k.words)
	c.Text = join(all)
	c.ReadOnly = c.ReadOnly && !anyUnsafe(all) &&
		!slices.ContainsFunc(k.assignments, func(w word) bool { return !harmlessAssignment(w, len(k.words) == 0) })
	if len(k.words) == 0 || !a.spend(32*len(all)*len(at.known)) {
		a.add(c)
		return stay(at)
	}

	// A program given by its path may be anything, but its name still says what to fear.
	program, args := k.words[0], k.words[1:]
	name := baseName(program)
	if name == "sed" {
		a.spend(50_000) // Its script is checked with a large regular expression.
	}
	u := usageOf(name, args, k.input)
	c.ReadOnly = c.ReadOnly && u.readOnly && program.text == name && program.fixed()
	c.Blind = c.ReadOnly && (u.blind || oneOf(name, blindPrograms))
	c.Dynamic = c.Dynamic || u.dynamic || !program.fixed()
	if c.Destructive == "" {
		c.Destructive = destructive(name, args, at)
	}
	c.Stem = stemOf(k.assignments, k.words, u)
	a.recordUsage(&c, u, args, at)
	a.add(c)

	inside := at
	if u.elsewhere {
		inside = at.adrift()
	}
	result := stay(at)
	for _, inner := range u.calls {
		inner.assignments, inner.input = slices.Concat(k.assignments, inner.assignments), k.input
		result = a.run(Command{ReadOnly: true}, inner, inside)
	}
	if u.script != nil {
		result = a.innerScript(*u.script, inside)
	}
	switch {
	case u.enters != nil:
		return outcome{at.enter(*u.enters), at}
	case oneOf(name, "command builtin eval") && program.text == name:
		return result
	}
	return stay(at)
}

// innerScript walks a script that is given as an argument.
func (a *analysis) innerScript(script word, at folders) outcome {
	if script.fixed() {
		return a.script(script.text, at)
	}
	// Its spelling shows some of what will run, if it parses at all.
	earlier := a.err
	if a.script(script.text, at); !errors.Is(a.err, errTooComplex) {
		a.err = earlier
	}
	return stay(at.adrift())
}

func (a *analysis) recordUsage(c *Command, u usage, args []word, at folders) {
	if u.folder != nil {
		a.record(c, *u.folder, at, &c.Reads)
		if !c.ReadOnly {
			a.record(c, *u.folder, at, &c.Writes)
		}
		at = at.enter(*u.folder)
	}
	lists := []*[]string{&c.Reads}
	if !c.ReadOnly {
		lists = append(lists, &c.Writes)
	}
	for _, w := range u.paths {
		a.record(c, w, at, lists...)
	}
	for _, w := range u.searches {
		a.record(c, w, at, append(lists, &c.Searches)...)
	}
	c.Filter, c.Diff, c.Feeds = u.filter, u.diff, len(u.calls) > 0
	if u.lists {
		u.paths = slices.Concat(u.paths, u.searches)
		for _, w := range orHere(u).paths {
			a.record(c, w, at, &c.Lists)
		}
	}
	if u.diff != nil {
		a.record(c, literal("."), at, &c.Diff.In)
		if !c.ReadOnly || at.lost {
			c.Diff.NamesQuery = nil
		}
		if at.lost {
			c.Diff.PathsQuery = nil
		}
	}
	if !u.readOnly && !u.complete {
		for _, w := range likelyPaths(args, u.notPaths) {
			a.record(c, w, at, lists...)
		}
		for _, w := range args {
			if w.fixed() && a.spend(len(w.text)*len(at.known)) {
				c.Mentions = append(c.Mentions, at.resolve(w)...)
			}
		}
	}
}

func (a *analysis) assignments(assigns []*syntax.Assign, at folders) []word {
	var words []word
	for _, assign := range assigns {
		w := word{text: a.spelling(assign), unsafe: true}
		if assign.Name == nil || assign.Naked || assign.Append || assign.Index != nil || assign.Array != nil {
			a.substitutions(assign, at)
		} else {
			w = a.value(assign.Value, at)
			w.text = assign.Name.Value + "=" + w.text
		}
		words = append(words, w)
	}
	return words
}

// harmlessAssignment says that NAME=value changes neither what runs nor what it may do.
func harmlessAssignment(w word, alone bool) bool {
	name, value, _ := strings.Cut(w.text, "=")
	switch {
	case oneOf(name, "PAGER GIT_PAGER"):
		return value == "cat" || value == ""
	case oneOf(name, "LANG LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME TZ TERM NO_COLOR COLUMNS CI GIT_OPTIONAL_LOCKS"):
		return !w.dynamic
	case name == "IFS":
		return !alone
	}
	return alone && ownVariable(name)
}

// ownVariable says that a name is a script's own: the shell and programs listen to upper case.
func ownVariable(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" &&
		!strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_") && !oneOf(name, "path histchars")
}

// redirect records the redirections in c, and returns the text that they give as input, if any.
func (a *analysis) redirect(c *Command, redirections []*syntax.Redirect, at folders) (input *word) {
	for _, r := range redirections {
		// {name}>file sets a variable, and after 1<file, /dev/stdout is that file.
		if r.N != nil && (!isNumber(r.N.Value) || strings.HasPrefix(r.Op.String(), "<") && r.N.Value != "0") {
			c.ReadOnly = false
		}
		var targets []word
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = new(a.hereDocument(r, at))
		case syntax.WordHdoc:
			input = new(a.value(r.Word, at))
		default:
			targets = a.words(at, r.Word)
		}
		c.ReadOnly = c.ReadOnly && !anyUnsafe(targets) && (input == nil || !input.unsafe)
		for _, target := range targets {
			a.redirectTo(c, r.Op, target, at)
		}
	}
	return input
}

func (a *analysis) hereDocument(r *syntax.Redirect, at folders) word {
	switch {
	case r.Hdoc == nil:
		return word{}
	case strings.ContainsAny(a.spelling(r.Word), `'"\`) && r.Hdoc.Lit() != "":
		return literal(r.Hdoc.Lit())
	}
	return a.value(&syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: r.Hdoc.Parts}}}, at)
}

func (a *analysis) redirectTo(c *Command, op syntax.RedirOperator, target word, at folders) {
	// Bash makes a network connection for these names.
	if op == syntax.RdrIn && target.dynamic || strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
		c.ReadOnly = false
	}
	switch {
	case (op == syntax.DplIn || op == syntax.DplOut) && strings.Trim(target.text, "0123456789-") == "" && target.fixed():
		c.ReadOnly = c.ReadOnly && op == syntax.DplOut && oneOf(target.text, "1 2 -")
	case oneOf(target.text, "/dev/null /dev/stdout /dev/stderr"):
	case op == syntax.RdrIn:
		a.record(c, target, at, &c.Reads)
	case op == syntax.RdrInOut:
		a.record(c, target, at, &c.Reads, &c.Writes, &c.Redirects)
	default:
		a.record(c, target, at, &c.Writes, &c.Redirects)
		// With no target to report, this is all that tells of a write.
		c.ReadOnly = c.ReadOnly && !target.dynamic
		if slices.ContainsFunc(at.resolve(target), isDisk) {
			c.Destructive = overwritesDisk
		}
	}
}

// oneOf reports whether s is one of the space-separated choices.
func oneOf(s, choices string) bool {
	for choice := range strings.FieldsSeq(choices) {
		if s == choice {
			return true
		}
	}
	return false
}

func isNumber(s string) bool {
	return s == "$?" || s != "" && strings.Trim(s, "0123456789") == ""
}
