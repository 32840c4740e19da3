package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/config"
)

// maxPrefixes bounds what the alternatives of one pattern may multiply to.
const maxPrefixes = 200

// prefixRule is one prefix of a prefix_rule. Its Text is in our spelling.
type prefixRule struct {
	Item
	// decision is "allow", "prompt" or "forbidden".
	decision string
}

// readCodexRules reads a folder's rules/*.rules. Those are Starlark programs, which are parsed and never run.
func (f *finder) readCodexRules(dir string, ofProject bool) (all []prefixRule) {
	entries, _ := os.ReadDir(filepath.Join(dir, "rules")) // Most people have none.
	for _, entry := range entries {
		path := filepath.Join(dir, "rules", entry.Name())
		if filepath.Ext(path) != ".rules" {
			continue
		}
		text, err := config.ReadText(path)
		var rules []prefixRule
		if err == nil {
			rules, err = parseCodexRules(Item{File: path, OfProject: ofProject}, text)
		}
		if err != nil {
			f.unreadable(path, err)
		}
		all = append(all, rules...)
	}
	return all
}

// parseCodexRules takes all of a file or nothing: a rule that it passed over might narrow the others.
func parseCodexRules(from Item, text []byte) (all []prefixRule, _ error) {
	file, err := new(syntax.FileOptions).Parse(filepath.Base(from.File), text, 0)
	if err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		name, arguments := callOf(statement)
		if name != "" && name != "prefix_rule" {
			continue
		}
		prefixes, decision := prefixesOf(arguments["pattern"]), "allow"
		if arguments["decision"] != nil {
			decision = textOf(arguments["decision"])
		}
		if len(prefixes) == 0 || !slices.Contains([]string{"allow", "prompt", "forbidden"}, decision) {
			return nil, fmt.Errorf("line %d is no prefix_rule with a plain pattern and decision", syntax.Start(statement).Line)
		}
		for _, prefix := range prefixes {
			from.Text = permission.ForPrefix(prefix)
			all = append(all, prefixRule{from, decision})
		}
	}
	return all, nil
}

// callOf returns the name of the function that a statement calls, or "", and its named arguments.
func callOf(statement syntax.Stmt) (name string, arguments map[string]syntax.Expr) {
	expression, _ := statement.(*syntax.ExprStmt)
	if expression == nil {
		return "", nil
	}
	call, _ := expression.X.(*syntax.CallExpr)
	if call == nil {
		return "", nil
	}
	arguments = map[string]syntax.Expr{}
	for _, argument := range call.Args {
		if named, is := argument.(*syntax.BinaryExpr); is && named.Op == syntax.EQ {
			arguments[nameOf(named.X)] = named.Y
		} else if len(arguments) == 0 {
			arguments["pattern"] = argument
		} else {
			arguments["decision"] = argument
		}
	}
	return nameOf(call.Fn), arguments
}

func nameOf(e syntax.Expr) string {
	if name, is := e.(*syntax.Ident); is {
		return name.Name
	}
	return ""
}

func textOf(e syntax.Expr) (text string) {
	if literal, is := e.(*syntax.Literal); is {
		text, _ = literal.Value.(string)
	}
	return text
}

// prefixesOf spells out a list in which each place is a word or a list of alternatives. It returns
// none for anything else.
func prefixesOf(pattern syntax.Expr) [][]string {
	list, _ := pattern.(*syntax.ListExpr)
	if list == nil || len(list.List) == 0 {
		return nil
	}
	prefixes := [][]string{nil}
	for _, place := range list.List {
		alternatives := []syntax.Expr{place}
		if several, is := place.(*syntax.ListExpr); is {
			alternatives = several.List
		}
		var longer [][]string
		for _, alternative := range alternatives {
			if strings.TrimSpace(textOf(alternative)) == "" || len(longer) > maxPrefixes {
				return nil
			}
			for _, prefix := range prefixes {
				longer = append(longer, append(slices.Clone(prefix), textOf(alternative)))
			}
		}
		prefixes = longer
	}
	return prefixes
}
