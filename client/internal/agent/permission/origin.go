package permission

import (
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

// originMark stands between the name and the origin in a remembered "skill(NAME from ORIGIN)".
const originMark = " from "

// skillCode judges running a skill's code. A rule that the person wrote goes by the skill's name.
// One that remembers an answer goes by its origin too, so that a namesake is asked about anew.
func (p Policy) skillCode(name string, need tool.Need) Decision {
	const reason = "runs the code of the skill "
	remembered := exactText("skill", need.Target)
	if need.Origin != "" {
		remembered = exactText("skill", need.Target+originMark+need.Origin)
	}
	decision := p.foreign(name, "skill", need.Target, reason, remembered)
	if decision.Verdict == MustAsk && slices.Contains(p.Allow, remembered) {
		return p.change(true, reason+need.Target, remembered)
	}
	return decision
}

// byName is the rule as a person would write it, without an origin.
func (r Rule) byName() Rule {
	if r.tool == "skill" {
		r.pattern, _, _ = strings.Cut(r.pattern, originMark)
	}
	return r
}

// BindToOrigin returns a remembered "skill(NAME)" as a rule for the origin that originOf gives the
// name. Any other rule is returned as it is.
func BindToOrigin(text string, originOf func(name string) string) string {
	rules, err := ParseSaved(text)
	if err != nil || rules[0].tool != "skill" || rules[0].pattern == "" || rules[0] != rules[0].byName() {
		return text
	}
	name := strings.NewReplacer(`\\`, `\`, `\*`, "*").Replace(rules[0].pattern)
	return exactText("skill", name+originMark+originOf(name)).String()
}
