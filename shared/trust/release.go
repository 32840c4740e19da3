package trust

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// Visibility changes who may read a skill. A release without one leaves that as it is.
type Visibility string

// A new skill is Public unless its first release says otherwise.
const (
	Public  Visibility = "public"
	Private Visibility = "private"
)

// Level is how far a release is withdrawn.
type Level string

// A Yanked release is not chosen for new installs. A Deleted one has lost its files too. A
// Revoked one is also switched off wherever it is installed.
const (
	Yanked  Level = "yanked"
	Deleted Level = "deleted"
	Revoked Level = "revoked"
)

// AtLeast orders levels. The empty one, of a release that stands, is the lowest.
func (l Level) AtLeast(other Level) bool {
	order := []Level{"", Yanked, Deleted, Revoked}
	return slices.Index(order, l) >= slices.Index(order, other)
}

// Withdrawal is the zero value for a release that stands.
type Withdrawal struct {
	Level  Level  `json:"level"`
	Reason string `json:"reason,omitempty"`
	// Takedown reports that the operator withdrew it. It is worked out, not stated.
	Takedown bool `json:"takedown,omitempty"`
	// Sealed is set if the log has the reason only as a hash. Reason is then empty until it is disclosed.
	Sealed string `json:"-"`
}

func (w Withdrawal) String() string {
	text := string(w.Level)
	if w.Takedown {
		text += " by the registry's operator"
	}
	if w.Reason != "" {
		text += ": " + w.Reason
	}
	return text
}

// Release binds a name and version to a digest, for ever.
type Release struct {
	Publisher skill.Publisher
	// Name is empty while only the skill's tag is known.
	Name    skill.Name
	Version skill.Version
	// Digest is zero for a release under a tag, until it is disclosed. Binds needs no disclosure.
	Digest bundle.Digest
	// Signer is a key of the account By, which is the publisher unless that is a team.
	Signer Key
	By     skill.Publisher
	Time   time.Time
	// Private reports that it was PublishedPrivate, which is for ever, or that its skill is private now.
	Private, PublishedPrivate bool
	Withdrawal                Withdrawal
	// Tag is the skill's, if it has one. Salt is set only for a release that was logged under it.
	Tag  Tag
	Salt Salt

	// sealed is what the log has in the digest's place, for a release under a tag.
	sealed    *bundle.Digest
	disclosed bool
}

// Binds reports whether digest is the one that was signed.
func (r Release) Binds(digest bundle.Digest) bool {
	if r.sealed == nil {
		return digest == r.Digest
	}
	return r.Salt.seal(r.Version, digest) == *r.sealed
}

// Readable reports that it is public, or has been disclosed.
func (r Release) Readable() bool { return !r.Private || r.disclosed }

// Ref is "publisher/name", with the tag for a name that is not known.
func (r Release) Ref() string {
	return skill.Ref{Publisher: r.Publisher, Name: cmp.Or(r.Name, r.Tag.Short())}.Path()
}

func (r Release) String() string { return r.Ref() + "@" + string(r.Version) }

// published is one skill: its history under its name, under its tag, or both.
type published struct {
	// name is from the log or from a disclosure, and else empty. With a tag, salt comes with it.
	name skill.Name
	salt Salt
	tag  Tag
	// revealed reports that the log ties the name to the tag.
	revealed bool
	private  bool
	// releases is sorted by version.
	releases []Release
}

func (p *published) find(version skill.Version) (at int, found bool) {
	if p == nil {
		return 0, false
	}
	return slices.BinarySearchFunc(p.releases, version, func(r Release, v skill.Version) int { return r.Version.Compare(v) })
}

// describe completes a release with what holds for the whole skill, as far as the caller knows it.
func (p *published) describe(at int, name skill.Name, salt Salt) Release {
	r := p.releases[at]
	r.Name, r.Tag, r.Private = cmp.Or(r.Name, p.name, name), p.tag, r.PublishedPrivate || p.private
	if r.sealed != nil {
		r.Salt = salt
	}
	return r
}

func (p *published) describeAll(name skill.Name, salt Salt) []Release {
	all := make([]Release, len(p.releases))
	for at := range all {
		all[at] = p.describe(at, name, salt)
	}
	return all
}

