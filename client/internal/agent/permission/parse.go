package permission

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ParseAllow reads allow rules as people write them. One that could only be followed by
// allowing more than it says is refused.
func ParseAllow(texts ...string) ([]Rule, error) {
	return parseEach(texts, func(text string) ([]Rule, error) { return parse(text, false) })
}

// ParseDeny reads deny rules as people write them. One that can be read in several ways
// denies them all. Refusals name file, which is empty for flags.
func ParseDeny(file string, texts ...string) ([]Rule, error) {
	return parseEach(texts, func(text string) ([]Rule, error) {
		rules, err := parse(text, true)
		return readingsOf(&source{written: strings.TrimSpace(text), file: file}, rules), err
	})
}

// ParseSaved reads the rules of "always" answers. Each spells out one command or file, so a
// quote or a dollar sign in it is just that.
func ParseSaved(texts ...string) ([]Rule, error) {
	return parseEach(texts, func(text string) ([]Rule, error) {
		rule, err := split(text)
		return []Rule{rule}, err
	})
}

func parseEach(texts []string, parseOne func(string) ([]Rule, error)) ([]Rule, error) {
	var all []Rule
	for _, text := range texts {
		rules, err := parseOne(text)
		if err != nil {
			return nil, fmt.Errorf("the rule `%s` %w", text, err)
		}
		all = append(all, rules...)
	}
	return all, nil
}

func readingsOf(written *source, rules []Rule) []Rule {
	for i := range rules {
		rules[i].source = written
	}
	return rules
}

// The errors of this file and its like complete "the rule X ...".
var errMalformed = errors.New("is not a permission rule; write one such as shell(git commit *) or read(**/.env)")

// split takes TOOL(PATTERN) apart, and reads nothing into either.
func split(text string) (Rule, error) {
	name, pattern, hasPattern := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	rule := Rule{tool: strings.ToLower(strings.TrimSpace(name)), pattern: strings.TrimSpace(pattern)}
	if rule.tool == "" || hasPattern && (!closed || rule.pattern == "") {
		return rule, errMalformed
	}
	return rule, nil
}

// secondRule finds the seam in "read(a), read(b)".
var secondRule = regexp.MustCompile(`(?i)\)[,; ]+(read|edit|write|shell|bash|web|host|skill|addon|mcp|unconfined)\(`)

func parse(text string, deny bool) ([]Rule, error) {
	rule, err := split(unquoted(strings.TrimSpace(text)))
	if err != nil {
		return nil, err
	}
	if rule.tool == "write" || rule.tool == "patch" {
		rule.tool = "edit"
	}
	switch {
	case rule.pattern == "":
		return nameReadings(rule.tool)
	case unquoted(rule.pattern) == "":
		return nil, errMalformed
	case secondRule.MatchString(rule.pattern):
		return nil, errors.New("is several rules in one; give each on its own")
	}
	return readings(rule, deny)
}

// readings returns what a rule with a pattern means.
func readings(rule Rule, deny bool) ([]Rule, error) {
	pattern := unquoted(rule.pattern)
	switch rule.tool {
	case "read", "edit":
		patterns, err := pathReadings(pattern, deny)
		return rulesFor(rule.tool, patterns...), err
	case "shell", "unconfined", "remote_shell":
		return commandReadings(rule, deny)
	case "web":
		return webReadings(pattern, deny)
	case "host":
		return hostReadings(pattern, deny)
	case "skill", "addon", "mcp":
		return ownerReadings(rule.tool, pattern, deny)
	}
	if meant := kindMeant(rule.tool); meant != "" {
		return nil, fmt.Errorf("would match nothing; did you mean %s(%s)?", meant, rule.pattern)
	}
	return nil, fmt.Errorf("would match nothing, because only these take a pattern: %s. For every call of a tool, "+
		"give its name alone", strings.Join(kinds(), ", "))
}

// rulesFor makes a rule of each different pattern.
func rulesFor(kind string, patterns ...string) []Rule {
	var rules []Rule
	for _, pattern := range patterns {
		rule := Rule{tool: kind, pattern: pattern}
		if pattern != "" && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// nameReadings reads a rule that is a name alone.
func nameReadings(name string) ([]Rule, error) {
	server, isMCP := strings.CutPrefix(name, "mcp__")
	switch {
	case name == "bash":
		return nil, errors.New("would match nothing; did you mean shell?")
	case strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-*") != "":
		return nil, errors.New("names no tool; write read(PATH) or edit(PATH) for a file, or shell(COMMAND)")
	case isMCP && !strings.Contains(server, "__"):
		return []Rule{{tool: name}, {tool: name + "__*"}}, nil
	}
	return []Rule{{tool: name}}, nil
}

// ownerReadings reads the name of a skill, an add-on or an MCP server.
func ownerReadings(kind, name string, deny bool) ([]Rule, error) {
	rules := rulesFor(kind, name)
	if kind != "mcp" && strings.ContainsAny(name, "/:@,") {
		return nil, fmt.Errorf("would match nothing; give one folder's name alone, as in %s(pdf)", kind)
	}
	// A server's name can hold any of these, but they more often stand before one of its tools.
	asTool := strings.NewReplacer("/", "__", ":", "__", ".", "__").Replace(strings.ToLower(name))
	if kind == "mcp" && deny && strings.Contains(asTool, "__") {
		asTool = "mcp__" + strings.TrimPrefix(asTool, "mcp__")
		rules = append(rules, Rule{tool: asTool}, Rule{tool: asTool + "__*"})
	}
	return rules, nil
}

// unquoted drops one pair of quotes that stands round the whole text.
func unquoted(text string) string {
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}} {
		inner, opened := strings.CutPrefix(text, pair[0])
		inner, closed := strings.CutSuffix(inner, pair[1])
		if opened && closed && !strings.Contains(inner, pair[1]) {
			return strings.TrimSpace(inner)
		}
	}
	return text
}
