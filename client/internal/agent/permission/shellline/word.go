package shellline

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const maxBraces, maxAlternatives = 32, 1000

// word is an argument, as far as it is known before the line runs.
type word struct {
	// text is unquoted; pattern is the same with its quoted wildcards escaped.
	text, pattern string
	// dynamic: some of it is only known at run time. splits: it may then be several words.
	dynamic, splits bool
	// mayBeFlag says that an expansion could yield a word that begins with a dash.
	mayBeFlag bool
	glob      bool
	// home says that the leading tilde of text is the home folder.
	home bool
	// pipe is a process substitution, which names no file.
	pipe bool
	// unsafe says that expanding it could run hidden code, set a variable or reveal a secret.
	unsafe bool
}

func literal(text string) word { return word{text: text, pattern: escapeGlob(text)} }

// unknown stands for arguments that come from elsewhere.
func unknown() word { return word{dynamic: true, splits: true, mayBeFlag: true} }

func (w word) fixed() bool { return !w.dynamic && !w.glob }

func (w word) rooted() bool {
	drive := len(w.text) > 2 && w.text[1] == ':' && (w.text[2] == '/' || w.text[2] == '\\')
	return w.home || drive || strings.HasPrefix(w.text, "/")
}

// after returns w without its first n bytes, such as "--file=". The program may expand a tilde there.
func (w word) after(n int) word {
	w.pattern = strings.TrimPrefix(w.pattern, escapeGlob(w.text[:n]))
	w.text = w.text[n:]
	w.home = w.text == "~" || strings.HasPrefix(w.text, "~/")
	return w
}

func escapeGlob(text string) string {
	if !strings.ContainsAny(text, `\*?[]{}`) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune(`\*?[]{}`, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func join(words []word) string {
	var texts []string
	for _, w := range words {
		if w.text != "" || !w.dynamic {
			texts = append(texts, w.text)
		}
	}
	return strings.Join(texts, " ")
}

func anyUnsafe(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.unsafe })
}

// words expands the braces of each source, and reports the commands substituted into them.
func (a *analysis) words(at folders, sources ...*syntax.Word) []word {
	var all []word
	for _, source := range sources {
		if !a.spend(0) {
			break
		}
		a.substitutions(source, at)
		all = append(all, a.alternatives(source)...)
	}
	return all
}

func (a *analysis) alternatives(source *syntax.Word) []word {
	braces := 0
	for _, part := range source.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	tooMany := unknown()
	tooMany.text, tooMany.unsafe = a.spelling(source), true
	if braces > maxBraces {
		return []word{tooMany}
	}
	split := *source
	if !syntax.SplitBraces(&split) {
		return []word{a.unquote(source)}
	}
	var all []word
	for alternative, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(all) == maxAlternatives || a.err != nil {
			return []word{tooMany}
		}
		w := a.unquote(alternative)
		// Braces can put together what bash then expands, as {$,}X does.
		if strings.ContainsAny(w.text, "$`") {
			w.dynamic, w.unsafe = true, true
		}
		if w.text != "" || strings.ContainsAny(tooMany.text, `"'`) {
			all = append(all, w)
		}
	}
	return all
}

// value is a word in which braces and wildcards mean nothing, such as that of an assignment.
func (a *analysis) value(source *syntax.Word, at folders) word {
	if source == nil {
		return word{}
	}
	a.substitutions(source, at)
	w := a.unquote(source)
	w.glob = false
	return w
}

// substitutions reports the commands in every $(...), `...` and <(...) below node.
func (a *analysis) substitutions(node syntax.Node, at folders) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			// Inside backquotes, bash removes one level of backslashes before it parses.
			a.suspect = a.suspect || node.Backquotes && strings.ContainsAny(a.spelling(node), `\#`) || node.TempFile || node.ReplyVar
			a.captured(node.Stmts, at)
		case *syntax.ProcSubst:
			a.captured(node.Stmts, at)
		default:
			return true
		}
		return false
	})
}

func (a *analysis) captured(statements []*syntax.Stmt, at folders) {
	first := len(a.commands)
	a.list(statements, at)
	a.markFeeding(first)
}
