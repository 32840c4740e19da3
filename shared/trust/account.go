package trust

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/shared/skill"
)

// MachineKey is a key that the root key has authorised to sign releases and requests. One
// with a Scope is a token's.
type MachineKey struct {
	Key     Key
	Label   string
	Scope   Scope
	Added   time.Time
	Revoked bool
	// Expires is when the registry stops taking a token, and zero for never. No rule here looks
	// at it, because a log does not prove when a statement was made.
	Expires time.Time
}

// Expired reports whether the key's time has run out.
func (k MachineKey) Expired(now time.Time) bool { return !k.Expires.IsZero() && !now.Before(k.Expires) }

const expiryMark = ", until "

// LabelUntil returns the label of a token that expires. A long one is shortened to make room.
func LabelUntil(label string, expires time.Time) string {
	suffix := expiryMark + expires.UTC().Format(time.RFC3339)
	return skill.Shorten(label, MaxLabelLength-len(suffix)) + suffix
}

func newMachineKey(s Statement) MachineKey {
	key := MachineKey{Key: s.Key, Label: s.Label, Scope: s.Scope, Added: s.Time}
	at := strings.LastIndex(s.Label, expiryMark)
	if at < 0 || s.Scope == "" {
		return key
	}
	if expires, err := time.Parse(time.RFC3339, s.Label[at+len(expiryMark):]); err == nil {
		key.Label, key.Expires = s.Label[:at], expires
	}
	return key
}

func (n *Namespace) changeKeys(s Statement) error {
	switch {
	case s.By != "" || n.IsTeam():
		return fmt.Errorf("%w: only an account has keys, and only it changes them", ErrNotAuthorized)
	case s.Kind == KindPublisher:
		n.root, n.used[s.Signer] = s.Signer, true
		return nil
	case s.Signer != n.root && (s.Kind != KindKeyRevoke || s.Signer != s.Key):
		return fmt.Errorf("%w: %s is not the root key of %s", ErrNotAuthorized, s.Signer.Short(), n.name)
	case s.Previous != n.head:
		return ErrStale
	case s.Kind == KindKeyRevoke:
		if !n.Live(s.Key) {
			return fmt.Errorf("%w: %s is not a live key of %s", ErrKeyState, s.Key.Short(), n.name)
		}
		n.keys[n.indexOf(s.Key)].Revoked = true
		return nil
	case n.used[s.Key]:
		// A key has one life, so that revoking or replacing it is final.
		return fmt.Errorf("%w: %s was used before", ErrKeyState, s.Key.Short())
	case s.Kind == KindKeyAdd:
		n.keys = append(n.keys, newMachineKey(s))
	default:
		n.root = s.Key
	}
	n.used[s.Key] = true
	return nil
}

func (n *Namespace) indexOf(key Key) int {
	return slices.IndexFunc(n.keys, func(k MachineKey) bool { return k.Key == key })
}

// Root is an account's current root key.
func (n *Namespace) Root() Key { return n.root }

// Keys lists every machine key and token, oldest first.
func (n *Namespace) Keys() []MachineKey { return slices.Clone(n.keys) }

// KeyOf returns a key of this account, or of one that signs for this team and has been replayed with it.
func (n *Namespace) KeyOf(account skill.Publisher, key Key) (MachineKey, bool) {
	owner := n.state.namespaces[account]
	if owner == nil || owner.indexOf(key) < 0 {
		return MachineKey{}, false
	}
	return owner.keys[owner.indexOf(key)], true
}

// Live reports whether key is one of those, and has not been revoked.
func (n *Namespace) Live(key Key) bool {
	at := n.indexOf(key)
	return at >= 0 && !n.keys[at].Revoked
}
