package trust

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// NamingKey gives each name of one namespace its Salt. The log holds only its Hash.
type NamingKey [32]byte

// NewNamingKey returns a random key.
func NewNamingKey() (key NamingKey) {
	rand.Read(key[:])
	return key
}

// Hash is what the log says of the key.
func (k NamingKey) Hash() Hash { return sha256.Sum256(k[:]) }

// Salt is the salt of a name, however its "-" and "_" are spelled.
func (k NamingKey) Salt(name skill.Name) Salt {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(name.Key()))
	return Salt(mac.Sum(nil))
}

// Tag is the one tag that a name has.
func (k NamingKey) Tag(name skill.Name) Tag { return k.Salt(name).Tag(name) }

// MarshalText implements encoding.TextMarshaler.
func (k NamingKey) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *NamingKey) UnmarshalText(text []byte) (err error) {
	*k, err = parseHex(string(text))
	return err
}

// Hash is the SHA-256 of a NamingKey.
type Hash [sha256.Size]byte

// Salt keeps a hash in the log from being matched with guesses. Whoever has a name's salt can
// follow that one skill in the log, and learns nothing of any other.
type Salt [32]byte

// Tag is what stands in the log for the name that the salt belongs to.
func (s Salt) Tag(name skill.Name) Tag { return s.hash(name.Key()) }

// seal is what stands in the log for a digest, by which a stranger could recognise a copy of
// a known skill. No name has a space, so it is never a tag.
func (s Salt) seal(version skill.Version, digest bundle.Digest) bundle.Digest {
	return s.hash(string(version) + " " + digest.String())
}

func (s Salt) hash(text string) [sha256.Size]byte { return sha256.Sum256(append(s[:], text...)) }

// MarshalText implements encoding.TextMarshaler.
func (s Salt) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Salt) UnmarshalText(text []byte) (err error) {
	*s, err = parseHex(string(text))
	return err
}

// Tag stands for a skill whose name is not in the log.
type Tag [sha256.Size]byte

// IsZero reports that there is no tag.
func (t Tag) IsZero() bool { return t == Tag{} }

// String is in hex, and empty if there is no tag.
func (t Tag) String() string {
	if t.IsZero() {
		return ""
	}
	return hex.EncodeToString(t[:])
}

// Short is the tag's first half, which takes a name's place in a Scope and in messages.
func (t Tag) Short() skill.Name {
	text := t.String()
	return skill.Name(text[:len(text)/2])
}

// ParseTag reads what String writes.
func ParseTag(text string) (Tag, error) {
	if text == "" {
		return Tag{}, nil
	}
	return parseHex(text)
}

func parseHex(text string) ([32]byte, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != 32 {
		return [32]byte{}, fmt.Errorf("%.80q is not 64 hex digits", text)
	}
	return [32]byte(raw), nil
}

const sealedPrefix = "private:"

// PrivateReason is the reason for withdrawing a private release. The registry keeps it for the skill's readers.
type PrivateReason struct {
	Salt Salt   `json:"salt"`
	Text string `json:"text"`
}

// Sealed is what the withdrawal gives as its reason.
func (r PrivateReason) Sealed() string { return fmt.Sprintf("%s%x", sealedPrefix, r.Salt.hash(r.Text)) }

// Check fails for a text that a statement could not hold either.
func (r PrivateReason) Check() error { return checkLine("a reason", r.Text, MaxReasonLength) }

func isSealed(reason string) bool {
	sum, prefixed := strings.CutPrefix(reason, sealedPrefix)
	_, err := parseHex(sum)
	return prefixed && err == nil
}
