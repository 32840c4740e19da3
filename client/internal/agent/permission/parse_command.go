package permission

import (
	"errors"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// commandReadings reads the pattern of a shell, unconfined or remote_shell rule.
//
// What is written always counts too: "npm run test:*" is also a pattern for "npm run test:unit",
// and quotes can be part of a command's words.
func commandReadings(rule Rule, deny bool) ([]Rule, error) {
	written := unquoted(rule.pattern)
	patterns := []string{written}
	if stem, isPrefix := strings.CutSuffix(written, ":*"); isPrefix {
		stem = unquoted(strings.TrimSpace(stem))
		if stem == "" {
			return nil, errors.New("has no command before :*")
		}
		patterns = append(patterns, stem+" *")
		// Claude Code's own example is "curl http://site.com/:*".
		if deny && strings.HasSuffix(stem, "/") {
			patterns = append(patterns, stem+"*")
		}
	}
	var plain []string
	for _, pattern := range patterns {
		words := withTilde(asWords(pattern, deny))
		plain = append(plain, words)
		if deny {
			plain = append(plain, widerCommands(words)...)
		}
	}
	// With a source, these equal no whole line: `echo "a; rm x"` must not allow `echo a; rm x`.
	derived := readingsOf(&source{written: rule.String()}, rulesFor(rule.tool, plain...))
	return append(rulesFor(rule.tool, append(patterns, rule.pattern)...), derived...), nil
}

// asWords spells a pattern as commands are spelled when they are judged: without quotes, and
// with one space between words. In an allow rule, a quoted star is just a star.
func asWords(pattern string, deny bool) string {
	var words strings.Builder
	var quote, previous rune
	for _, r := range strings.ReplaceAll(pattern, `\ `, " ") {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && r != '\n' && unicode.IsSpace(r):
			if !strings.HasSuffix(words.String(), " ") {
				words.WriteByte(' ')
			}
		case quote != 0 && r == '*' && previous != '\\' && !deny:
			words.WriteString(`\*`)
		default:
			words.WriteRune(r)
		}
		previous = r
	}
	if quote != 0 {
		return pattern
	}
	return strings.TrimSpace(words.String())
}

var homeInCommand = regexp.MustCompile(`\$(HOME\b|\{HOME\})`)

// withTilde spells the home folder as a judged command does.
func withTilde(text string) string { return homeInCommand.ReplaceAllLiteralString(text, "~") }

// widerCommands returns what else a deny rule may have been meant to cover.
func widerCommands(pattern string) []string {
	pattern = canonical(pattern)
	program, _, _ := strings.Cut(pattern, " ")
	if path.IsAbs(program) && !strings.Contains(program, "*") {
		return []string{pattern, bareProgram(pattern)}
	}
	return []string{pattern}
}
