package skill

import (
	"io/fs"
	"slices"
	"strings"
)

// PermissionLimits goes with permissions wherever they are shown.
const PermissionLimits = "Permissions bind only the skill's own Python process (skill.py), in Agent Code's sandbox. " +
	"They do not cover what its instructions ask the model to run, such as scripts, or other agents that use the skill."

// Declaration is what a person is shown of a skill's permissions.
type Declaration struct {
	Permissions
	// Problem says why they cannot be read. They then allow nothing.
	Problem string `json:"problem,omitempty"`
	// HasCode reports that there is a process for them to bind.
	HasCode bool `json:"has_code"`
}

// ReadDeclaration returns that of the skill at the root of fsys.
func ReadDeclaration(fsys fs.FS) Declaration {
	entries, _ := fs.ReadDir(fsys, ".") // ReadPermissions reports what is wrong.
	hasCode := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == CodeFile && !e.IsDir() })
	permissions, err := ReadPermissions(fsys)
	return Declare(permissions, err, hasCode)
}

// Declare makes a Declaration of what reading permissions gave.
func Declare(permissions Permissions, problem error, hasCode bool) Declaration {
	if problem != nil {
		return Declaration{Permissions: nothingAllowed(), Problem: problem.Error(), HasCode: hasCode}
	}
	return Declaration{Permissions: permissions, HasCode: hasCode}
}

// Term is one line of a Declaration, as plain text.
type Term struct{ Label, Text string }

// Terms words the declaration, without PermissionLimits.
func (d Declaration) Terms() []Term {
	if d.Problem != "" {
		return []Term{{"Python", "does not run, because " + d.Problem}}
	}
	var terms []Term
	if d.HasCode || d.IsDeclared() {
		terms = []Term{{"Network", d.describeNetwork()}, {"Workspace", d.Workspace.Describe()}}
	}
	if !d.HasCode {
		terms = append(terms, Term{"Python", "it has no " + CodeFile + ", so there is nothing for permissions to bind"})
	}
	return terms
}

// Summary is a few words for a list, or empty for a skill with no process.
func (d Declaration) Summary() string {
	const maxListed = 60
	switch {
	case !d.HasCode:
		return ""
	case d.Problem != "":
		return "permissions in error"
	case !d.IsDeclared():
		return "no permissions declared"
	}
	network, workspace := Shorten(strings.Join(d.Network, " "), maxListed), string(d.Workspace)
	switch {
	case d.Network == nil:
		network = "not declared"
	case len(d.Network) == 0:
		network = "none"
	}
	if workspace == "" {
		workspace = "not declared"
	}
	return "network " + network + ", workspace " + workspace
}

func (p Permissions) describeNetwork() string {
	const asCommand = "any host, asked about as a command's are"
	named := strings.Join(p.NamedHosts(), ", ")
	switch {
	case p.Network == nil:
		return "not declared: " + asCommand
	case len(p.Network) == 0:
		return "none"
	case named == "":
		return asCommand
	case p.AsksForHosts():
		return named + " (public ones without a question), and " + asCommand
	}
	return "only " + named + " (public ones without a question)"
}

// Describe words a level of access.
func (a Access) Describe() string {
	switch a {
	case NoAccess:
		return "no access"
	case ReadAccess:
		return "read only"
	case WriteAccess:
		return "read and write"
	}
	return "not declared (read and write, as a command)"
}
