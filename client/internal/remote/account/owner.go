package account

import (
	"context"
	"crypto/ed25519"
	"slices"

	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Owner is an opened key box: the authority to change an account. Keep it only for one command.
type Owner struct {
	registry *Registry
	Nickname skill.Publisher
	box      keyBox
}

// Unlock opens an account's key box with its password.
func (r *Registry) Unlock(ctx context.Context, nickname skill.Publisher, password string) (*Owner, error) {
	box, err := r.unlock(ctx, nickname, passwordLock(r.owner(nickname), password))
	return &Owner{r, nickname, box}, err
}

// ReadAsOwner lets the root key read a members-only log, for a machine whose key the registry has
// lost. Unlike Unlock it does not consult the log, which may be in dispute.
func (r *Registry) ReadAsOwner(ctx context.Context, password string) error {
	nickname := r.known.Nickname
	l := passwordLock(r.owner(nickname), password)
	sealed, err := r.Box(ctx, nickname, api.BoxRequest{Secret: l.login})
	if err != nil {
		return err
	}
	box, err := l.open(sealed)
	if err == nil {
		r.readAs(nickname, box.RootSeed)
	}
	return err
}

// KeyRefused reports whether err means that the registry does not take this machine's own key.
func (r *Registry) KeyRefused(err error) bool {
	return api.HasCode(err, api.CodeUnauthenticated) && r.known.Nickname != "" && r.token() == nil
}

// Recover opens the key box with the recovery code.
func (r *Registry) Recover(ctx context.Context, nickname skill.Publisher, code string) (*Owner, error) {
	box, err := r.unlock(ctx, nickname, recoveryLock(r.owner(nickname), code))
	return &Owner{r, nickname, box}, err
}

// Revoke ends a key. What it signed before stands.
func (o *Owner) Revoke(ctx context.Context, key trust.Key) error {
	return o.registry.submit(ctx, o.Nickname, func(d *draft) { d.revoke(o.box.root(), key) }, o.registry.ChangeKeys)
}

// SetPassword replaces all that someone with the old password or a stolen machine could
// know: the root key, the sealing key, the recovery code and every machine's key. It signs
// this machine in anew. The old sealing keys stay in the box, for the records that they sealed.
// Tokens go on working, unless endTokens is set.
func (o *Owner) SetPassword(ctx context.Context, password string, endTokens bool) (_ *Session, recoveryCode string, err error) {
	if err := checkNewPassword(password); err != nil {
		return nil, "", err
	}
	r := o.registry
	next := keyBox{randomKey(), SyncKeys{o.box.Sync.Naming, append(slices.Clone(o.box.Sync.Sealing), randomKey())}}
	credentials, recoveryCode := r.sealBox(o.Nickname, next, password)
	session, err := r.signIn(ctx, o.Nickname, next, func(d *draft, machine trust.Key) {
		d.add(trust.KindRootRotate, func(s *trust.Statement) { s.Key = trust.PublicKey(next.root()) }, o.box.root(), next.root())
		for _, key := range d.Keys() {
			if key.Scope == "" || endTokens {
				d.revoke(next.root(), key.Key)
			}
		}
		d.addKey(next, machine)
	}, func(ctx context.Context, notes []string) error {
		credentials.Statements = notes
		err := r.ResetCredentials(ctx, credentials)
		if err == nil {
			r.readAs(o.Nickname, next.RootSeed)
		}
		return err
	})
	return session, recoveryCode, explainUnconfirmed(err, o.Nickname)
}

// Delete erases the account's key box and synced records, and signs this machine out.
func (o *Owner) Delete(ctx context.Context, session *Session) error {
	if err := o.registry.submit(ctx, o.Nickname, func(d *draft) { d.revokeAll(o.box.root()) }, session.DeleteAccount); err != nil {
		return err
	}
	return o.registry.forgetSignIn(context.WithoutCancel(ctx))
}

func (d *draft) revokeAll(root ed25519.PrivateKey) {
	d.leaves = true
	for _, key := range d.Keys() {
		d.revoke(root, key.Key)
	}
}
