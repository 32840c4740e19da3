package trust

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agent-code/agent-code/shared/skill"
)

// IsPrivate reports whether the skill is, so that its next release will be unless it says otherwise.
func (n *Namespace) IsPrivate(name skill.Name) bool {
	p := n.lookUp(name)
	return p != nil && p.private
}

// Releases lists a skill's releases, withdrawn ones too, lowest version first.
func (n *Namespace) Releases(name skill.Name) []Release {
	p := n.lookUp(name)
	if p == nil {
		return nil
	}
	return p.describeAll(name, n.saltOf(p, name))
}

func (n *Namespace) saltOf(p *published, name skill.Name) Salt {
	if p.name != "" {
		return p.salt
	}
	return n.namingKey.Salt(name)
}

// Readable is Releases without the private ones that have not been disclosed.
func (n *Namespace) Readable(name skill.Name) []Release {
	return slices.DeleteFunc(n.Releases(name), func(r Release) bool { return !r.Readable() })
}

// AllReleases lists every skill's, by name. Those whose names are not known come last, by tag.
func (n *Namespace) AllReleases() (all []Release) {
	skills := slices.Collect(maps.Values(n.named))
	for _, p := range n.tagged {
		if !p.revealed {
			skills = append(skills, p)
		}
	}
	slices.SortFunc(skills, func(a, b *published) int {
		const afterEveryName = "~"
		return cmp.Or(
			cmp.Compare(cmp.Or(a.name.Key(), afterEveryName), cmp.Or(b.name.Key(), afterEveryName)),
			slices.Compare(a.tag[:], b.tag[:]))
	})
	for _, p := range skills {
		all = append(all, p.describeAll(p.name, p.salt)...)
	}
	return all
}

// HasPrivate reports whether there is anything to disclose.
func (n *Namespace) HasPrivate() bool { return n.HasNamingKey() || n.everPrivate }

// Release returns one version, withdrawn or not.
func (n *Namespace) Release(name skill.Name, version skill.Version) (Release, bool) {
	p := n.lookUp(name)
	at, found := p.find(version)
	if !found {
		return Release{}, false
	}
	return p.describe(at, name, n.saltOf(p, name)), true
}

// Received is Release for someone who has kept the release's Salt. It needs no disclosure, so
// they see a withdrawal even after they have lost the right to read the skill.
func (n *Namespace) Received(name skill.Name, salt Salt, version skill.Version) (Release, bool) {
	p := n.tagged[salt.Tag(name)]
	if at, found := p.find(version); found {
		return p.describe(at, name, salt), true
	}
	return n.Release(name, version)
}

// About returns the release that a statement makes or withdraws.
func (n *Namespace) About(s Statement) (Release, bool) {
	p := n.subject(s)
	at, found := p.find(s.Version)
	if !found {
		return Release{}, false
	}
	return p.describe(at, p.name, p.salt), true
}

// Resolve returns the highest readable release that ref allows and that is not withdrawn. Without a
// range that is a pre-release only if the skill has no other.
func (n *Namespace) Resolve(ref skill.Ref) (Release, bool) {
	releases := n.Readable(ref.Name)
	anyWillDo := ref.Range == "" && OnlyPrereleases(releases)
	for _, release := range slices.Backward(releases) {
		if release.Withdrawal.Level == "" && (anyWillDo || ref.Allows(release.Version)) {
			return release, true
		}
	}
	return Release{}, false
}

// OnlyPrereleases reports whether none of releases is an ordinary one.
func OnlyPrereleases(releases []Release) bool {
	return !slices.ContainsFunc(releases, func(r Release) bool { return !r.Version.Prerelease() })
}

// Withdrawable lists the releases that withdrawing ref to level would change. Without a range that
// is every version. It includes those that were not disclosed, or a registry could keep one standing.
func (n *Namespace) Withdrawable(ref skill.Ref, level Level) []Release {
	return slices.DeleteFunc(n.Releases(ref.Name), func(r Release) bool {
		return r.Withdrawal.Level.AtLeast(level) || ref.Range != "" && !ref.Allows(r.Version)
	})
}
