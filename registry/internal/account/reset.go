package account

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/trust"
)

// Reset replaces an account's credentials. The statements replace the root key, which
// proves that the sender opened the old box, and revoke every machine key from before.
func (a *Accounts) Reset(ctx context.Context, request api.Credentials) error {
	entries, err := ledger.VerifyAll(request.Statements, trust.KindRootRotate, trust.KindKeyRevoke, trust.KindKeyAdd)
	if err != nil {
		return err
	}
	if entries[0].Kind != trust.KindRootRotate {
		return api.Problemf(api.CodeInvalidStatement, "the first statement must replace the root key")
	}
	if err := a.RefuseBarred(ctx, entries); err != nil {
		return err
	}
	return a.appendWithCredentials(ctx, entries, request, func(tx pgx.Tx, row []any) error {
		_, err := tx.Exec(ctx, `
			UPDATE accounts SET password_hash = $2, password_box = $3, recovery_hash = $4, recovery_box = $5, root_key = $6 WHERE nickname = $1`, row...)
		return err
	})
}

// Delete erases the caller's key box and all that they synced. The statements revoke every
// key, with the root key. The nickname stays claimed, because the log forgets nothing.
func (a *Accounts) Delete(ctx context.Context, caller Caller, statements []string) error {
	entries, err := ledger.VerifyAll(statements, trust.KindKeyRevoke)
	if err != nil {
		return err
	}
	refusal := api.Problemf(api.CodeForbidden, "deleting an account takes its root key's revocation of every key")
	if entries[0].Namespace != caller.Nickname {
		return refusal
	}
	deleted := false
	err = a.log.Append(ctx, entries, func(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace) error {
		if appended[0].Signer != after.Root() || slices.ContainsFunc(after.Keys(), func(k trust.MachineKey) bool { return !k.Revoked }) {
			return refusal
		}
		_, err := tx.Exec(ctx, `DELETE FROM accounts WHERE nickname = $1`, caller.Nickname)
		deleted = true
		return err
	})
	if err == nil && !deleted {
		return refusal
	}
	return err
}
