package seatbelt

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

// base has the rules that do not depend on the plan.
//
//go:embed base.sb
var base string

// profile is a text in Seatbelt's language, with its parameters.
//
// Of the rules that name one operation, the last that matches decides. But a rule for a single operation,
// such as file-read-data, outranks one for its family, file-read*, wherever it stands. So rules that are to
// override each other name the same operations.
type profile struct {
	text strings.Builder
	// names has each path's parameter, and definitions the options that set them.
	names       map[string]string
	definitions []string
}

// commandFor returns the command that runs program within the plan. ports are those of the proxies.
// The profile is an argument, because a file could be changed before it is read.
func commandFor(plan confine.Plan, program string, ports []uint16) ([]string, error) {
	p := &profile{names: map[string]string{}}
	p.text.WriteString(base)
	if err := p.addFiles(plan.Entries, program); err != nil {
		return nil, err
	}
	// This comes second, since the socket for looking up names lies in a hidden folder.
	p.addNetwork(plan, ports)
	return slices.Concat([]string{launcher, "-p", p.text.String()}, p.definitions, []string{"--", program}), nil
}

// rule allows or denies operations on what the filter matches.
func (p *profile) rule(allowed bool, operations, filter string) {
	verdict := "deny"
	if allowed {
		verdict = "allow"
	}
	fmt.Fprintf(&p.text, "(%s %s %s)\n", verdict, operations, filter)
}

// at returns the filter for one file or folder.
func (p *profile) at(path string) string { return "(literal " + p.parameter(path) + ")" }

// within returns the filter for a file, or for a folder with all that is in it.
func (p *profile) within(path string) string { return "(subpath " + p.parameter(path) + ")" }

// parameter returns the expression that stands for a path.
func (p *profile) parameter(path string) string {
	// Seatbelt knows the files of the data volume by their usual paths, without the volume's.
	if rest, found := strings.CutPrefix(path, "/System/Volumes/Data/"); found {
		path = "/" + rest
	}
	if p.names[path] == "" {
		p.names[path] = fmt.Sprint("P", len(p.names))
		p.definitions = append(p.definitions, "-D"+p.names[path]+"="+path)
	}
	return `(param "` + p.names[path] + `")`
}
