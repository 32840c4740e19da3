package account

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

const maxSubmitAttempts = 20

// draft is a run of statements that will be appended together. Each is applied to the
// namespace as it is added, so the next one follows it. The first error sticks.
type draft struct {
	*trust.Namespace
	notes []string
	last  trust.ID
	err   error
	// leaves reports that the statements end this machine's right to read a members-only log.
	leaves bool
}

// add signs a statement of the given kind, which fill completes.
func (d *draft) add(kind trust.Kind, fill func(*trust.Statement), signer ed25519.PrivateKey, cosigners ...ed25519.PrivateKey) {
	statement := d.Next(kind, time.Now())
	fill(&statement)
	d.sign(statement, signer, cosigners...)
}

func (d *draft) sign(statement trust.Statement, signer ed25519.PrivateKey, cosigners ...ed25519.PrivateKey) {
	if d.err != nil {
		return
	}
	var note []byte
	if note, d.err = statement.Sign(signer, cosigners...); d.err == nil {
		d.err = d.Apply(statement)
	}
	d.notes, d.last = append(d.notes, string(note)), statement.ID()
}

// addKey authorises this machine's key.
func (d *draft) addKey(box keyBox, key trust.Key) {
	d.add(trust.KindKeyAdd, func(s *trust.Statement) { s.Key, s.Label = key, machineLabel(box.Sync, key) }, box.root())
}

func (d *draft) revoke(signer ed25519.PrivateKey, key trust.Key) {
	if d.Live(key) {
		d.add(trust.KindKeyRevoke, func(s *trust.Statement) { s.Key = key }, signer)
	}
}

// submit has write draft statements on the namespace as it is now, sends them, and
// returns once they are in the verified log. If another machine's statement got in first,
// it drafts them anew. Actors are the accounts that sign for a team.
func (r *Registry) submit(ctx context.Context, nickname skill.Publisher, write func(*draft), send func(ctx context.Context, notes []string) error, actors ...skill.Publisher) error {
	for attempt := 1; ; attempt++ {
		namespace, err := r.Namespace(ctx, nickname, actors...)
		// Someone who is not yet a member can still claim a nickname, which follows nothing.
		if shutOut(err) {
			namespace = trust.NewState(r.LogKey).Namespace(nickname)
		} else if err != nil {
			return err
		}
		d := &draft{Namespace: namespace}
		if write(d); d.err != nil || len(d.notes) == 0 {
			return cmp.Or(err, d.err)
		}
		sendErr := send(ctx, d.notes)
		if api.HasCode(sendErr, api.CodeStaleStatement) && attempt < maxSubmitAttempts {
			time.Sleep(rand.N(time.Duration(attempt) * 20 * time.Millisecond))
			continue
		}
		if sendErr != nil && !remote.Offline(sendErr) && ctx.Err() == nil {
			return sendErr
		}
		// Only the answer may have been lost, so the log is asked either way.
		namespace, err = r.Namespace(ctx, nickname)
		switch {
		case err == nil && namespace.Has(d.last):
			return nil
		case sendErr == nil && shutOut(err) && d.leaves:
			return nil
		case err != nil:
			return unconfirmed{cmp.Or(sendErr, err)}
		case sendErr != nil:
			return sendErr
		}
		return NotLogged(r.URL)
	}
}

// unconfirmed is a failure after which the statements may be in the log or not.
type unconfirmed struct{ error }

func (u unconfirmed) Unwrap() error { return u.error }

// explainUnconfirmed says what to do when new credentials may have been stored, whose recovery code nobody has seen.
func explainUnconfirmed(err error, nickname skill.Publisher) error {
	if _, unknown := errors.AsType[unconfirmed](err); unknown {
		return fmt.Errorf("%w\nThe new password may be in effect all the same. If `agent-code login %s` takes it, run `agent-code account password` for a recovery code.", err, nickname)
	}
	return err
}

// NotLogged is the error for a statement that a registry acknowledged and did not append.
func NotLogged(url remote.URL) error {
	return remote.Unverified("the registry at %s failed verification: it accepted a statement that is not in its log\nTell its operator.", url)
}
