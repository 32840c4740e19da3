package manage

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/agent-code/agent-code/client/internal/extension/source"
	"github.com/agent-code/agent-code/shared/skill"
)

// IncludeHint goes with a list of what was left out.
const IncludeHint = "To publish a file that is left out, put !PATH on a line of the skill's " + source.IgnoreFile + "."

// Preview is all that a person should see of a release before it is signed. The files come last,
// since they may be many.
func (p *Publication) Preview() string {
	lines := []string{fmt.Sprintf("%s@%s, %s, from %s", p.Ref, p.Version, visibilityOf(p.Private), p.Path)}
	if effect := p.Effect(); effect != "" {
		lines = append(lines, effect)
	}
	for _, warning := range p.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, finding := range p.Findings {
		lines = append(lines, "finding: "+finding.String())
	}
	if len(p.LeftOut) > 0 {
		lines = append(lines, "left out: "+strings.Join(p.LeftOut, ", "))
	}
	lines = append(lines, english.Plural(len(p.Contents), "file", "")+":")
	for _, file := range p.Contents {
		lines = append(lines, "  "+file.Path)
	}
	return strings.Join(lines, "\n  ")
}

// Effect says what the release does to the skill's earlier versions, if anything.
func (p *Publication) Effect() string {
	switch {
	case len(p.Hides) > 0:
		return fmt.Sprintf("this hides the public %s too. Strangers can then neither install nor update the skill, "+
			"and the copies that they have stay. A public release brings it back.", listVersions(p.Hides))
	case len(p.Shows) > 0:
		return fmt.Sprintf("this makes the %s public again. Those that were published privately stay private.", listVersions(p.Shows))
	}
	return ""
}

func listVersions(versions []skill.Version) string {
	words := make([]string, len(versions))
	for i, version := range versions {
		words[i] = string(version)
	}
	return english.PluralWord(len(words), "version", "") + " " + english.WordSeries(words, "and")
}
