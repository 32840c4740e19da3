//go:build unix

package seatbelt

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// form is a word, a string or a list of the profile's language.
type form struct {
	word string
	list []form
}

// evaluator judges requests by a command's profile, with the precedence that profile describes.
// It fails the test at anything that it does not know.
type evaluator struct {
	*testing.T
	text       string
	rules      []form
	parameters map[string]string
	program    string
}

// request is an operation, with what the filters look at.
type request struct {
	operation string
	// path is a file's or a Unix socket's, and name is a service's, a sysctl's or a target's.
	path, name string
	// protocol is tcp or udp, and address is HOST:PORT.
	protocol, address string
	extension         string
}

func evaluate(t *testing.T, command []string) evaluator {
	t.Helper()
	end := len(command) - 2
	if command[0] != "/usr/bin/sandbox-exec" || command[1] != "-p" || command[end] != "--" {
		t.Fatalf("the command is %q", command)
	}
	e := evaluator{T: t, text: command[2], parameters: map[string]string{}, program: command[end+1]}
	for _, option := range command[3:end] {
		definition, isDefinition := strings.CutPrefix(option, "-D")
		name, value, _ := strings.Cut(definition, "=")
		if !isDefinition || e.parameters[name] != "" {
			t.Fatalf("%q defines no new parameter", option)
		}
		e.parameters[name] = value
	}
	open := []form{{}}
	for _, token := range regexp.MustCompile(`;.*|#?"[^"]*"|[()]|[^\s()]+`).FindAllString(e.text, -1) {
		last := len(open) - 1
		switch token[0] {
		case ';':
		case '(':
			open = append(open, form{})
		case ')':
			open[last-1].list = append(open[last-1].list, open[last])
			open = open[:last]
		default:
			open[last].list = append(open[last].list, form{word: strings.Trim(token, `#"`)})
		}
	}
	if len(open) != 1 {
		t.Fatal("a list is not closed")
	}
	e.rules = open[0].list
	return e
}

func (e evaluator) allows(r request) bool {
	e.Helper()
	family := r.operation[:strings.LastIndex(r.operation, "-")+1]
	for _, operation := range []string{r.operation, strings.TrimSuffix(family, "-") + "*", "default"} {
		for _, rule := range slices.Backward(e.rules) {
			names := slices.ContainsFunc(rule.list[1:], func(f form) bool { return f.word == operation })
			filters := slices.DeleteFunc(slices.Clone(rule.list), func(f form) bool { return f.list == nil })
			matches := func(f form) bool { return e.matches(f, r) }
			if names && (len(filters) == 0 || slices.ContainsFunc(filters, matches)) {
				return rule.list[0].word == "allow"
			}
		}
	}
	e.Fatal("the profile has no default")
	return false
}

func (e evaluator) matches(filter form, r request) bool {
	arguments := filter.list[1:]
	value := e.valueOf(arguments[0])
	switch kind := filter.list[0].word; kind {
	case "literal":
		return r.path == value
	case "subpath":
		return r.path == value || strings.HasPrefix(r.path, value+"/")
	case "regex":
		return regexp.MustCompile(value).MatchString(r.path)
	case "extension":
		return r.extension == value
	case "global-name", "sysctl-name", "target":
		return r.name == value
	case "sysctl-name-prefix":
		return strings.HasPrefix(r.name, value)
	case "require-all":
		return !slices.ContainsFunc(arguments, func(f form) bool { return !e.matches(f, r) })
	case "local", "remote":
		if value == "unix-socket" {
			return e.matches(arguments[1], r)
		}
		fits := r.protocol != "" && (value == "ip" || value == r.protocol)
		return fits && (arguments[1].word == "*:*" || arguments[1].word == r.address)
	default:
		e.Fatalf("the filter %s is unknown", kind)
		return false
	}
}

func (e evaluator) valueOf(f form) string {
	if len(f.list) != 2 || f.list[0].word != "param" {
		return f.word
	}
	value := e.parameters[f.list[1].word]
	if value == "" {
		e.Fatalf("the parameter %s is not defined", f.list[1].word)
	}
	return value
}

func (e evaluator) want(allowed bool, requests ...request) {
	e.Helper()
	for _, r := range requests {
		if e.allows(r) != allowed {
			e.Errorf("%+v: allowed is %t, want %t", r, !allowed, allowed)
		}
	}
}

// wantRights takes letters: look at it, read it, write it, move it, and connect to a socket there.
func (e evaluator) wantRights(rights string, paths ...string) {
	e.Helper()
	for letter, operations := range map[string][]string{
		"l": {"file-read-metadata"},
		"r": {"file-read-data", "file-read-xattr", "file-clone", "process-exec"},
		"w": {"file-write-data", "file-write-create", "file-write-mode", "file-link"},
		"m": {"file-write-unlink"},
		"c": {"network-outbound", "network-bind"},
	} {
		for _, path := range paths {
			for _, operation := range operations {
				e.want(strings.Contains(rights, letter), request{operation: operation, path: path})
			}
		}
	}
}
