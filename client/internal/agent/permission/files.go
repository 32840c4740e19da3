package permission

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Readable reports whether a file may be searched by a search that was allowed for its folder.
// It is asked about every file there, so it opens only those that are named like keys.
func (p Policy) Readable(abs string) bool {
	return p.opens(abs, func(abs string) bool {
		return p.isOwn(abs) || secret.MayBeSecretFile(abs) && secret.FileHolds(abs) || p.isGuardedAsOther(abs)
	})
}

// Showable reports whether a file's content may be shown unasked. Unlike Readable, it reads the file.
func (p Policy) Showable(abs string) bool { return p.opens(abs, p.isSecret) }

func (p Policy) opens(abs string, guarded func(string) bool) bool {
	_, denied := p.denies("read", abs)
	return !denied && (p.Mode == Bypass || !guarded(abs) || p.allows("read", abs, true))
}

// MayRead reports whether reading a file would be allowed unasked.
func (p Policy) MayRead(abs string) bool { return p.read(abs).Verdict == Allowed }

func (p Policy) read(abs string) Decision { return p.readUnless(abs, p.isSecret) }

func (p Policy) readUnless(abs string, guarded func(string) bool) Decision {
	if rule, denied := p.denies("read", abs); denied {
		return deniedBy(rule)
	}
	rule := exactPath("read", p.Root, abs)
	if p.Mode != Bypass && guarded(abs) {
		reason := "reads " + p.nameOf(abs) + ", which may hold secrets"
		return p.unless(p.allows("read", abs, true), reason, rule).opening(tool.Read, abs)
	}
	allowed := p.folderOf(abs) != "" || p.inTemp(abs) || p.isOpen(abs) || p.allows("read", abs, false)
	return p.unless(allowed, "reads "+abs+", outside the workspace", rule)
}

func (p Policy) edit(caller, abs string) Decision {
	if rule, denied := p.denies("edit", abs); denied {
		return deniedBy(rule)
	}
	rule, name, folder := exactPath("edit", p.Root, abs), p.nameOf(abs), p.folderOf(abs)
	byCaller := slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.names(caller) })
	switch {
	case p.inTemp(abs):
		name, _ = workspace.Within(p.Temp, abs)
		allowed := p.Mode.Exceeds(Ask) || byCaller || slices.Contains(p.Allow, p.AllEdits(p.Root))
		return p.change(allowed, "changes /tmp/"+name+" in the sandbox", p.AllEdits(p.Root))
	case p.runsLater(abs):
		reason := "changes " + name + ", which can make code run later"
		return p.change(p.allows("edit", abs, true), reason, rule).opening(tool.Edit, abs)
	case p.isPrivate(abs):
		return p.change(p.allows("edit", abs, true), "changes "+name+", which is among the agent's own settings and data", rule)
	case folder == "":
		return p.change(p.allows("edit", abs, false), "changes "+abs+", outside the workspace", rule)
	case p.Mode == Confined && folder != p.Root:
		reason := "changes " + name + ", which undo cannot take back"
		return p.change(byCaller || p.allows("edit", abs, false), reason, p.AllEdits(folder)).opening(tool.Edit, abs)
	}
	return p.change(p.Mode.Exceeds(Ask) || byCaller || p.allows("edit", abs, false), "changes "+name, p.AllEdits(folder))
}

// folders lists those that are worked in.
func (p Policy) folders() []string { return append([]string{p.Root}, p.Added...) }

// folderOf returns the one of them that holds a path, or "".
func (p Policy) folderOf(abs string) string {
	for _, folder := range p.folders() {
		if _, inside := workspace.Within(folder, abs); inside {
			return folder
		}
	}
	return ""
}

// nameOf is a path as the workspace has it, if it lies there.
func (p Policy) nameOf(abs string) string {
	if name, inside := workspace.Within(p.Root, abs); inside {
		return name
	}
	return abs
}

func (p Policy) denies(kind, abs string) (Rule, bool) {
	if len(p.Deny) == 0 {
		return Rule{}, false
	}
	from := cmp.Or(p.hiddenAs(abs), abs)
	for _, rule := range p.Deny {
		if rule.matchesPath(kind, p.Root, abs, true) || from != abs && rule.matchesPath(kind, p.Root, from, true) {
			return rule, true
		}
	}
	return Rule{}, false
}

func (p Policy) allows(kind, abs string, guarded bool) bool {
	covers := func(abs string) bool {
		return slices.ContainsFunc(p.Allow, func(r Rule) bool {
			return r.matchesPath(kind, p.Root, abs, false) && (!guarded || r.spellsOut(abs))
		})
	}
	if covers(abs) {
		return true
	}
	// A rule for .env opens the file that a link of that name leads to.
	from := p.hiddenAs(abs)
	return kind == "read" && guarded && p.folderOf(abs) != "" && from != "" && !secret.FileHolds(abs) && covers(from)
}

func (p Policy) isOpen(abs string) bool { return p.Open != nil && p.Open(abs) }

func (p Policy) isSecret(abs string) bool {
	return p.isOwn(abs) || secret.FileHolds(abs) || p.isGuardedAsOther(abs)
}

// isGuardedAsOther reports whether a file is guarded for another path than its own, or is a folder that is hidden
// because nobody can tell what it holds.
func (p Policy) isGuardedAsOther(abs string) bool {
	from := p.hiddenAs(abs)
	return from != "" && (from != abs || workspace.IsFolder(abs))
}

// isOwn reports whether a file is among the agent's own settings and data.
func (p Policy) isOwn(abs string) bool { return p.isPrivate(abs) && !p.isOpen(abs) }

// isPrivate lets someone work on a skill by making its folder the workspace.
func (p Policy) isPrivate(abs string) bool {
	_, inWorkspace := workspace.Within(p.Root, abs)
	return !p.inTemp(abs) && slices.ContainsFunc(p.Private, func(dir string) bool {
		_, inside := workspace.Within(dir, abs)
		rel, holdsWorkspace := workspace.Within(dir, p.Root)
		return inside && !(inWorkspace && holdsWorkspace && rel != ".")
	})
}

// runsLater reports whether git or an agent would take orders from the file.
func (p Policy) runsLater(abs string) bool {
	if slices.ContainsFunc(p.HookFiles, func(file string) bool { return strings.EqualFold(file, abs) }) {
		return true
	}
	parts := strings.Split(strings.ToLower(filepath.ToSlash(p.nameOf(abs))), "/")
	for i, part := range parts {
		switch part {
		case ".git", "agent_config.json", "agent-code.lock", ".mcp.json", ".claude.json":
			return true
		case ".agents", ".claude", ".codex":
			// An edit of another agent's settings could drop a deny rule, or add a hook.
			guarded := []string{"skills", "commands", "agents", "hooks", "hooks.json", "settings.json", "settings.local.json", "config.toml"}
			if i == len(parts)-1 || slices.Contains(guarded, parts[i+1]) || strings.HasSuffix(abs, ".rules") {
				return true
			}
		}
	}
	return false
}
