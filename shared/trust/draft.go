package trust

import (
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// ErrNeedsNamingKey means that the namespace must get a naming key, or have it disclosed, first.
var ErrNeedsNamingKey = errors.New("that takes the namespace's naming key")

// Next starts a statement that follows the current state.
func (n *Namespace) Next(kind Kind, now time.Time) Statement {
	s := Statement{Registry: n.state.key.Registry(), Namespace: n.name, Kind: kind, Time: now.UTC().Truncate(time.Second)}
	if kind.chained() {
		s.Previous = n.head
	}
	return s
}

// Publication is a release that is about to be signed, by a key with that Scope.
type Publication struct {
	Name       skill.Name
	Version    skill.Version
	Digest     bundle.Digest
	Visibility Visibility
	Scope      Scope
}

// NextRelease returns the statements that publish p, the release last. They spell out a private
// skill's name only if the log has it already, in a release or in the signer's scope.
func (n *Namespace) NextRelease(p Publication, now time.Time) ([]Statement, error) {
	release := n.Next(KindRelease, now)
	release.Name, release.Version, release.Digest, release.Visibility = p.Name, p.Version, p.Digest, p.Visibility
	private := p.Visibility == Private || p.Visibility == "" && n.IsPrivate(p.Name)
	conceal := private && !p.Scope.spellsOut(n.name, p.Name)
	switch {
	case n.InLog(p.Name), !conceal && !n.HasNamingKey():
		return []Statement{release}, nil
	case n.namingKey == nil:
		return nil, fmt.Errorf("%s/%s: %w", n.name, p.Name, ErrNeedsNamingKey)
	}
	salt := n.namingKey.Salt(p.Name)
	if !conceal {
		return []Statement{n.nextReveal(p.Name, salt, now), release}, nil
	}
	release.Name, release.Visibility = "", ""
	release.Tag, release.Digest = salt.Tag(p.Name), salt.seal(p.Version, p.Digest)
	return []Statement{release}, nil
}

func (n *Namespace) nextReveal(name skill.Name, salt Salt, now time.Time) Statement {
	s := n.Next(KindReveal, now)
	s.Name, s.Salt = name, salt
	return s
}

// NextWithdrawal returns the statements that withdraw r, for a key with that scope, the withdrawal
// last. They hold the reason for a private release only as a hash, and then it is returned too.
func (n *Namespace) NextWithdrawal(r Release, w Withdrawal, scope Scope, now time.Time) ([]Statement, *PrivateReason) {
	s := n.Next(KindWithdraw, now)
	s.Name, s.Version, s.Withdrawal = r.Name, r.Version, w
	var reason *PrivateReason
	if r.Private && w.Reason != "" {
		reason = &PrivateReason{Text: w.Reason}
		rand.Read(reason.Salt[:])
		s.Withdrawal.Reason = reason.Sealed()
	}
	switch {
	case n.InLog(r.Name):
	case r.Name != "" && scope.spellsOut(n.name, r.Name):
		return []Statement{n.nextReveal(r.Name, r.Salt, now), s}, reason
	default:
		s.Name, s.Tag = "", r.Tag
	}
	return []Statement{s}, reason
}
