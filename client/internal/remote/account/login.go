package account

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Create claims a nickname and signs in. The recovery code exists nowhere else.
func (r *Registry) Create(ctx context.Context, nickname skill.Publisher, password, invite string) (_ *Session, recoveryCode string, err error) {
	if err := checkNewPassword(password); err != nil {
		return nil, "", err
	}
	box := newKeyBox()
	credentials, recoveryCode := r.sealBox(nickname, box, password)
	credentials.Invite = invite
	session, err := r.signIn(ctx, nickname, box, func(d *draft, machine trust.Key) {
		d.add(trust.KindPublisher, func(*trust.Statement) {}, box.root())
		d.addKey(box, machine)
	}, func(ctx context.Context, notes []string) error {
		credentials.Statements = notes
		r.readAs(nickname, box.RootSeed)
		return r.CreateAccount(ctx, credentials)
	})
	return session, recoveryCode, explainUnconfirmed(err, nickname)
}

// Login signs in to an existing account with a new key for this machine.
func (r *Registry) Login(ctx context.Context, nickname skill.Publisher, password string) (*Session, error) {
	box, err := r.unlock(ctx, nickname, passwordLock(r.owner(nickname), password))
	if err != nil {
		return nil, err
	}
	return r.signIn(ctx, nickname, box, func(d *draft, machine trust.Key) { d.addKey(box, machine) }, r.ChangeKeys)
}

func (r *Registry) owner(nickname skill.Publisher) []byte {
	return ownerOf(r.LogKey.Registry(), nickname)
}

func (r *Registry) sealBox(nickname skill.Publisher, box keyBox, password string) (_ api.Credentials, recoveryCode string) {
	recoveryCode = newRecoveryCode()
	return api.Credentials{
		Password: passwordLock(r.owner(nickname), password).seal(box),
		Recovery: recoveryLock(r.owner(nickname), recoveryCode).seal(box),
	}, recoveryCode
}

// Exists reports whether a nickname is claimed. A members-only registry does not show its log
// to a stranger, so there it asks for the key box with no secret.
func (r *Registry) Exists(ctx context.Context, nickname skill.Publisher) (bool, error) {
	namespace, err := r.Namespace(ctx, nickname)
	if !shutOut(err) {
		return err == nil && namespace.Claimed(), err
	}
	switch _, err = r.Box(ctx, nickname, api.BoxRequest{Secret: []byte{}}); {
	case api.HasCode(err, api.CodeNotFound):
		return false, nil
	case api.HasCode(err, api.CodeWrongSecret):
		return true, nil
	}
	return false, err
}

// shutOut reports that a members-only registry does not show its log to this machine as it is.
func shutOut(err error) bool {
	return api.HasCode(err, api.CodeUnauthenticated) || api.HasCode(err, api.CodeSuspended) || errors.Is(err, ErrSignedOut)
}

// unlock fetches and opens the key box. No secret goes to a registry whose key has changed.
func (r *Registry) unlock(ctx context.Context, nickname skill.Publisher, l lock) (keyBox, error) {
	if err := r.Log.Refresh(ctx); err != nil && !shutOut(err) {
		return keyBox{}, err
	}
	sealed, err := r.Box(ctx, nickname, api.BoxRequest{Secret: l.login, Recovery: l.recovery})
	if api.HasCode(err, api.CodeWrongSecret) && !l.recovery {
		return keyBox{}, fmt.Errorf("wrong password for %s\nTry again. If it is lost, `agent-code account recover %[1]s` takes the recovery code.", nickname)
	}
	if err != nil {
		return keyBox{}, err
	}
	box, err := l.open(sealed)
	if err == nil {
		r.readAs(nickname, box.RootSeed)
		namespace, failure := r.Namespace(ctx, nickname)
		if failure != nil {
			return keyBox{}, failure
		}
		// An older box would have this machine seal its chats with a key that was given up.
		if trust.PublicKey(box.root()) != namespace.Root() {
			err = errors.New("its root key is not the one in the log")
		}
	}
	if err != nil {
		return keyBox{}, remote.Unverified("the key box of %s failed verification: %v\nTell the registry's operator.", nickname, err)
	}
	return box, nil
}

// signIn makes a machine key and has write put it in the log. The key is stored first, so
// that nothing is created which this machine could not keep.
func (r *Registry) signIn(ctx context.Context, nickname skill.Publisher, box keyBox,
	write func(d *draft, machine trust.Key), send func(context.Context, []string) error,
) (*Session, error) {
	secrets := r.registries.secrets
	keys := machineKeys{Version: 1, Seed: randomKey(), Sync: box.Sync}
	ref, err := secrets.Save(ctx, "sign-in", keys.encode())
	if err != nil {
		return nil, err
	}
	machine := trust.PublicKey(ed25519.NewKeyFromSeed(keys.Seed))
	if err := r.submit(ctx, nickname, func(d *draft) { write(d, machine) }, send); err != nil {
		_ = secrets.Delete(context.WithoutCancel(ctx), ref) // Without it the key is of no use to anyone, in the log or not.
		return nil, err
	}
	// The account has changed by now. An interrupt must not lose the keys to it.
	ctx = context.WithoutCancel(ctx)
	earlier := r.known
	old, _ := r.machineSession(ctx) // There is none at a first sign-in.
	r.readAs(nickname, keys.Seed)
	r.known.Nickname, r.known.Keys = nickname, ref
	if err := r.remember(ctx, func(known *Known) { *known = r.known }); err != nil {
		return nil, err
	}
	// The new sign-in stands even if the old key cannot be retired. `account keys` shows it.
	if old != nil {
		_ = old.revokeOwnKey(ctx)
	}
	if earlier.Keys != "" {
		_ = secrets.Delete(ctx, earlier.Keys)
	}
	return r.newSession(nickname, keys), nil
}

// Logout revokes this machine's key and forgets it. It signs out even when the registry
// cannot be told, and then returns why as untold.
func (r *Registry) Logout(ctx context.Context) (untold, err error) {
	if r.token() != nil {
		return nil, errors.New("the sign-in comes from AGENT_CODE_TOKEN; unset that, or end the token with `agent-code account revoke`")
	}
	session, untold := r.machineSession(ctx)
	if untold == nil {
		untold = session.revokeOwnKey(ctx)
	}
	if err := r.forgetSignIn(ctx); err != nil {
		return nil, err
	}
	return untold, nil
}

func (r *Registry) forgetSignIn(ctx context.Context) error {
	if err := r.registries.secrets.Delete(ctx, r.known.Keys); err != nil {
		return err
	}
	r.known.Nickname, r.known.Keys = "", ""
	return r.remember(ctx, func(known *Known) { known.Nickname, known.Keys = "", "" })
}

func (s *Session) revokeOwnKey(ctx context.Context) error {
	return s.Registry.submit(ctx, s.Nickname, func(d *draft) {
		d.revoke(s.key, s.Key())
		d.leaves = true
	}, s.Registry.ChangeKeys)
}
