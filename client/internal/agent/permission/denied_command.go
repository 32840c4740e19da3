package permission

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
)

// refuse applies the deny rules of the given kinds to a line, and the list of destructive patterns.
func (p Policy) refuse(line string, commands []shellline.Command, kinds ...string) Decision {
	for _, rule := range p.Deny {
		if slices.Contains(kinds, rule.tool) && rule.deniesLine(line, commands) {
			return deniedBy(rule)
		}
	}
	for _, command := range commands {
		if command.Destructive != "" && p.Mode != Bypass {
			return Decision{Verdict: Denied, Reason: "is refused as destructive: " + command.Destructive}
		}
	}
	return Decision{}
}

var operator = regexp.MustCompile(`\|\|?|&&|;`)

// deniesLine matches any one command. A pattern such as "curl * | sh" matches a line that has each of its parts.
func (r Rule) deniesLine(line string, commands []shellline.Command) bool {
	isMissing := func(pattern string) bool {
		part := Rule{tool: r.tool, pattern: strings.TrimSpace(pattern)}
		matches := func(text string) bool { return part.matchesText(r.tool, text) }
		return !slices.ContainsFunc(commands, func(command shellline.Command) bool {
			return slices.ContainsFunc(spellings(command.Text), matches)
		})
	}
	if !isMissing(r.pattern) {
		return true
	}
	// A command's text has neither operators nor redirections.
	if !strings.ContainsAny(r.pattern, "|&;<>") {
		return false
	}
	parts := operator.Split(r.pattern, -1)
	// "*|*" is about the pipe itself, and its parts would match any line.
	isVague := func(part string) bool { return strings.Trim(part, "* ") == "" }
	hasEachPart := !slices.ContainsFunc(parts, isVague) && !slices.ContainsFunc(parts, isMissing)
	return hasEachPart || r.matchesText(r.tool, canonical(line))
}

// spellings returns the ways to write a command that a deny rule must see through.
func spellings(text string) []string {
	plain := canonical(text)
	bare := bareProgram(plain)
	return []string{text, bareProgram(text), plain, bare, withoutGitOptions(bare)}
}

// canonical has one space between words, and "~" for the home folder.
func canonical(text string) string {
	words := strings.Fields(withTilde(text))
	home, err := os.UserHomeDir()
	for i, word := range words {
		if err == nil && strings.HasPrefix(word+"/", home+"/") {
			words[i] = "~" + word[len(home):]
		}
	}
	return strings.Join(words, " ")
}

// bareProgram drops leading assignments and the program's folder, so that a deny rule for
// "rm *" also meets "X=1 /bin/rm x".
func bareProgram(text string) string {
	words := strings.Split(text, " ")
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	words[0] = path.Base(words[0])
	return strings.Join(words, " ")
}

var gitOptions = regexp.MustCompile(`^git( (-[Cc]|--git-dir|--work-tree) \S+| -\S+)+`)

// withoutGitOptions lets a deny rule for "git push *" meet "git -C app push".
func withoutGitOptions(text string) string { return gitOptions.ReplaceAllLiteralString(text, "git") }
