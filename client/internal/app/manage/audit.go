package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/remote/logcopy"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Audit is what replaying a whole log shows.
type Audit struct {
	Entries    int  `json:"entries"`
	RolledBack bool `json:"rolled_back"`
	Accepted   bool `json:"accepted"`
	// Invalid is what an honest registry would not have logged.
	Invalid  []Logged `json:"invalid"`
	Vanished []Logged `json:"vanished"`
	// Yours is every statement under the person's nickname, and those that they signed for a team.
	Yours []Logged `json:"yours"`
}

// Logged describes one entry.
type Logged struct {
	Position  int64      `json:"position"`
	Namespace string     `json:"namespace"`
	Kind      trust.Kind `json:"kind"`
	What      string     `json:"what"`
	// Note is why it is invalid, or what became of it after it vanished.
	Note string `json:"note,omitempty"`
}

// logged describes an entry, with a private skill's name and reason if state has had them disclosed.
func logged(e logcopy.Entry, state *trust.State) Logged {
	l := Logged{Position: e.Position, Namespace: string(trust.NamespaceOf(e.Note)), Kind: e.Kind}
	known, _ := state.Namespace(e.Namespace).About(e.Statement)
	release := fmt.Sprintf("%s/%s@%s", e.Namespace, cmp.Or(e.Name, known.Name, e.Tag.Short()), e.Version)
	if known.Withdrawal.Sealed != "" && known.Withdrawal.Sealed == e.Withdrawal.Reason {
		e.Withdrawal.Reason = known.Withdrawal.Reason
	}
	switch e.Kind {
	case trust.KindReveal:
		l.What = fmt.Sprintf("%s/%s", e.Namespace, e.Name)
	case trust.KindPublisher, trust.KindTeam, trust.KindNamingKey:
		l.What = string(e.Namespace)
	case trust.KindKeyAdd, trust.KindKeyRevoke, trust.KindRootRotate:
		l.What = strings.TrimSpace(fmt.Sprintf("%s of %s %s %s", e.Key.Short(), e.Namespace, e.Label, e.Scope))
	case trust.KindMemberAdd, trust.KindMemberRemove:
		l.What = strings.TrimSpace(fmt.Sprintf("%s in %s %s", e.Member, e.Namespace, e.Role))
	case trust.KindRelease:
		l.What = release + ", signed by " + e.Signer.Short()
	case trust.KindWithdraw:
		l.What = release + " " + e.Withdrawal.String()
	}
	if e.Err != nil {
		l.Note = e.Err.Error()
	}
	return l
}

// Audit fetches and checks the whole log. After a rollback it fails, unless accept is set:
// then it goes on with the log as it is now, and puts back what restricts. Password is called only
// if a members-only registry refuses this machine's key, which a restore may have lost.
func (s *Store) Audit(ctx context.Context, accept bool, password func() (string, error)) (*Audit, error) {
	found, err := s.Registry.Log.Audit(ctx, accept)
	if s.Registry.KeyRefused(err) {
		s.show("the registry does not know this machine's key, so the audit takes your password")
		var typed string
		if typed, err = password(); err == nil {
			err = s.Registry.ReadAsOwner(ctx, typed)
		}
		if err == nil {
			found, err = s.Registry.Log.Audit(ctx, accept)
		}
	}
	if err != nil {
		return nil, err
	}
	audit := &Audit{len(found.Entries), found.RolledBack, found.RolledBack && accept, []Logged{}, []Logged{}, []Logged{}}
	audit.Yours, err = s.yours(ctx, found)
	for _, entry := range found.Invalid {
		audit.Invalid = append(audit.Invalid, logged(entry, found.State))
	}
	if accept {
		found.Vanished = append(found.Owed, found.Vanished...)
	}
	for _, entry := range found.Vanished {
		vanished := logged(entry, found.State)
		if found.Moot(entry) {
			vanished.Note = "nothing to repeat"
		} else if accept {
			vanished.Note = s.resubmit(ctx, entry)
		}
		audit.Vanished = append(audit.Vanished, vanished)
	}
	if len(audit.Invalid) > 0 {
		err = errors.Join(err, remote.Unverified("the log of %s failed verification: %d of its entries are invalid\nTell its operator.",
			s.Registry.URL, len(audit.Invalid)))
	}
	if audit.RolledBack && !accept {
		err = errors.Join(err, remote.Unverified("the log of %s failed verification: it does not continue the log as it was seen before\n"+
			"If its operator confirms a restore from a backup, go on with `agent-code manage audit --accept-rollback`.", s.Registry.URL))
	}
	if audit.Accepted {
		s.show("a team's readers are not in the log, so they are as in the backup; owners should look at `agent-code manage team list`")
		err = errors.Join(err, s.refresh(ctx))
	}
	return audit, err
}

// yours describes the entries in the person's name. The error is for private names that contradict the log.
func (s *Store) yours(ctx context.Context, found logcopy.Audit) (yours []Logged, err error) {
	yours = []Logged{}
	me := s.Registry.Nickname()
	// This key may be one that a restore has lost, which leaves private names as their tags.
	session, _ := s.Registry.Session(ctx)
	asked := map[skill.Publisher]bool{}
	for _, entry := range found.Entries {
		if me == "" || entry.Err != nil || entry.Namespace != me && entry.By != me {
			continue
		}
		if !asked[entry.Namespace] {
			asked[entry.Namespace] = true
			failure := s.Registry.Disclose(ctx, found.State.Namespace(entry.Namespace))
			if _, lied := errors.AsType[*remote.VerificationError](failure); lied {
				err = errors.Join(err, failure)
			}
		}
		if entry.Kind == trust.KindKeyAdd && session != nil {
			entry.Label = session.Label(trust.MachineKey{Key: entry.Key, Label: entry.Label, Scope: entry.Scope})
		}
		yours = append(yours, logged(entry, found.State))
	}
	return yours, err
}

// resubmit says what became of a vanished statement.
func (s *Store) resubmit(ctx context.Context, entry logcopy.Entry) string {
	notes := []string{string(entry.Note)}
	var err error
	switch entry.Kind {
	case trust.KindRootRotate:
		return "the old password works again; change it with `agent-code account password`"
	case trust.KindRelease:
		if entry.Visibility == trust.Private || !entry.Tag.IsZero() {
			return "it was private; publish it again with --private"
		}
		return ""
	case trust.KindWithdraw:
		err = s.Registry.Withdraw(ctx, api.Withdrawals{Statements: notes})
	case trust.KindKeyRevoke:
		err = s.Registry.ChangeKeys(ctx, notes)
	case trust.KindMemberRemove:
		var session *account.Session
		if session, err = s.Registry.Session(ctx); err == nil {
			err = session.ChangeTeam(ctx, notes)
		}
	default:
		return ""
	}
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return "kept in force on this machine only, so its signer should repeat it: " + reason
	}
	return "resubmitted"
}
