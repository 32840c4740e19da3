package manage

import (
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// chooseVersion takes the version that was asked for, else the one that the skill states,
// else the next patch. Content that is published already is not published again, unless a
// new version is asked for or stated.
func (p *Publication) chooseVersion(options PublishOptions, namespace *trust.Namespace) error {
	asked, releases, private := options.Version, namespace.Releases(p.info.Name), namespace.IsPrivate(p.info.Name)
	// Only a new release can change who may read a skill, or stand in for a withdrawn one.
	same := func(r trust.Release) bool {
		return r.Binds(p.manifest.Digest()) && r.Withdrawal.Level == "" && private == p.Private
	}
	if p.Version = asked; asked == "" {
		p.Version = p.info.Version
	}
	if len(releases) == 0 {
		if p.Version == "" {
			p.Version = skill.FirstVersion
		}
		return nil
	}
	newest := releases[len(releases)-1]
	at := slices.IndexFunc(releases, func(r trust.Release) bool { return r.Version == p.Version })
	switch {
	case at >= 0 && same(releases[at]):
		p.Status = Unchanged
	case asked == "" && same(newest):
		p.Status, p.Version = Unchanged, newest.Version
	case at >= 0 && private != p.Private && options.NextVersion:
		p.Version = freeAfter(p.Version, releases)
	case at >= 0 && private != p.Private:
		return fmt.Errorf("%s stays %s: only a new version changes that, and %s is used\nAdd --version %s.",
			p.Ref, visibilityOf(private), p.Version, freeAfter(p.Version, releases))
	case at >= 0 && releases[at].Binds(p.manifest.Digest()):
		return fmt.Errorf("%s is published already, and cannot be changed or brought back\nPublish it as a new version, with --version %s.",
			releases[at], newest.Version.NextPatch())
	case at >= 0:
		return fmt.Errorf("%s is already published with other content, and a version is never reused\nRaise the version in %s, or add --version %s.",
			releases[at], skill.DocumentFile, newest.Version.NextPatch())
	case p.Version == "" && newest.Binds(p.manifest.Digest()):
		p.Version = freeAfter(newest.Version, releases)
	case p.Version == "":
		p.Version = newest.Version.NextPatch()
	case p.Version.Compare(newest.Version) < 0 && newest.Withdrawal.Level == "" && !newest.Version.Prerelease():
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s is lower than %s, so an install gets it only by naming it", p.Version, newest.Version))
	}
	return nil
}

// freeAfter numbers a release that has the files of version: the next patch that is not used, or
// for a pre-release another pre-release.
func freeAfter(version skill.Version, releases []trust.Release) skill.Version {
	for n := 1; ; n++ {
		next := skill.Version(fmt.Sprintf("%s.%d", version, n))
		if !version.Prerelease() {
			version = version.NextPatch()
			next = version
		}
		if !slices.ContainsFunc(releases, func(r trust.Release) bool { return r.Version == next }) {
			return next
		}
	}
}
