package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
)

// Invite returns a code that creates one account within validity.
func (a *Accounts) Invite(ctx context.Context, validity time.Duration) (string, error) {
	code := rand.Text()
	_, err := a.db.Exec(ctx, `INSERT INTO invites (hash, expires_at) VALUES ($1, now() + $2)`, inviteHash(code), validity)
	return code, err
}

func inviteHash(code string) []byte {
	sum := sha256.Sum256([]byte(strings.ToUpper(strings.TrimSpace(code))))
	return sum[:]
}

type executor interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// checkInvite runs verb, which selects or deletes, on the invite.
func checkInvite(ctx context.Context, db executor, verb, code string) error {
	found, err := db.Exec(ctx, verb+` WHERE hash = $1 AND expires_at > now()`, inviteHash(code))
	if err == nil && found.RowsAffected() == 0 {
		return api.Problemf(api.CodeInviteNeeded, "this registry takes new accounts only with an invite that is unused and has not expired; ask its operator, and add --invite CODE")
	}
	return err
}

// Suspend stops an account from signing in and making requests, or lets it again. Its releases stay.
func (a *Accounts) Suspend(ctx context.Context, nickname skill.Publisher, suspended bool) error {
	changed, err := a.db.Exec(ctx, `UPDATE accounts SET suspended = $2 WHERE nickname = $1`, nickname, suspended)
	if err == nil && changed.RowsAffected() == 0 {
		return api.Problemf(api.CodeNotFound, "there is no account called %s", nickname)
	}
	return err
}

// RefuseBarred fails if a suspended account's key or an expired token signed one of the entries,
// whoever sends them. The log's own rules know of neither.
func (a *Accounts) RefuseBarred(ctx context.Context, entries []ledger.Entry) error {
	var accounts, keys []string
	for _, entry := range entries {
		accounts, keys = append(accounts, string(entry.Account())), append(keys, entry.Signer.String())
	}
	var suspended skill.Publisher
	var expired *time.Time
	err := a.db.QueryRow(ctx, `
		SELECT coalesce(min(nickname) FILTER (WHERE suspended), ''), min(expires_at) FILTER (WHERE key = ANY($2) AND expires_at <= now())
		FROM accounts LEFT JOIN account_keys USING (nickname)
		WHERE nickname = ANY($1) AND (key = ANY($2) OR root_key = ANY($2))`, accounts, keys).Scan(&suspended, &expired)
	switch {
	case err != nil:
		return err
	case suspended != "":
		return errSuspended(suspended)
	case expired != nil:
		return errExpired(*expired)
	}
	return nil
}

func errSuspended(nickname skill.Publisher) error {
	return api.Problemf(api.CodeSuspended, "the account %s is suspended; ask the registry's operator", nickname)
}
