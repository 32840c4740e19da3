package skill

import (
	"fmt"
	"slices"
)

// Access is what a skill's process may do with the workspace.
type Access string

// The levels of access, from the least.
const (
	NoAccess    Access = "none"
	ReadAccess  Access = "read"
	WriteAccess Access = "write"
)

// rank orders the levels. Access that is not declared is a command's, which may write.
func (a Access) rank() int {
	switch a {
	case NoAccess:
		return 0
	case ReadAccess:
		return 1
	}
	return 2
}

// AnyHost is the entry of a skill that cannot name its hosts beforehand.
const AnyHost = "*"

// Permissions are what a skill's Python process may do, as its DocumentFile declares them under
// "metadata" and "agent-code". What is not declared is as for a command.
type Permissions struct {
	// Network is nil if it is not declared, and empty for no network at all. Its entries are sorted and
	// in lower case: AnyHost, or HOST or *.DOMAIN, either of which may end in :PORT.
	Network []string `json:"network"`
	// Workspace is "" if it is not declared.
	Workspace Access `json:"workspace"`
}

// IsDeclared reports whether either key is.
func (p Permissions) IsDeclared() bool { return p.Network != nil || p.Workspace != "" }

// AllowsHost reports whether a declared Network covers a destination, by name or through AnyHost.
// The host is lower-case ASCII.
func (p Permissions) AllowsHost(host string, port uint16) bool {
	return slices.Contains(p.Network, AnyHost) || p.NamesHost(host, port)
}

// NamesHost is AllowsHost without AnyHost. Only a host that is named may be reached without a question.
func (p Permissions) NamesHost(host string, port uint16) bool {
	return p.names(hostPattern{host: canonicalHost(host), port: port})
}

// AsksForHosts reports whether a host that is not named is asked about, as a command's is, and not refused.
func (p Permissions) AsksForHosts() bool {
	return p.Network == nil || slices.Contains(p.Network, AnyHost)
}

// NamedHosts is Network without AnyHost.
func (p Permissions) NamedHosts() []string {
	return slices.DeleteFunc(slices.Clone(p.Network), func(entry string) bool { return entry == AnyHost })
}

func (p Permissions) names(wanted hostPattern) bool {
	return slices.ContainsFunc(p.Network, func(entry string) bool {
		pattern, err := parseHostPattern(entry)
		return err == nil && pattern.covers(wanted)
	})
}

// hostsBeyond lists the named hosts that other does not name in full.
func (p Permissions) hostsBeyond(other Permissions) []string {
	return slices.DeleteFunc(p.NamedHosts(), func(entry string) bool {
		pattern, err := parseHostPattern(entry)
		return err == nil && other.names(pattern)
	})
}

// PermissionChange says how permissions differ from earlier ones, in a sentence for each difference.
type PermissionChange struct{ Wider, Narrower []string }

// Since compares p with the permissions before it. A newly named host is wider even where any host
// could be asked for before, since a named one is reached without a question.
func (p Permissions) Since(before Permissions) (change PermissionChange) {
	for _, host := range p.hostsBeyond(before) {
		change.Wider = append(change.Wider, "network: it may now reach "+host)
	}
	for _, host := range before.hostsBeyond(p) {
		change.Narrower = append(change.Narrower, "network: it no longer names "+host)
	}
	switch {
	case p.Network == nil && before.Network != nil:
		change.Wider = append(change.Wider, "network: no longer declared, so it may ask for any host")
	case p.AsksForHosts() && !before.AsksForHosts():
		change.Wider = append(change.Wider, "network: it may now ask for any host")
	case !p.AsksForHosts() && before.AsksForHosts():
		change.Narrower = append(change.Narrower, "network: it may no longer ask for any host")
	}
	moved := fmt.Sprintf("workspace: from %s to %s", before.Workspace.Describe(), p.Workspace.Describe())
	dropped := p.Workspace == "" && before.Workspace != ""
	switch {
	case dropped, p.Workspace.rank() > before.Workspace.rank():
		change.Wider = append(change.Wider, moved)
	case p.Workspace.rank() < before.Workspace.rank():
		change.Narrower = append(change.Narrower, moved)
	}
	return change
}
