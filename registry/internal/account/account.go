// Package account keeps nicknames, their sealed key boxes and the keys that sign requests.
//
// The registry never sees a password and cannot open a box. A login secret only fetches
// the box; every change to an account is a statement signed by a key from inside it.
package account

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

const (
	secretSize = 32
	maxBoxSize = 256 << 10
)

// Accounts is all accounts of one registry.
type Accounts struct {
	db     *pgxpool.Pool
	log    *ledger.Ledger
	hasher hasher
}

// New returns the accounts in db.
func New(db *pgxpool.Pool, log *ledger.Ledger) *Accounts {
	return &Accounts{db, log, newHasher()}
}

// reserved names are routes, or would be taken for the operator's word.
func reserved(nickname skill.Publisher) bool {
	return slices.Contains([]skill.Publisher{
		"about", "admin", "api", "assets", "docs", "healthz", "help", "log", "login", "metrics",
		"operator", "readyz", "registry", "search", "source", "static",
	}, nickname)
}

// Create claims a nickname. The statements are the claim and then any first keys. With
// byInvite it uses up the request's invite, but only if it succeeds.
func (a *Accounts) Create(ctx context.Context, request api.Credentials, byInvite bool) error {
	entries, err := ledger.VerifyAll(request.Statements, trust.KindPublisher, trust.KindKeyAdd)
	if err != nil {
		return err
	}
	nickname := entries[0].Namespace
	if entries[0].Kind != trust.KindPublisher {
		return api.Problemf(api.CodeInvalidStatement, "the first statement must claim the nickname")
	}
	if reserved(nickname) {
		return api.Problemf(api.CodeNicknameTaken, "the nickname %s is reserved; choose another", nickname)
	}
	if byInvite {
		// Looking first spares the hashing for those who have none.
		if err := checkInvite(ctx, a.db, `SELECT FROM invites`, request.Invite); err != nil {
			return err
		}
	}
	return a.appendWithCredentials(ctx, entries, request, func(tx pgx.Tx, row []any) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO accounts (nickname, password_hash, password_box, recovery_hash, recovery_box, root_key) VALUES ($1, $2, $3, $4, $5, $6)`, row...)
		if err == nil && byInvite {
			err = checkInvite(ctx, tx, `DELETE FROM invites`, request.Invite)
		}
		return err
	})
}

// appendWithCredentials stores the credentials only if the first statement is new. The
// log is public, so a statement that is in it already proves nothing about the sender.
func (a *Accounts) appendWithCredentials(ctx context.Context, entries []ledger.Entry, request api.Credentials, store func(tx pgx.Tx, row []any) error) error {
	for _, credential := range []api.Credential{request.Password, request.Recovery} {
		if len(credential.Secret) != secretSize || len(credential.Box) == 0 || len(credential.Box) > maxBoxSize {
			return api.Problemf(api.CodeInvalidRequest, "a secret has 32 bytes, and a box at most 256 KiB")
		}
	}
	var row []any
	if err := a.hasher.inTurn(ctx, func() error {
		row = []any{entries[0].Namespace, hashSecret(request.Password.Secret), request.Password.Box, hashSecret(request.Recovery.Secret), request.Recovery.Box}
		return nil
	}); err != nil {
		return err
	}
	return a.log.Append(ctx, entries, func(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace) error {
		if len(appended) != len(entries) {
			return api.Problemf(api.CodeStaleStatement, "a statement is in the log already")
		}
		for _, key := range after.Keys() {
			added := slices.ContainsFunc(appended, func(e ledger.Entry) bool { return e.Key == key.Key })
			if !key.Revoked && key.Scope == "" && !added {
				return api.Problemf(api.CodeInvalidStatement, "new credentials must revoke every machine key from before")
			}
		}
		if err := store(tx, append(row, after.Root().String())); err != nil {
			return err
		}
		return mirrorKeys(ctx, tx, appended, after)
	})
}

// ChangeKeys appends statements that add or revoke machine keys. They carry their own authority.
func (a *Accounts) ChangeKeys(ctx context.Context, statements []string) error {
	entries, err := ledger.VerifyAll(statements, trust.KindKeyAdd, trust.KindKeyRevoke)
	// A suspended account may still end a key.
	if slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Kind == trust.KindKeyAdd }) {
		err = a.RefuseBarred(ctx, entries)
	}
	if err != nil {
		return err
	}
	return a.log.Append(ctx, entries, mirrorKeys)
}

func mirrorKeys(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace) error {
	var batch pgx.Batch
	for _, entry := range appended {
		switch entry.Kind {
		case trust.KindKeyAdd:
			key, _ := after.KeyOf(entry.Namespace, entry.Key)
			batch.Queue(`INSERT INTO account_keys (nickname, key, scope, expires_at) VALUES ($1, $2, $3, $4)`,
				entry.Namespace, entry.Key.String(), entry.Scope, pgtype.Timestamptz{Time: key.Expires, Valid: !key.Expires.IsZero()})
		case trust.KindKeyRevoke:
			batch.Queue(`DELETE FROM account_keys WHERE nickname = $1 AND key = $2`, entry.Namespace, entry.Key.String())
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}
