package permission

import (
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

// web counts as a command, because an address can carry data out. It changes nothing here,
// so requests may run side by side.
func (p Policy) web(name string, need tool.Need) Decision {
	host := need.Target
	if rule, denied := p.Forbids(host, ""); denied {
		return deniedBy(rule)
	}
	allowed := p.Mode == Auto || p.Mode == Confined && need.InSandbox ||
		slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.matchesHost(host) || r.names(name) })
	reason := "makes requests to " + host
	if host == "file" {
		reason = "opens a file whose scripts can make requests to any public host"
	}
	return p.unless(allowed && p.Mode != Plan, reason, exactText("web", host))
}

func (p Policy) privateHost(hostport string) Decision {
	matches := func(r Rule) bool { return r.matchesPrivate(hostport) }
	if at := slices.IndexFunc(p.Deny, matches); at >= 0 {
		return deniedBy(p.Deny[at])
	}
	allowed := slices.ContainsFunc(p.Allow, matches) && p.Mode != Plan
	return p.unless(allowed, "reaches "+hostport+", on this machine or its own network", exactText("host", hostport))
}

// Forbids finds a deny rule against a host that no call need have named, such as that of a
// redirect. The hostport is empty unless the address is private.
func (p Policy) Forbids(host, hostport string) (Rule, bool) {
	for _, rule := range p.Deny {
		if rule.matchesHost(host) || hostport != "" && rule.matchesPrivate(hostport) {
			return rule, true
		}
	}
	return Rule{}, false
}

func (r Rule) matchesHost(host string) bool { return r.matchesText("web", host) }

// matchesPrivate takes localhost and its two addresses for one another, as approvals do.
func (r Rule) matchesPrivate(hostport string) bool {
	r.pattern = strings.ToLower(r.pattern)
	colon := max(strings.LastIndexByte(hostport, ':'), 0)
	names := []string{hostport[:colon]}
	switch names[0] {
	case "localhost":
		names = append(names, "127.0.0.1", "[::1]")
	case "127.0.0.1", "[::1]":
		names = append(names, "localhost")
	}
	return slices.ContainsFunc(names, func(name string) bool { return r.matchesText("host", name+hostport[colon:]) })
}

// unconfined judges a line that leaves the sandbox. The files that it names are this machine's.
func (p Policy) unconfined(line string) Decision {
	p.Confined, p.RootInside = nil, ""
	commands, _ := shellline.Parse(line) // elsewhere refuses what does not parse.
	for _, command := range commands {
		if paths := p.paths(command); paths.Verdict == Denied {
			return paths
		}
	}
	if refusal := p.mentions(line, commands).and(p.diffs(commands)).and(p.handedOn(commands)); refusal.Verdict == Denied {
		return refusal
	}
	return p.elsewhere("unconfined", "runs a command outside the sandbox", line, false)
}

// elsewhere judges a line that runs outside the active runner, under rules of its own kind.
// No command is harmless there, and what the person denies to the shell is denied there too.
func (p Policy) elsewhere(kind, reason, line string, byMode bool) Decision {
	commands, err := shellline.Parse(line)
	if refusal := p.unparsed(err); refusal.Verdict == Denied {
		return refusal
	}
	if refusal := p.refuse(line, commands, "shell", kind); refusal.Verdict == Denied {
		return refusal
	}
	whole := exactText(kind, line)
	covered := len(commands) > 0
	for _, command := range commands {
		covered = covered && len(command.Redirects) == 0 && slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.matchesText(kind, command.Text) })
	}
	return p.change(byMode || covered || slices.Contains(p.Allow, whole) || slices.Contains(p.Allow, Rule{tool: kind}), reason, whole)
}
