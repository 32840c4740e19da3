package trust

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/sumdb/note"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

const (
	headerPrefix = "agent-code statement "
	// MaxNoteSize limits a signed statement.
	MaxNoteSize = 2048
	// MaxLabelLength limits a machine key's label, in characters.
	MaxLabelLength = 64
	// MaxReasonLength limits a withdrawal's reason, in characters.
	MaxReasonLength = 300
)

// Kind says what a statement does.
type Kind string

// The kinds of statement.
const (
	KindPublisher    Kind = "publisher"
	KindKeyAdd       Kind = "key-add"
	KindKeyRevoke    Kind = "key-revoke"
	KindRootRotate   Kind = "root-rotate"
	KindTeam         Kind = "team"
	KindMemberAdd    Kind = "member-add"
	KindMemberRemove Kind = "member-remove"
	KindRelease      Kind = "release"
	KindWithdraw     Kind = "withdraw"
	KindNamingKey    Kind = "naming-key"
	KindReveal       Kind = "reveal"
)

// chained reports whether statements of the kind follow one another by "previous".
func (k Kind) chained() bool {
	return k != KindRelease && k != KindWithdraw && k != KindNamingKey && k != KindReveal
}

// ErrUnknown is returned for a statement of a format or kind that this version does not know.
var ErrUnknown = errors.New("the statement is of a kind that this version does not know")

