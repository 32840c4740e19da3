package trust

import (
	"errors"

	"github.com/agent-code/agent-code/shared/skill"
)

// The reasons why Apply refuses a statement.
var (
	// ErrDuplicate is no fault: the statement is in effect already, and counts once.
	ErrDuplicate     = errors.New("the statement is already in the log")
	ErrMisplaced     = errors.New("the statement is for another registry or namespace")
	ErrClaimed       = errors.New("the nickname is taken")
	ErrUnclaimed     = errors.New("nobody has claimed the nickname")
	ErrStale         = errors.New("the statement does not follow the namespace's previous one")
	ErrNotAuthorized = errors.New("the signing key is not authorised")
	ErrKeyState      = errors.New("the key cannot be changed in that way")
	ErrMembership    = errors.New("the team cannot be changed in that way")
	ErrVersionUsed   = errors.New("the version is already published")
	ErrNoRelease     = errors.New("there is no such release")
	ErrWithdrawn     = errors.New("a withdrawal can only be raised")
	ErrNaming        = errors.New("a private name does not agree with the log")
)

// State is what a log's statements add up to.
//
// A statement depends only on earlier ones that are about the same skill, and on those about
// no skill in its own namespace and in that of its By. So a caller may leave out all others.
type State struct {
	key        LogKey
	namespaces map[skill.Publisher]*Namespace
}

// NewState returns the state before any statement of the log that key signs.
func NewState(key LogKey) *State { return &State{key, map[skill.Publisher]*Namespace{}} }

// Namespace returns a namespace, claimed or not.
func (s *State) Namespace(name skill.Publisher) *Namespace {
	if s.namespaces[name] == nil {
		s.namespaces[name] = &Namespace{
			state: s, name: name, used: map[Key]bool{}, seen: map[ID]bool{},
			named: map[string]*published{}, tagged: map[Tag]*published{},
		}
	}
	return s.namespaces[name]
}

// Apply adds the next statement to its namespace.
func (s *State) Apply(statement Statement) error {
	return s.Namespace(statement.Namespace).Apply(statement)
}

// Namespace is one account or team.
type Namespace struct {
	state   *State
	name    skill.Publisher
	claimed bool
	head    ID
	seen    map[ID]bool

	// A revealed skill is in both maps. The key of named is that of a name.
	named       map[string]*published
	tagged      map[Tag]*published
	everPrivate bool
	// namingHash is from the log, and namingKey from a disclosure. No rule looks at the key.
	namingHash *Hash
	namingKey  *NamingKey

	// An account has keys.
	root Key
	keys []MachineKey
	used map[Key]bool
	// A team has members, and never none.
	members map[skill.Publisher]Role
}

// Apply adds the next statement, whose signatures the caller has checked with Open. After
// an error the state is as it was.
func (n *Namespace) Apply(s Statement) (err error) {
	id, claims := s.ID(), s.Kind == KindPublisher || s.Kind == KindTeam
	switch {
	case s.Registry != n.state.key.Registry() || s.Namespace != n.name:
		return ErrMisplaced
	case n.seen[id]:
		return ErrDuplicate
	case claims && n.claimed:
		return ErrClaimed
	case !claims && !n.claimed:
		return ErrUnclaimed
	}
	switch s.Kind {
	case KindPublisher, KindKeyAdd, KindKeyRevoke, KindRootRotate:
		err = n.changeKeys(s)
	case KindTeam, KindMemberAdd, KindMemberRemove:
		err = n.changeMembers(s)
	case KindNamingKey:
		err = n.addNamingKey(s)
	case KindReveal:
		err = n.reveal(s)
	case KindRelease:
		err = n.release(s)
	case KindWithdraw:
		err = n.withdraw(s)
	default:
		err = ErrUnknown
	}
	if err != nil {
		return err
	}
	n.claimed, n.seen[id] = true, true
	if s.Kind.chained() {
		n.head = id
	}
	return nil
}

// Name is the nickname or the team's name.
func (n *Namespace) Name() skill.Publisher { return n.name }

// Claimed reports whether the name has an owner.
func (n *Namespace) Claimed() bool { return n.claimed }

// Has reports whether the statement is in effect.
func (n *Namespace) Has(id ID) bool { return n.seen[id] }
