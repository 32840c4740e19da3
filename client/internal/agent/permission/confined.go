package permission

import (
	"fmt"
	"net"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// KeepsFiles reports whether the sandbox is to keep from commands the files that they would be asked about.
func (m Mode) KeepsFiles() bool { return m == Confined }

// runsUnasked reports whether the mode lets commands and skill code run. Confined does so only where a
// sandbox keeps them in, and Auto also where the person has chosen to go without one.
func (p Policy) runsUnasked() bool {
	switch p.Mode {
	case Confined:
		return p.Confined != nil && p.Confined() && p.unenforced() == ""
	case Auto:
		return (p.LacksSandbox == nil || !p.LacksSandbox()) && p.unenforced() == ""
	}
	return false
}

func (p Policy) unenforced() string {
	if p.Unenforced == nil || p.Mode != Confined && p.Mode != Auto {
		return ""
	}
	return p.Unenforced(p.Mode)
}

// connect judges a connection from the sandbox to a HOST:PORT that is not known to be private. A rule that
// allows the command, or its tool, says nothing about that.
func (p Policy) connect(hostport string) Decision {
	host, _, _ := net.SplitHostPort(hostport) // The proxy has parsed it.
	if rule, denied := p.Forbids(host, hostport); denied {
		return deniedBy(rule)
	}
	allows := func(r Rule) bool {
		// A host rule for any host was written with private ones in mind.
		namesHost := r.pattern != "" && !strings.HasPrefix(r.pattern, "*")
		return r.matchesHost(host) || namesHost && r.matchesPrivate(hostport)
	}
	allowed := p.Mode == Auto || slices.ContainsFunc(p.Allow, allows)
	return p.unless(allowed && p.Mode != Plan, "connects to "+host, exactText("web", host))
}

// unsaved judges letting a command change a file or folder of which undo has no copy.
func (p Policy) unsaved(abs string) Decision {
	if rule, denied := p.denies("edit", abs); denied {
		return deniedBy(rule)
	}
	rule, allowed := exactPath("edit", p.Root, abs), p.allows("edit", abs, true)
	if slices.Contains(p.Added, abs) {
		rule, allowed = p.AllEdits(abs), p.allows("edit", abs, false)
	}
	return p.change(allowed || p.Mode == Auto, "may change "+p.nameOf(abs)+", which undo cannot take back", rule)
}

// opening notes that the call, once it is let through, may have the file in this way.
func (d Decision) opening(access tool.Access, abs string) Decision {
	d.Opens = append(d.Opens, tool.Need{Access: access, Target: abs})
	return d
}

// inTemp reports whether a path lies in the sandbox's /tmp.
func (p Policy) inTemp(abs string) bool {
	_, inside := workspace.Within(p.Temp, abs)
	return p.Temp != "" && inside
}

// OpensGuarded reports whether a rule allows reading a file although it is guarded.
func (p Policy) OpensGuarded(abs string) bool { return p.opens(abs, func(string) bool { return true }) }

func (p Policy) hiddenAs(abs string) string {
	if p.HiddenAs == nil {
		return ""
	}
	return p.HiddenAs(abs)
}

// Protects reports whether a file is guarded from edits, or denied to them.
func (p Policy) Protects(abs string) bool {
	_, denied := p.denies("edit", abs)
	return denied || p.runsLater(abs)
}

// FileRules returns a text that changes whenever Denies or Protects could.
func (p Policy) FileRules() string {
	return fmt.Sprintf("%q %q %q", texts(p.Deny), p.HookFiles, p.Added)
}

// ForManyFiles returns the policy with its deny rules' links followed once, as they lead now.
// That makes it quick to ask about many files.
func (p Policy) ForManyFiles() Policy {
	p.Deny = slices.Clone(p.Deny)
	for i, rule := range p.Deny {
		if rule.tool == "read" || rule.tool == "edit" {
			root, _ := rule.judged(p.Root, p.Root)
			p.Deny[i].resolved = resolveGlob(rule.pattern, root, true)
		}
	}
	return p
}

// DeniedPlaces finds what is denied to reading and may lie where no search of the workspace goes. It returns
// the files and folders that rules name outright, and the folders below which they deny some files.
func (p Policy) DeniedPlaces() (paths, below []string) {
	for _, rule := range p.Deny {
		if rule.tool != "read" || rule.pattern == "" {
			continue
		}
		base, rest := doublestar.SplitPattern(strings.TrimSuffix(path.Clean(rule.pattern), "/**"))
		dir := workspace.Resolve(p.Root, base+"/")
		if strings.Contains(rest, "**") {
			// The sandbox hides the home folder, and the whole disk is too much to search.
			home := workspace.Resolve(p.Root, "~/")
			_, inHome := workspace.Within(home, dir)
			if _, holdsHome := workspace.Within(dir, home); p.folderOf(dir) != "" || !inHome && !holdsHome {
				below = append(below, dir)
			}
			continue
		}
		matches, _ := doublestar.FilepathGlob(escapeAny(filepath.ToSlash(dir), `\*?[]{}`) + "/" + rest) // A bad pattern matches nothing.
		for _, match := range matches {
			abs := workspace.Resolve(p.Root, match)
			if _, holdsWorkspace := workspace.Within(abs, p.Root); !holdsWorkspace && p.Denies(abs) {
				paths = append(paths, abs)
			}
		}
	}
	return paths, below
}
