// Package permission decides whether a tool call is allowed, must be asked about, or is refused.
//
// Judging a command by its text is a convenience that spares the person questions. It is
// no boundary: an allowed program can do whatever its runner lets it.
package permission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// Mode says what the agent may do unasked.
type Mode string

// The modes, from the most careful.
const (
	Plan        Mode = "plan"
	Ask         Mode = "ask"
	AcceptEdits Mode = "accept-edits"
	Confined    Mode = "confined"
	Auto        Mode = "auto"
	Bypass      Mode = "bypass"
)

func modes() []Mode { return []Mode{Plan, Ask, AcceptEdits, Confined, Auto, Bypass} }

// Exceeds reports whether m lets the agent do more unasked than other does.
func (m Mode) Exceeds(other Mode) bool {
	return slices.Index(modes(), m) > slices.Index(modes(), other)
}

// ParseMode reads a mode in any letter case.
func ParseMode(s string) (Mode, error) {
	if mode := Mode(strings.ToLower(s)); slices.Contains(modes(), mode) {
		return mode, nil
	}
	return "", fmt.Errorf("%q is not a permission mode: use plan, ask, accept-edits, confined, auto or bypass", s)
}

// Verdict is a decision's outcome. A stricter one is greater.
type Verdict int

// The verdicts.
const (
	Allowed Verdict = iota
	MustAsk
	Denied
)

// Decision is the policy's answer about one call.
type Decision struct {
	Verdict Verdict
	// Reason completes "it ...", for a verdict other than Allowed.
	Reason string
	// Rules are those that a person would write to allow this kind of action.
	Rules []Rule
	// Changes reports that the call may change something.
	Changes bool
	// Opens has the guarded files that the call needs, and that letting it through opens to it.
	Opens []tool.Need
}

// and combines the decisions about two parts of one call.
func (d Decision) and(other Decision) Decision {
	const maxReason, more = 400, ", and more"
	switch {
	case other.Verdict > d.Verdict:
		d.Verdict, d.Reason = other.Verdict, other.Reason
	case other.Verdict != MustAsk || d.Verdict != MustAsk || strings.Contains(d.Reason, other.Reason) || strings.HasSuffix(d.Reason, more):
	case len(d.Reason) > maxReason:
		d.Reason += more
	default:
		// One yes covers it all, so the question must name it all.
		d.Reason += ", and " + other.Reason
	}
	for _, rule := range other.Rules {
		if !slices.Contains(d.Rules, rule) {
			d.Rules = append(d.Rules, rule)
		}
	}
	d.Changes = d.Changes || other.Changes
	d.Opens = append(d.Opens, other.Opens...)
	return d
}

// Policy is everything that a decision depends on. Deciding changes nothing, though it
// looks at the file system to see where paths lead.
type Policy struct {
	Mode        Mode
	Allow, Deny []Rule
	// Root is the workspace, with its links resolved.
	Root string
	// Added are further folders that count as the workspace does.
	Added []string
	// HookFiles are the scripts that hooks run. They are guarded from edits.
	HookFiles []string
	// Env is the environment that commands run in.
	Env environ.Env
	// Private are the folders of the agent's own settings and data.
	Private []string
	// Open reports whether a path may always be read, as an installed skill's may. It may be nil.
	Open func(abs string) bool
	// Confined reports whether a sandbox keeps commands in. It is asked only when that matters, and may be nil.
	Confined func() bool
	// LacksSandbox reports whether commands would run unconfined although the person has not chosen
	// that. It is asked only when that matters, and may be nil.
	LacksSandbox func() bool
	// Unenforced says why a mode cannot count on the sandbox that there is, or is "". It may be nil.
	Unenforced func(Mode) string
	// Unfiltered reports whether a skill would get more of the network than it has declared. It may be nil.
	Unfiltered func(skill string) bool
	// HiddenAs returns the path by which a file is known to be guarded or denied, or "". It may be nil.
	HiddenAs func(abs string) string
	// Temp is the folder that confined commands have as /tmp, or "".
	Temp string
	// AskGit runs a read-only git command in a folder. It is asked only about a diff, and may be nil.
	AskGit func(dir string, args []string) ([]byte, error)
	// RootInside is the name that commands have for Root, if it is another.
	RootInside string
}

