package personal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/shared/bundle"
)

const (
	stateVersion = 1
	stateNote    = "personal"
)

// Consent is the person's answer, for one account on one machine.
type Consent string

// The answers.
const (
	Unasked Consent = "unasked"
	Agreed  Consent = "on"
	Refused Consent = "off"
)

// State is what this machine remembers. It is kept with the revisions, so that neither outlives the other.
type State struct {
	Version int                  `json:"version"`
	Consent Consent              `json:"consent"`
	Items   map[string]itemState `json:"items,omitempty"`

	stored string
}

type itemState struct {
	// Shared is the digest that the item last had in common with the account, and Local what the files
	// here had then. They differ where this machine leaves more out. Both are zero for no files.
	Shared bundle.Digest `json:"shared,omitzero"`
	Local  bundle.Digest `json:"local,omitzero"`
	// Executables are those of Shared, for a system that cannot mark them.
	Executables []string `json:"executables,omitempty"`
	// Declined is the digest of the code that the person has said no to.
	Declined bundle.Digest `json:"declined,omitzero"`
	Matter   Matter        `json:"matter,omitzero"`
	// Rested is the stamp of the Watched paths and of the heads, from when there was last nothing to do.
	Rested  string   `json:"rested,omitempty"`
	Watched []string `json:"watched,omitempty"`
}

// MatterKind says what an item waits for.
type MatterKind string

// The kinds of matter.
const (
	// Code has come from another machine, and waits for a yes. Declined is the same after a no.
	Code     MatterKind = "code"
	Declined MatterKind = "declined"
	// Differs means that two machines have changed it apart.
	Differs MatterKind = "differs"
	// Secret keeps it from being sent.
	Secret MatterKind = "secret"
	// Stays is any other reason for which it is not synced.
	Stays MatterKind = "stays"
)

// Matter is an item that is not the same on all machines, until the person acts.
type Matter struct {
	Name string     `json:"name"`
	Kind MatterKind `json:"kind"`
	Text string     `json:"text"`
}

// CanAccept reports whether there is another machine's copy to take.
func (m Matter) CanAccept() bool { return m.Kind == Code || m.Kind == Declined || m.Kind == Differs }

// CanKeep reports whether this machine's copy can be made the account's.
func (m Matter) CanKeep() bool { return m.Kind == Differs || m.Kind == Secret }

// String adds the commands that settle it.
func (m Matter) String() string {
	name := m.Name
	if strings.Contains(name, " ") {
		name = `"` + name + `"`
	}
	switch m.Kind {
	case Code, Declined:
		return fmt.Sprintf("%s. `agent-code sync accept %s` shows it and asks", m.Text, name)
	case Differs:
		return fmt.Sprintf("%s. `agent-code sync diff %s` compares them; then `sync keep` or `sync accept` chooses",
			m.Text, name)
	case Secret:
		return fmt.Sprintf("%s. Remove that, or send it all the same with `agent-code sync keep %s`", m.Text, name)
	}
	return m.Text
}

// ReadState tells how things stood after the last sync.
func ReadState(ctx context.Context, replica *chat.Replica) (State, error) {
	stored, err := replica.Note(ctx, stateNote)
	state := State{Version: stateVersion, Consent: Unasked, stored: stored}
	if err != nil {
		return state, err
	}
	if stored != "" && (json.Unmarshal([]byte(stored), &state) != nil || state.Version != stateVersion) {
		return state, errors.New("a newer agent-code has synced your personal files here; upgrade this one")
	}
	if state.Items == nil {
		state.Items = map[string]itemState{}
	}
	return state, nil
}

func (s *State) save(ctx context.Context, replica *chat.Replica) error {
	encoded, err := json.Marshal(s)
	if err != nil || string(encoded) == s.stored {
		return err
	}
	return replica.SetNote(ctx, stateNote, string(encoded))
}

// Matters lists what waits for the person.
func (s *State) Matters() (all []Matter) {
	for _, key := range slices.Sorted(maps.Keys(s.Items)) {
		if matter := s.Items[key].Matter; matter.Kind != "" && s.Consent == Agreed {
			all = append(all, matter)
		}
	}
	return all
}

// Shared is the digest of the files that a skill here has in common with the account, or zero.
func (s *State) Shared(folder string) bundle.Digest { return s.Items[skillKey(folder)].Shared }

// SetConsent remembers the person's answer.
func (m *Machine) SetConsent(ctx context.Context, consent Consent) error {
	state, err := ReadState(ctx, m.Replica)
	if err != nil {
		return err
	}
	state.Consent = consent
	return state.save(ctx, m.Replica)
}
