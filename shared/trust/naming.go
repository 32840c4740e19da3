package trust

import (
	"fmt"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// addNamingKey takes a key that may publish any skill here, since it decides for all of them.
func (n *Namespace) addNamingKey(s Statement) error {
	if err := n.authorize(s, "", Tag{}, Publisher, Owner); err != nil {
		return err
	}
	if n.HasNamingKey() {
		return fmt.Errorf("%w: %s has a naming key already", ErrStale, n.name)
	}
	n.namingHash = &s.Hash
	return nil
}

// reveal makes a name and its tag one skill. Repeating it changes nothing.
func (n *Namespace) reveal(s Statement) error {
	tag := s.Salt.Tag(s.Name)
	name := s.Name
	if isShortTag(name) {
		// A scope that holds a tag gives no right to a skill of that name.
		name = ""
	}
	if err := n.authorize(s, name, tag, Publisher, Owner); err != nil {
		return err
	}
	if !n.HasNamingKey() {
		return fmt.Errorf("%w: %s has no naming key", ErrNaming, n.name)
	}
	if named := n.named[s.Name.Key()]; named != nil && named.tag != tag {
		return fmt.Errorf("%w: %s is in the log already, without that tag", ErrNaming, s.Name)
	}
	p := n.tagged[tag]
	if p == nil {
		p = &published{tag: tag}
	}
	p.name, p.salt, p.revealed = s.Name, s.Salt, true
	n.named[s.Name.Key()], n.tagged[tag] = p, p
	return nil
}

// HasNamingKey reports whether the log has the hash of one.
func (n *Namespace) HasNamingKey() bool { return n.namingHash != nil }

// InLog reports whether the log spells out the skill's name.
func (n *Namespace) InLog(name skill.Name) bool { return n.named[name.Key()] != nil }

// Disclosure is what a registry tells someone who may read private skills of a namespace.
// None of it is trusted: Disclose checks each part against the log.
type Disclosure struct {
	NamingKey NamingKey   `json:"naming_key,omitzero" required:"false"`
	Releases  []Disclosed `json:"releases"`
}

// Disclosed is one private release that they may read.
type Disclosed struct {
	Name    skill.Name     `json:"name"`
	Version skill.Version  `json:"version"`
	Digest  bundle.Digest  `json:"digest"`
	Reason  *PrivateReason `json:"reason,omitempty"`
}

// Disclose adds what the log holds only as hashes. It changes what can be looked up, and never
// whether a statement counts. It passes over what the log does not have yet, and fails on what
// contradicts it.
func (n *Namespace) Disclose(d Disclosure) error {
	if d.NamingKey != (NamingKey{}) && n.HasNamingKey() {
		if err := n.checkNamingKey(d.NamingKey); err != nil {
			return err
		}
		n.namingKey = &d.NamingKey
	}
	for _, disclosed := range d.Releases {
		if err := n.discloseRelease(disclosed); err != nil {
			return err
		}
	}
	return nil
}

// checkNamingKey also finds what only the key can show: a signer who gave one name two histories.
func (n *Namespace) checkNamingKey(key NamingKey) error {
	if key.Hash() != *n.namingHash {
		return fmt.Errorf("%w: the naming key of %s is not the one in the log", ErrNaming, n.name)
	}
	for _, p := range n.named {
		tag := key.Tag(p.name)
		if p.revealed && p.tag != tag || !p.revealed && n.tagged[tag] != nil {
			return fmt.Errorf("%w: %s/%s has a history under its name and another under a tag", ErrNaming, n.name, p.name)
		}
	}
	return nil
}

func (n *Namespace) discloseRelease(d Disclosed) error {
	if _, err := skill.ParseName(string(d.Name)); err != nil {
		return err
	}
	p := n.lookUp(d.Name)
	at, found := p.find(d.Version)
	if !found {
		return nil
	}
	if p.name == "" {
		p.name, p.salt = d.Name, n.namingKey.Salt(d.Name)
	}
	if logged := p.describe(at, p.name, p.salt); !logged.Binds(d.Digest) {
		return fmt.Errorf("%w: the digest of %s is not the one in the log", ErrNaming, logged)
	}
	release := &p.releases[at]
	release.Digest, release.disclosed = d.Digest, true
	// One that does not match may be that of a later withdrawal. This one holds without it.
	if d.Reason != nil && d.Reason.Sealed() == release.Withdrawal.Sealed && d.Reason.Check() == nil {
		release.Withdrawal.Reason = d.Reason.Text
	}
	return nil
}

// TagOf returns a name's tag, which is zero if there is none or the naming key has not been disclosed.
func (n *Namespace) TagOf(name skill.Name) Tag {
	if p := n.named[name.Key()]; p != nil {
		return p.tag
	}
	if n.namingKey == nil {
		return Tag{}
	}
	return n.namingKey.Tag(name)
}

// lookUp returns nil for a skill that there is not, or whose name cannot be told from its tag.
func (n *Namespace) lookUp(name skill.Name) *published {
	if p := n.named[name.Key()]; p != nil {
		return p
	}
	return n.tagged[n.TagOf(name)]
}
