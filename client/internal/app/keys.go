package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/shared/trust"
)

// Key is one of an account's keys, as the verified log has it.
type Key struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Scope is set for a token.
	Scope trust.Scope `json:"scope,omitempty"`
	Added time.Time   `json:"added"`
	// Expires is absent for a key that does not.
	Expires time.Time `json:"expires,omitzero"`
	Expired bool      `json:"expired"`
	Revoked bool      `json:"revoked"`
	Current bool      `json:"current"`
	// Signed lists its releases that are not revoked.
	Signed []string `json:"signed"`

	key      trust.Key
	releases []trust.Release
}

// Keys lists the account's keys, oldest first.
func (a *App) Keys(ctx context.Context) ([]Key, error) {
	session, err := a.Session(ctx)
	if err != nil {
		return nil, err
	}
	return keysOf(ctx, session)
}

func keysOf(ctx context.Context, session *account.Session) ([]Key, error) {
	namespace, err := session.Registry.Namespace(ctx, session.Nickname)
	if err != nil {
		return nil, err
	}
	releases, err := signedBy(ctx, session, namespace)
	if err != nil {
		return nil, err
	}
	var keys []Key
	for _, k := range namespace.Keys() {
		key := Key{
			ID: k.Key.Short(), Label: session.Label(k), Scope: k.Scope.SpeltOut(releases), Added: k.Added,
			Expires: k.Expires, Expired: k.Expired(time.Now()), Revoked: k.Revoked,
			Current: k.Key == session.Key(), Signed: []string{}, key: k.Key,
		}
		for _, release := range releases {
			if release.Signer == k.Key && release.Withdrawal.Level != trust.Revoked {
				key.Signed, key.releases = append(key.Signed, release.String()), append(key.releases, release)
			}
		}
		slices.Sort(key.Signed)
		keys = append(keys, key)
	}
	return keys, nil
}

// signedBy lists the account's releases, and those of the teams that it has signed for. One whose
// name the registry does not give is listed by its tag, and can be revoked all the same.
func signedBy(ctx context.Context, session *account.Session, own *trust.Namespace) (releases []trust.Release, err error) {
	namespaces := []*trust.Namespace{own}
	teams, err := session.Registry.Log.TeamsSignedFor(ctx, session.Nickname)
	for _, team := range teams {
		if namespace, _ := session.Registry.Log.Namespace(ctx, team); namespace != nil {
			namespaces = append(namespaces, namespace)
		}
	}
	for _, namespace := range namespaces {
		_ = session.Disclose(ctx, namespace)
		releases = append(releases, namespace.AllReleases()...)
	}
	return releases, err
}

// RevokeKey ends the key whose id starts with prefix.
func (a *App) RevokeKey(ctx context.Context, prefix string, password Prompt) (Key, error) {
	session, err := a.Session(ctx)
	if err != nil {
		return Key{}, err
	}
	keys, err := keysOf(ctx, session)
	if err != nil {
		return Key{}, err
	}
	keys = slices.DeleteFunc(keys, func(k Key) bool { return !strings.HasPrefix(k.ID, strings.ToLower(prefix)) })
	switch {
	case len(keys) != 1 || prefix == "":
		return Key{}, fmt.Errorf("%q does not name one key; `agent-code account keys` lists them", prefix)
	case keys[0].Current:
		return Key{}, errors.New("that is this machine's key, which `agent-code logout` revokes")
	}
	owner, err := unlock(ctx, session, password)
	if err != nil {
		return Key{}, err
	}
	keys[0].Revoked = true
	return keys[0], owner.Revoke(ctx, keys[0].key)
}

// RevokeSigned revokes the releases of a key that has been revoked.
func (a *App) RevokeSigned(ctx context.Context, key Key) error {
	session, err := a.Session(ctx)
	if err != nil {
		return err
	}
	withdrawal := trust.Withdrawal{Level: trust.Revoked, Reason: "the key that signed it was revoked"}
	for _, release := range key.releases {
		if err := session.Withdraw(ctx, []trust.Release{release}, withdrawal); err != nil {
			return fmt.Errorf("%s is not revoked: %w", release, err)
		}
	}
	return nil
}
