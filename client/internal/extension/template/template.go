// Package template fills in the placeholders of a skill or a command, as the agents that they were
// written for do. It runs nothing, and never reads what it has filled in as a placeholder.
package template

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/words"
	"github.com/agent-code/agent-code/shared/skill"
)

// Dialect says what the placeholders in a text mean.
type Dialect int

// The dialects.
const (
	// Skill is Command, for a text that may not be meant to take arguments at all.
	Skill Dialect = iota
	// Command is Claude Code's: $0 is the first argument, and the frontmatter may give them names.
	Command
	// Prompt is Codex's: $1 is the first argument, NAME=VALUE sets $NAME, and $$ is a dollar sign.
	Prompt
)

const (
	allArguments = "ARGUMENTS"
	shellNote    = "Each !`COMMAND` or ```! block below stands for that command's output. None has been run: " +
		"run those that you need with the shell tool."
	argumentsNote = "$ARGUMENTS below stands for what the person has asked for."
)

// Values is what fills a text.
type Values struct {
	// Typed reports that the person has typed the command, with Arguments after its name.
	Typed     bool
	Arguments string
	// Dir has the text's file, and Project is the project's folder.
	Dir, Project string
}

// Fill returns the document's body for the model. A placeholder without a value stays as it is.
func Fill(document skill.Document, dialect Dialect, values Values) string {
	body := strings.TrimSpace(document.Body)
	f := &filler{Values: values, dialect: dialect, named: map[string]string{}}
	if values.Typed {
		f.takeArguments(document)
	}
	var parts []string
	if dialect != Prompt && HasShell(body) {
		parts = append(parts, shellNote)
	}
	if !values.Typed && strings.Contains(body, "$"+allArguments) {
		parts = append(parts, argumentsNote)
	}
	parts = append(parts, f.fill(body))
	// A skill's arguments are in the person's message, and are not part of what outlasts it.
	if dialect != Skill && values.Arguments != "" && !f.usedArguments {
		parts = append(parts, allArguments+": "+values.Arguments)
	}
	return strings.Join(parts, "\n\n")
}

// HasShell reports whether a text has commands that Claude Code would run before the model sees it.
func HasShell(body string) bool {
	for line := range strings.Lines(body) {
		line = " " + strings.TrimSpace(line)
		_, after, found := strings.Cut(line, " !`")
		if line == " ```!" || found && strings.Contains(after, "`") {
			return true
		}
	}
	return false
}

type filler struct {
	Values
	dialect Dialect
	// named has what follows the $ of each placeholder for an argument, and its value.
	named         map[string]string
	usedArguments bool
}

func (f *filler) takeArguments(document skill.Document) {
	given := words.Split(f.Arguments)
	names := document.List("arguments")
	first, byNumber := 0, true
	switch {
	case f.dialect == Skill:
		byNumber = takesArguments(document, "0")
	case f.dialect == Command && countsFromOne(document):
		first, byNumber = 1, takesArguments(document, "1") || usesOutsideQuotes(document.Body, "1")
	}
	for i, word := range given {
		if f.dialect == Prompt {
			name, value, isPair := strings.Cut(word, "=")
			if isPair && name == strings.ToUpper(name) {
				f.named[name] = value
			}
			f.named[strconv.Itoa(i+1)] = word
			continue
		}
		if i < len(names) {
			f.named[names[i]] = word
		}
		if byNumber {
			f.named[strconv.Itoa(first+i)] = word
		}
		f.named[allArguments+"["+strconv.Itoa(i)+"]"] = word
	}
	f.named[allArguments] = f.Arguments
}

// countsFromOne knows a command that was written while Claude Code did. Counted from 0, it would have no
// use for its first argument.
func countsFromOne(document skill.Document) bool {
	return !document.Has("arguments") && !strings.Contains(document.Body, "$"+allArguments) && !uses(document.Body, "0")
}

func uses(text, name string) bool {
	return slices.ContainsFunc(strings.Split(text, "$")[1:], func(rest string) bool { return nameAt(rest) == name })
}

// usesOutsideQuotes passes over what stands in single quotes, as an awk program does.
func usesOutsideQuotes(text, name string) bool {
	for line := range strings.Lines(text) {
		for i, part := range strings.Split(line, "'") {
			if i%2 == 0 && uses(part, name) {
				return true
			}
		}
	}
	return false
}

// takesArguments tells a text that is a template from one whose $1 is in a shell example, or a price.
// first is the number that its first argument would have.
func takesArguments(document skill.Document, first string) bool {
	if document.Has("argument-hint") || document.Has("arguments") || strings.Contains(document.Body, "$"+allArguments) {
		return true
	}
	// Every other part is code.
	for i, part := range strings.Split(strings.ReplaceAll(document.Body, "```", "`"), "`") {
		if i%2 == 0 && uses(part, first) {
			return true
		}
	}
	return false
}

func (f *filler) fill(text string) string {
	var filled strings.Builder
	for {
		at := strings.IndexAny(text, `${\`)
		if at < 0 {
			return filled.String() + text
		}
		value, size := f.valueAt(text[at:])
		filled.WriteString(text[:at] + value)
		text = text[at+size:]
	}
}

// valueAt returns what takes the place of the first size bytes of text.
func (f *filler) valueAt(text string) (value string, size int) {
	for _, fixed := range [][2]string{
		{"${CLAUDE_SKILL_DIR}", f.Dir}, {"${CLAUDE_PROJECT_DIR}", f.Project}, {"{baseDir}", f.Dir},
		// This is a variable of some example's.
		{"${baseDir}", "${baseDir}"},
	} {
		if strings.HasPrefix(text, fixed[0]) {
			return fixed[1], len(fixed[0])
		}
	}
	if f.dialect == Prompt && strings.HasPrefix(text, "$$") {
		return "$", 2
	}
	unescaped := strings.TrimPrefix(text, `\`)
	rest, isPlaceholder := strings.CutPrefix(unescaped, "$")
	name := nameAt(rest)
	value, known := f.named[name]
	switch {
	case !isPlaceholder || !known || name == "":
		return text[:1], 1
	case len(unescaped) < len(text):
		return "$" + name, len(name) + 2
	}
	f.usedArguments = true
	return value, len(name) + 1
}

// nameAt returns the name or number that text starts with. An amount such as 1.50 is neither.
func nameAt(text string) string {
	const digits = "0123456789"
	rest := strings.TrimLeft(text, digits+"_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	name := text[:len(text)-len(rest)]
	index, indexed := strings.CutPrefix(rest, "[")
	after := strings.TrimLeft(index, digits)
	hasFraction := len(rest) > 1 && strings.Contains(".,", rest[:1]) && strings.Contains(digits, rest[1:2])
	switch {
	case name == allArguments && indexed && after != index && strings.HasPrefix(after, "]"):
		return text[:len(text)-len(after)+1]
	case strings.Trim(name, digits) == "" && hasFraction:
		return ""
	}
	return name
}
