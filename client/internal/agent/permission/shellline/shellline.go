// Package shellline says what a bash command line could do, without running any of it.
//
// Paths are as the system will get them: nothing is looked up, and "link/../x" is not
// shortened, because only the file system knows where that leads. ReadOnly is about the
// program alone. A caller must still judge Reads, Searches, Redirects and Dynamic.
package shellline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one simple command. A wrapper and the command that it runs are two: in
// "timeout 5 make" the first is ReadOnly, since it adds nothing to the second. An assignment,
// a function's definition, a test and the redirections of a block are Commands too.
//
// Paths use slashes, and are absolute, begin with "~/", or are relative to the folder in which
// the line starts. After a cd, a path is listed for every folder that the shell could be in.
type Command struct {
	// Text is the unquoted words joined by spaces, leading assignments included and
	// redirections left out. What is only known at run time is spelled as in the line.
	Text string
	// Stem is the start of Text that says what kind of action it is, such as "go test". It is empty
	// where other arguments would make it another action, as for rm.
	Stem string
	// ReadOnly says that the program is known, and that no flag or assignment, written out or
	// the result of an expansion, could make it write or execute.
	ReadOnly bool
	// Reads has the path arguments and input redirections.
	Reads []string
	// Writes has Redirects and, unless ReadOnly, the arguments that are or look like paths.
	Writes []string
	// Mentions has every argument of an unknown program, read as a path, also those that do not look like one.
	Mentions []string
	// Globs has those of the paths that are patterns, with literal wildcards escaped by a backslash.
	Globs []string
	// Searches has those of Reads whose files, if they are folders, are read recursively.
	Searches []string
	// Lists has those of Reads whose files, if they are folders, are named recursively.
	Lists []string
	// Feeds says that another command gets what it prints or finds: through a pipe, a substitution or -exec.
	Feeds bool
	// Items has the words, read as paths, of the for loops that end with this command.
	Items []string
	// Filter narrows Searches and Lists down.
	Filter Filter
	// Blind says that the program prints nothing of what is in the files that it is given.
	Blind bool
	// Diff is set if git prints files from the repository.
	Diff *Diff
	// Dynamic says that the program, a path or a redirection's target is only known at run time.
	Dynamic bool
	// Destructive says why, if the command fits a known destructive pattern.
	Destructive string
	// Redirects has the targets of output redirections, other than /dev/null and descriptors.
	Redirects []string
}

const (
	maxLineBytes = 256 << 10
	maxDepth     = 100
	// maxWork bounds time and memory. A unit is about one byte produced.
	maxWork = 16 << 20
)

// Parse returns every command that line could run. On an error nothing is known about it.
func Parse(line string) ([]Command, error) {
	if len(line) > maxLineBytes {
		return nil, fmt.Errorf("the command line is longer than %d KiB; write it to a file and run that", maxLineBytes>>10)
	}
	a := &analysis{}
	a.script(line, start())
	if a.err != nil {
		return nil, a.err
	}
	for i := range a.commands {
		a.commands[i].ReadOnly = a.commands[i].ReadOnly && !a.suspect
	}
	return a.commands, nil
}

// OnlyReads reports whether every command of line is known to change nothing.
func OnlyReads(line string) bool {
	commands, err := Parse(line)
	return err == nil && !slices.ContainsFunc(commands, func(c Command) bool { return !c.ReadOnly || len(c.Redirects) > 0 })
}

// analysis is the state of one Parse.
type analysis struct {
	commands []Command
	// source is the script being walked, which may be one inside the line.
	source string
	// suspect is set by spellings that bash and the parser may read differently.
	suspect     bool
	depth, work int
	err         error
}

func (a *analysis) script(source string, at folders) outcome {
	if !a.spend(len(source)) {
		return stay(at)
	}
	if strings.ContainsRune(source, 0) {
		a.err = errors.New("the command line contains a NUL character")
		return stay(at)
	}
	// To bash a carriage return is an ordinary character; to the parser it is a space.
	a.suspect = a.suspect || strings.Contains(source, "\r") || strings.Count(source, "\\\n") != strings.Count(source, " \\\n")
	source = strings.ToValidUTF8(strings.ReplaceAll(source, "\r", "␍"), "\uFFFD")

	file, err := parse(source)
	if err != nil {
		a.err = err
		return stay(at)
	}
	outer := a.source
	defer func() { a.source = outer }()
	a.source = source
	return a.list(file.Stmts, at)
}

// spend reports whether the analysis may go on.
func (a *analysis) spend(work int) bool {
	if a.work += work + 16; a.work > maxWork || a.depth > maxDepth {
		a.err = errTooComplex
	}
	return a.err == nil
}

func (a *analysis) add(c Command) {
	if a.spend(len(c.Text) + 200) {
		a.commands = append(a.commands, c)
	}
}

// spelling returns node as it is written.
func (a *analysis) spelling(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(a.source))
	return a.source[min(int(node.Pos().Offset()), end):end]
}