// Decide judges a call of the named tool.
func (p Policy) Decide(name string, needs []tool.Need) Decision {
	if at := slices.IndexFunc(p.Deny, func(r Rule) bool { return r.names(name) }); at >= 0 {
		return deniedBy(p.Deny[at])
	}
	var decision Decision
	for _, need := range needs {
		decision = decision.and(p.decideNeed(name, need))
	}
	return decision
}

func (p Policy) decideNeed(name string, need tool.Need) Decision {
	switch need.Access {
	case tool.Read:
		return p.read(need.Target)
	case tool.Edit:
		return p.edit(name, need.Target)
	case tool.Shell:
		return p.shell(need.Target)
	case tool.Code:
		return p.skillCode(name, need)
	case tool.Instructions:
		return p.refuseOwner("skill", need.Target)
	case tool.Agent:
		return p.refuseOwner("agent", need.Target)
	case tool.Unchecked:
		return Decision{Verdict: MustAsk, Reason: need.Target}
	case tool.Addon:
		return p.foreign(name, "addon", need.Target, "runs the code of the add-on ", exactText("addon", need.Target))
	case tool.MCP:
		// Servers mix tools that read with tools that delete, so an answer holds for one tool.
		return p.foreign(name, "mcp", need.Target, "calls the MCP server ", Rule{tool: strings.ToLower(name)})
	case tool.Confirm:
		decision := p.change(false, "must be approved each time", Rule{})
		decision.Rules = nil
		return decision
	case tool.Web:
		return p.web(name, need)
	case tool.Connect:
		return p.connect(need.Target)
	case tool.Unsaved:
		return p.unsaved(need.Target)
	case tool.PrivateHost:
		return p.privateHost(need.Target)
	case tool.Unconfined:
		return p.unconfined(need.Target)
	case tool.Remote:
		return p.elsewhere("remote_shell", "runs a command on another machine", need.Target, p.Mode == Auto)
	}
	return Decision{Verdict: Denied, Reason: "needs a permission that is not known"}
}

// foreign judges a tool that is not ours. Rules of the given kind name its owner.
func (p Policy) foreign(name, kind, owner, reason string, offered Rule) Decision {
	if refusal := p.refuseOwner(kind, owner); refusal.Verdict == Denied {
		return refusal
	}
	byRule := slices.ContainsFunc(p.Allow, func(r Rule) bool { return r.matchesText(kind, owner) || r.names(name) })
	if kind == "skill" {
		if p.Unfiltered != nil && p.Unfiltered(owner) {
			return p.change(byRule, reason+owner+", which this sandbox cannot keep to its declared hosts", offered)
		}
		return p.change(byRule || p.runsUnasked(), reason+owner, offered)
	}
	// Add-ons and servers never run in a sandbox, so the lack of one changes nothing for them.
	return p.change(byRule || p.Mode == Auto, reason+owner, offered)
}

// refuseOwner applies the deny rules about a skill, an add-on or a server.
func (p Policy) refuseOwner(kind, owner string) Decision {
	if at := slices.IndexFunc(p.Deny, func(r Rule) bool { return r.deniesOwner(kind, owner) }); at >= 0 {
		return deniedBy(p.Deny[at])
	}
	return Decision{}
}

// change decides about something that may change the world, which no rule allows in Plan Mode.
func (p Policy) change(allowed bool, reason string, rule Rule) Decision {
	decision := p.unless(allowed && p.Mode != Plan, reason, rule)
	decision.Changes = true
	return decision
}

// unless asks, where the mode has questions at all.
func (p Policy) unless(allowed bool, reason string, rule Rule) Decision {
	switch {
	case allowed || p.Mode == Bypass:
		return Decision{}
	case p.Mode == Plan:
		return Decision{Verdict: Denied, Reason: reason + ", which plan mode does not allow"}
	}
	return Decision{Verdict: MustAsk, Reason: reason, Rules: []Rule{rule}}
}

func deniedBy(rule Rule) Decision {
	return Decision{Verdict: Denied, Reason: "is denied by the rule " + rule.String()}
}