// ID identifies a statement.
type ID [sha256.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Statement is one change to a namespace. Which of the later fields count depends on Kind.
type Statement struct {
	Registry  RegistryID
	Namespace skill.Publisher
	Kind      Kind
	Time      time.Time
	Signer    Key
	By        skill.Publisher

	Previous ID
	Key      Key
	Label    string
	Scope    Scope
	Member   skill.Publisher
	Role     Role

	Hash Hash
	Salt Salt

	// A release or a withdrawal has either a Name or a Tag.
	Name       skill.Name
	Tag        Tag
	Version    skill.Version
	Digest     bundle.Digest
	Visibility Visibility
	Withdrawal Withdrawal
}

// ID is the hash of the statement's text.
func (s Statement) ID() ID { return sha256.Sum256([]byte(s.text())) }

func (s Statement) format() int {
	if s.Kind == KindNamingKey || s.Kind == KindReveal || !s.Tag.IsZero() {
		return 2
	}
	return 1
}

// subjectLine says which skill a release or a withdrawal is about.
func (s Statement) subjectLine() string {
	if s.Tag.IsZero() {
		return "name " + string(s.Name) + "\n"
	}
	return "tag " + s.Tag.String() + "\n"
}

func (s Statement) text() string {
	text := fmt.Sprintf("%s%d\nregistry %s\nnamespace %s\nkind %s\ntime %s\nsigner %s\n",
		headerPrefix, s.format(), s.Registry, s.Namespace, s.Kind, s.Time.UTC().Format(time.RFC3339), s.Signer)
	text += optional("by", string(s.By))
	switch s.Kind {
	case KindKeyAdd:
		text += fmt.Sprintf("previous %s\nkey %s\nlabel %s\n", s.Previous, s.Key, s.Label) + optional("scope", string(s.Scope))
	case KindKeyRevoke, KindRootRotate:
		text += fmt.Sprintf("previous %s\nkey %s\n", s.Previous, s.Key)
	case KindMemberAdd:
		text += fmt.Sprintf("previous %s\nmember %s\nrole %s\n", s.Previous, s.Member, s.Role)
	case KindMemberRemove:
		text += fmt.Sprintf("previous %s\nmember %s\n", s.Previous, s.Member)
	case KindNamingKey:
		text += fmt.Sprintf("hash %x\n", s.Hash[:])
	case KindReveal:
		text += fmt.Sprintf("name %s\nsalt %x\n", s.Name, s.Salt[:])
	case KindRelease:
		text += s.subjectLine() + fmt.Sprintf("version %s\ndigest %s\n", s.Version, s.Digest)
		if s.Tag.IsZero() {
			text += optional("visibility", string(s.Visibility))
		}
	case KindWithdraw:
		text += s.subjectLine()
		text += fmt.Sprintf("version %s\nlevel %s\nreason %s\n", s.Version, s.Withdrawal.Level, s.Withdrawal.Reason)
	}
	return text
}

func optional(field, value string) string {
	if value == "" {
		return ""
	}
	return field + " " + value + "\n"
}

// Sign sets the statement's Signer and returns the signed note. A root rotation also takes the new root key.
func (s *Statement) Sign(signer ed25519.PrivateKey, cosigners ...ed25519.PrivateKey) ([]byte, error) {
	s.Signer = PublicKey(signer)
	signers := []note.Signer{newSigner(keyName, signer)}
	for _, key := range cosigners {
		signers = append(signers, newSigner(keyName, key))
	}
	if err := errors.Join(checkLine("a key's label", s.Label, MaxLabelLength), checkLine("a reason", s.Withdrawal.Reason, MaxReasonLength)); err != nil {
		return nil, err
	}
	signed, err := note.Sign(&note.Note{Text: s.text()}, signers...)
	if err != nil {
		return nil, err
	}
	_, err = Parse(signed)
	return signed, err
}

// Open parses a signed statement and checks that the keys it names did sign it. Whether
// those keys were entitled to is for Namespace.Apply to say.
func Open(signed []byte) (Statement, error) {
	s, err := Parse(signed)
	if err != nil {
		return Statement{}, err
	}
	keys := []Key{s.Signer}
	if s.Kind == KindRootRotate {
		keys = append(keys, s.Key)
	}
	for _, key := range keys {
		if _, err := note.Open(signed, note.VerifierList(newVerifier(keyName, key))); err != nil {
			return Statement{}, fmt.Errorf("the statement has no valid signature by key %s", key.Short())
		}
	}
	return s, nil
}

// Parse reads a statement without checking its signatures. It is for statements that were opened before.
func Parse(signed []byte) (Statement, error) {
	if len(signed) > MaxNoteSize {
		return Statement{}, errors.New("the statement is too long")
	}
	text := string(signed[:bytes.LastIndex(signed, []byte("\n\n"))+1])
	header, fields, _ := strings.Cut(text, "\n")
	if header != headerPrefix+"1" && header != headerPrefix+"2" {
		return Statement{}, ErrUnknown
	}
	var s Statement
	for line := range strings.Lines(fields) {
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if err := s.set(field, value); err != nil {
			return Statement{}, err
		}
	}
	if s.text() != text {
		return Statement{}, errors.New("the statement is malformed")
	}
	return s, nil
}

func (s *Statement) set(field, value string) (err error) {
	switch field {
	case "registry":
		s.Registry, err = ParseRegistryID(value)
	case "namespace":
		s.Namespace, err = skill.ParsePublisher(value)
	case "kind":
		s.Kind, err = oneOf(value, KindPublisher, KindKeyAdd, KindKeyRevoke, KindRootRotate, KindTeam,
			KindMemberAdd, KindMemberRemove, KindRelease, KindWithdraw, KindNamingKey, KindReveal)
	case "time":
		s.Time, err = time.Parse(time.RFC3339, value)
	case "signer":
		s.Signer, err = ParseKey(value)
	case "previous":
		s.Previous, err = parseHex(value)
	case "hash":
		s.Hash, err = parseHex(value)
	case "salt":
		s.Salt, err = parseHex(value)
	case "tag":
		s.Tag, err = parseHex(value)
	case "key":
		s.Key, err = ParseKey(value)
	case "label":
		s.Label, err = value, checkLine("a key's label", value, MaxLabelLength)
	case "scope":
		s.Scope, err = ParseScope(value)
	case "by":
		s.By, err = skill.ParsePublisher(value)
	case "member":
		s.Member, err = skill.ParsePublisher(value)
	case "role":
		s.Role, err = oneOf(value, Owner, Publisher, Reader)
	case "visibility":
		s.Visibility, err = oneOf(value, Public, Private)
	case "level":
		s.Withdrawal.Level, err = oneOf(value, Yanked, Deleted, Revoked)
	case "reason":
		s.Withdrawal.Reason, err = value, checkLine("a reason", value, MaxReasonLength)
	case "name":
		s.Name, err = skill.ParseName(value)
	case "version":
		s.Version, err = skill.ParseVersion(value)
	case "digest":
		s.Digest, err = bundle.ParseDigest(value)
	default:
		err = ErrUnknown
	}
	return err
}

// oneOf takes any other word for one of a later version's.
func oneOf[T ~string](value string, known ...T) (T, error) {
	if !slices.Contains(known, T(value)) {
		return "", ErrUnknown
	}
	return T(value), nil
}

func checkLine(what, text string, limit int) error {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > limit || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s must be one line of at most %d characters", what, limit)
	}
	return nil
}

// NamespaceOf returns the namespace that a log entry of any format belongs to, or "" if it names none.
func NamespaceOf(entry []byte) skill.Publisher {
	lines := bytes.SplitN(entry, []byte("\n"), 4)
	if len(lines) < 4 {
		return ""
	}
	name, found := bytes.CutPrefix(lines[2], []byte("namespace "))
	publisher, err := skill.ParsePublisher(string(name))
	if !found || err != nil {
		return ""
	}
	return publisher
}