// subject returns the skill that a statement is about, by the log alone, or nil.
func (n *Namespace) subject(s Statement) *published {
	if s.Tag.IsZero() {
		return n.named[s.Name.Key()]
	}
	return n.tagged[s.Tag]
}

// authorize checks that the signer may act on the skill with that name or tag, in a team with one of roles.
func (n *Namespace) authorize(s Statement, name skill.Name, tag Tag, roles ...Role) error {
	account := n
	if n.IsTeam() || s.By != "" {
		account = n.state.namespaces[s.By]
		if account == nil || !slices.Contains(roles, n.members[s.By]) {
			return fmt.Errorf("%w: that takes the role %s in %s", ErrNotAuthorized, roles[0], n.name)
		}
	}
	if !account.Live(s.Signer) {
		return fmt.Errorf("%w: %s is not a live key of %s", ErrNotAuthorized, s.Signer.Short(), account.name)
	}
	if scope := account.keys[account.indexOf(s.Signer)].Scope; !scope.Publishes(n.name, name, tag) {
		return fmt.Errorf("%w: the token is limited to %s", ErrNotAuthorized, scope)
	}
	return nil
}

// authorizeSubject is authorize for the statement's skill, which a scope may know in either way once it is revealed.
func (n *Namespace) authorizeSubject(s Statement, roles ...Role) error {
	if p := n.subject(s); p != nil && p.revealed {
		return n.authorize(s, p.name, p.tag, roles...)
	}
	return n.authorize(s, s.Name, s.Tag, roles...)
}

func (n *Namespace) release(s Statement) error {
	if err := n.authorizeSubject(s, Publisher, Owner); err != nil {
		return err
	}
	p, tagged := n.subject(s), !s.Tag.IsZero()
	if p == nil {
		// Otherwise a name could get a second history beside that of its tag.
		if tagged != n.HasNamingKey() {
			return fmt.Errorf("%w: with a naming key a skill begins under a tag or with a reveal, and without one by name", ErrStale)
		}
		p = &published{name: s.Name, tag: s.Tag}
	}
	at, used := p.find(s.Version)
	if used {
		return fmt.Errorf("%s: %w", p.describe(at, "", Salt{}), ErrVersionUsed)
	}
	p.private = tagged || s.Visibility == Private || p.private && s.Visibility != Public
	n.everPrivate = n.everPrivate || p.private
	r := Release{
		Publisher: n.name, Name: s.Name, Version: s.Version, Digest: s.Digest,
		Signer: s.Signer, By: cmp.Or(s.By, n.name), Time: s.Time, PublishedPrivate: p.private,
	}
	if tagged {
		sealed := s.Digest
		r.Digest, r.sealed = bundle.Digest{}, &sealed
		n.tagged[s.Tag] = p
	} else {
		n.named[s.Name.Key()] = p
	}
	p.releases = slices.Insert(p.releases, at, r)
	return nil
}

func (n *Namespace) withdraw(s Statement) error {
	withdrawal, roles := s.Withdrawal, []Role{Owner}
	if withdrawal.Level == Yanked {
		roles = []Role{Publisher, Owner}
	}
	withdrawal.Takedown = s.By == "" && n.state.key.signs(s.Signer)
	if !withdrawal.Takedown {
		if err := n.authorizeSubject(s, roles...); err != nil {
			return err
		}
	}
	return n.Hold(s, withdrawal)
}

// Hold raises, on the caller's own authority, the withdrawal of the release that a statement is
// about. A client uses it to keep in force what a restored registry has lost.
func (n *Namespace) Hold(about Statement, withdrawal Withdrawal) error {
	p := n.subject(about)
	at, found := p.find(about.Version)
	if !found {
		return fmt.Errorf("%w as %s/%s@%s", ErrNoRelease, n.name, cmp.Or(about.Name, about.Tag.Short()), about.Version)
	}
	if now := p.describe(at, "", Salt{}); now.Withdrawal.Level.AtLeast(withdrawal.Level) {
		return fmt.Errorf("%w, and %s is %s", ErrWithdrawn, now, now.Withdrawal.Level)
	}
	if isSealed(withdrawal.Reason) {
		withdrawal.Reason, withdrawal.Sealed = "", withdrawal.Reason
	}
	p.releases[at].Withdrawal = withdrawal
	return nil
}
