package shellline

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analysis) list(statements []*syntax.Stmt, at folders) outcome {
	a.depth++
	defer func() { a.depth-- }()
	result := stay(at)
	for _, statement := range statements {
		result = a.statement(statement, result.either())
	}
	return result
}

func (a *analysis) statement(s *syntax.Stmt, at folders) outcome {
	if !a.spend(len(at.known) * len(at.known)) {
		return stay(at)
	}
	var result outcome
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		result = a.simple(call, s.Redirs, at)
	} else {
		if len(s.Redirs) > 0 {
			c := Command{Text: a.spelling(s.Redirs[0]), ReadOnly: true}
			a.redirect(&c, s.Redirs, at)
			a.add(c)
		}
		result = a.compound(s.Cmd, at)
	}
	switch {
	case s.Background:
		return stay(at)
	case s.Negated:
		return outcome{result.failed, result.ok}
	}
	return result
}

func (a *analysis) compound(command syntax.Command, at folders) outcome {
	switch c := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return a.binary(c, at)
	case *syntax.Block:
		return a.list(c.Stmts, at)
	case *syntax.Subshell:
		a.list(c.Stmts, at)
	case *syntax.IfClause:
		return stay(a.conditional(c, at))
	case *syntax.CaseClause:
		return stay(a.cases(c, at))
	case *syntax.WhileClause:
		return stay(a.loop(slices.Concat(c.Cond, c.Do), at))
	case *syntax.ForClause:
		items := a.loopHead(c, at)
		after := a.loop(c.Do, at)
		a.recordItems(items, at)
		return stay(after)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return a.list([]*syntax.Stmt{c.Stmt}, at)
		}
	case *syntax.CoprocClause:
		a.add(Command{Text: "coproc"})
		a.list([]*syntax.Stmt{c.Stmt}, at)
	case *syntax.FuncDecl:
		return stay(a.function(c, at))
	case *syntax.TestClause:
		a.test(c, at)
	case *syntax.DeclClause:
		a.add(Command{Text: c.Variant.Value + " " + join(a.assignments(c.Args, at))})
	default:
		a.substitutions(c, at)
		a.add(Command{Text: a.spelling(c)})
	}
	return stay(at)
}

func (a *analysis) binary(c *syntax.BinaryCmd, at folders) outcome {
	first := len(a.commands)
	left := a.statement(c.X, at)
	switch c.Op {
	case syntax.AndStmt:
		right := a.statement(c.Y, left.ok)
		return outcome{right.ok, left.failed.or(right.failed)}
	case syntax.OrStmt:
		right := a.statement(c.Y, left.failed)
		return outcome{left.ok.or(right.ok), right.failed}
	}
	a.markFeeding(first)
	a.statement(c.Y, at)
	return stay(at)
}

// markFeeding notes that the output of the commands from that index on goes to others.
func (a *analysis) markFeeding(first int) {
	for i := first; i < len(a.commands) && a.spend(0); i++ {
		a.commands[i].Feeds = true
	}
}

func (a *analysis) conditional(c *syntax.IfClause, at folders) folders {
	var after folders
	for ; c != nil; c = c.Else {
		condition := a.list(c.Cond, at)
		after, at = after.or(a.list(c.Then, condition.ok).either()), condition.failed
	}
	return at.or(after)
}

func (a *analysis) cases(c *syntax.CaseClause, at folders) folders {
	words := []word{a.value(c.Word, at)}
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			words = append(words, a.value(pattern, at))
		}
		// One branch may fall through to the next.
		at = at.or(a.list(item.Stmts, at).either())
	}
	if anyUnsafe(words) {
		a.add(Command{Text: "case " + join(words)})
	}
	return at
}

// loop goes over a body that changes folder a second time, since each round may start elsewhere.
func (a *analysis) loop(body []*syntax.Stmt, at folders) folders {
	before := len(a.commands)
	after := at.or(a.list(body, at).either())
	if at.lost || !after.lost && len(after.known) == len(at.known) {
		return after
	}
	a.commands = a.commands[:before]
	return a.list(body, after.adrift()).either().adrift()
}

func (a *analysis) loopHead(c *syntax.ForClause, at folders) (items []word) {
	head, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		a.substitutions(c.Loop, at)
	} else if items = a.words(at, head.Items...); !anyUnsafe(items) && ownVariable(head.Name.Value) {
		return items
	}
	a.add(Command{Text: "for " + a.spelling(c.Loop)})
	return items
}

// recordItems gives a loop's words to its last command. They need not be paths, so they make nothing Dynamic.
func (a *analysis) recordItems(items []word, at folders) {
	var head Command
	for _, w := range items {
		a.record(&head, w, at, &head.Items)
	}
	if len(a.commands) > 0 {
		last := &a.commands[len(a.commands)-1]
		last.Items, last.Globs = append(last.Items, head.Items...), append(last.Globs, head.Globs...)
	}
}

// function reports the body where it is defined, though it may be called from any folder. The
// definition is not read-only, because it can take the name of a program that is.
func (a *analysis) function(f *syntax.FuncDecl, at folders) folders {
	definition := Command{Text: "function"}
	if f.Name != nil {
		definition.Text = f.Name.Value + "()"
		if a.spend(len(a.spelling(f))) && forksItself(f) {
			definition.Destructive = "it is a fork bomb"
		}
	}
	a.add(definition)
	if after := at.or(a.list([]*syntax.Stmt{f.Body}, at.adrift()).either()); len(after.known) > len(at.known) {
		return after
	}
	return at
}

// test judges [[ ... ]], whose numeric comparisons and -v evaluate their operands as arithmetic.
func (a *analysis) test(c *syntax.TestClause, at folders) {
	safe := true
	syntax.Walk(c, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			safe = !a.value(node, at).unsafe && safe
			return false
		case *syntax.UnaryTest:
			safe = safe && node.Op != syntax.TsVarSet && node.Op != syntax.TsRefVar
		case *syntax.BinaryTest:
			if oneOf(node.Op.String(), "-eq -ne -lt -le -gt -ge") {
				safe = safe && isNumber(a.spelling(node.X)) && isNumber(a.spelling(node.Y))
			}
		}
		return true
	})
	a.add(Command{Text: a.spelling(c), ReadOnly: safe})
}
