package shellline

import (
	"slices"
	"strings"
)

// grammar describes a program's flags. Each list is separated by spaces, and "-abc" in it
// stands for -a, -b and -c.
type grammar struct {
	// plain flags take no value, or one after "=". valued flags take one; that of files is a path.
	plain, valued, files string
	// open accepts any other flag as plain, unless it is in refused or abbreviates one that is.
	open    bool
	refused string
	// inert says that no flag writes or executes, so that a word may expand to any.
	inert bool
	// leading says that the first operand ends the flags.
	leading bool
}

// arguments is a command's words, sorted by a grammar.
type arguments struct {
	flags                   []string
	operands, values, files []word
	// valueFlags has the flag of each of values.
	valueFlags []string
	// understood is false if there is, or could come to be, a flag that the grammar does not accept.
	understood bool
}

func (p arguments) has(list string) bool {
	return slices.ContainsFunc(p.flags, func(flag string) bool { return listed(flag, list) })
}

// valuesOf returns the values that the listed flags were given.
func (p arguments) valuesOf(list string) (values []word) {
	for i, flag := range p.valueFlags {
		if listed(flag, list) {
			values = append(values, p.values[i])
		}
	}
	return values
}

func listed(flag, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == flag || len(flag) == 2 && flag[1] != '-' && entry[1] != '-' && strings.Contains(entry[1:], flag[1:]) {
			return true
		}
	}
	return false
}

func (g grammar) accepts(flag string) bool {
	if listed(flag, g.plain) {
		return true
	}
	abbreviates := strings.HasPrefix(flag, "--") && strings.Contains(" "+g.refused+" "+g.files, " "+flag)
	return g.open && !abbreviates && !listed(flag, g.refused)
}

func (g grammar) parse(args []word) arguments {
	p := arguments{understood: true}
	for len(args) > 0 {
		w := args[0]
		p.understood = p.understood && (g.inert || !w.mayBeFlag)
		switch {
		case w.text == "--":
			p.operands = append(p.operands, args[1:]...)
			return p
		case len(w.text) > 1 && w.text[0] == '-':
			// What such a word hides could be a path.
			p.understood = p.understood && !w.splits
			args = g.parseFlag(&p, w, args[1:])
		case g.leading:
			p.operands = args
			return p
		default:
			p.operands, args = append(p.operands, w), args[1:]
		}
	}
	return p
}

// parseFlag reads one long flag or a bundle of short ones, and returns the words after its value.
func (g grammar) parseFlag(p *arguments, w word, rest []word) []word {
	for end := 1; end < len(w.text); {
		flag, attached := "-"+w.text[end:end+1], end+1 < len(w.text)
		end++
		long := strings.HasPrefix(w.text, "--")
		if long {
			flag, _, attached = strings.Cut(w.text, "=")
			end = min(len(flag)+1, len(w.text))
		}
		if !slices.Contains(p.flags, flag) && len(p.flags) < 200 {
			p.flags = append(p.flags, flag)
		}
		p.understood = p.understood && len(p.flags) < 200
		if !listed(flag, g.valued) && !listed(flag, g.files) {
			if p.understood = p.understood && g.accepts(flag); long {
				break
			}
			continue
		}
		value := w.after(end)
		if !attached && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
			p.understood = p.understood && !value.splits && (g.inert || !value.glob)
		}
		if listed(flag, g.files) || value.glob && !attached {
			p.files = append(p.files, value) // All but the first match of a pattern become operands.
		} else {
			p.values, p.valueFlags = append(p.values, value), append(p.valueFlags, flag)
		}
		break
	}
	return rest
}
