package account

import (
	"context"
	"crypto/ed25519"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/golang-jwt/jwt/v5"

	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Caller is the account and machine key behind a request.
type Caller struct {
	Nickname skill.Publisher
	Key      trust.Key
	// Scope is a token's.
	Scope trust.Scope
	// Root reports the account's root key, which signs a request only to read the log at a sign-in,
	// and to change a team's readers.
	Root  bool
	Teams []string
}

// Reaches reports whether the caller may see any private skill of the publisher's.
func (c Caller) Reaches(publisher skill.Publisher) bool {
	belongs := publisher == c.Nickname || slices.Contains(c.Teams, string(publisher))
	return belongs && !c.Root && c.Scope.Reaches(publisher)
}

// MayRead reports whether the caller may see a private skill.
func (c Caller) MayRead(publisher skill.Publisher, name skill.Name, tag trust.Tag) bool {
	return c.Reaches(publisher) && c.Scope.Reads(publisher, name, tag)
}

// Namespaces lists those in which the caller may see every private skill.
func (c Caller) Namespaces() []string {
	return slices.DeleteFunc(append([]string{string(c.Nickname)}, c.Teams...), func(name string) bool {
		return !c.MayRead(skill.Publisher(name), "", trust.Tag{})
	})
}

// Authenticate checks a request token: a JWT that the client signed itself, with its
// machine key as "kid" and its nickname as "sub". Nothing is cached, so a revoked key
// fails at its next request.
func (a *Accounts) Authenticate(ctx context.Context, token string) (Caller, error) {
	var caller Caller
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(token *jwt.Token) (_ any, err error) {
		kid, _ := token.Header["kid"].(string)
		caller.Key, err = trust.ParseKey(kid)
		return ed25519.PublicKey(caller.Key[:]), err
	},
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(string(a.log.Key().Registry())),
		jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithLeeway(api.ClockLeeway))
	if errors.Is(err, jwt.ErrTokenExpired) || errors.Is(err, jwt.ErrTokenUsedBeforeIssued) {
		return Caller{}, api.Problemf(api.CodeClockSkew,
			"this machine's clock is too far from the registry's, which says %s; set the clock", time.Now().UTC().Format(time.RFC3339))
	}
	if err == nil {
		caller.Nickname, err = skill.ParsePublisher(claims.Subject)
	}
	if err != nil || claims.IssuedAt == nil || claims.ExpiresAt.Sub(claims.IssuedAt.Time) > api.TokenLifetime {
		return Caller{}, api.Problemf(api.CodeUnauthenticated, "the request has no valid token")
	}
	return a.lookUp(ctx, caller)
}

// CheckLive fails once the caller's key is revoked or the account suspended.
func (a *Accounts) CheckLive(ctx context.Context, caller Caller) error {
	_, err := a.lookUp(ctx, caller)
	return err
}

func (a *Accounts) lookUp(ctx context.Context, caller Caller) (Caller, error) {
	var suspended bool
	var expired *time.Time
	err := a.db.QueryRow(ctx, `
		SELECT a.root_key = $2, coalesce(k.scope, ''), a.suspended, CASE WHEN k.expires_at <= now() THEN k.expires_at END,
		       ARRAY(SELECT team FROM team_members WHERE nickname = $1 UNION SELECT team FROM team_readers WHERE nickname = $1 ORDER BY team)
		FROM accounts a LEFT JOIN account_keys k ON k.nickname = a.nickname AND k.key = $2
		WHERE a.nickname = $1 AND (k.key IS NOT NULL OR a.root_key = $2)`,
		caller.Nickname, caller.Key.String()).Scan(&caller.Root, &caller.Scope, &suspended, &expired, &caller.Teams)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		err = api.Problemf(api.CodeUnauthenticated, "the key %s is revoked, or is not one of %s's", caller.Key.Short(), caller.Nickname)
	case suspended:
		err = errSuspended(caller.Nickname)
	case expired != nil:
		err = errExpired(*expired)
	}
	if err != nil {
		return Caller{}, err
	}
	return caller, nil
}

func errExpired(at time.Time) error {
	return api.Problemf(api.CodeTokenExpired, "the token expired on %s", at.UTC().Format("2006-01-02 at 15:04 MST"))
}
