package account

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/trust"
)

// ChangeTeam appends statements that make a team or change its members. A removal carries its
// own authority, so that anyone can put back one that a restore has lost. The rest must come
// from the owner who signed them.
func (a *Accounts) ChangeTeam(ctx context.Context, caller Caller, statements []string) error {
	entries, err := ledger.VerifyAll(statements, trust.KindTeam, trust.KindMemberAdd, trust.KindMemberRemove)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch {
		case entry.Kind != trust.KindMemberRemove && entry.By != caller.Nickname:
			return api.Problemf(api.CodeForbidden, "%s cannot change a team in another's name", caller.Nickname)
		case reserved(entry.Namespace):
			return api.Problemf(api.CodeNicknameTaken, "the name %s is reserved; choose another", entry.Namespace)
		}
	}
	if err := a.RefuseBarred(ctx, entries); err != nil {
		return err
	}
	return a.log.Append(ctx, entries, mirrorMembers)
}

func mirrorMembers(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, _ *trust.Namespace) error {
	for _, entry := range appended {
		member := cmp.Or(entry.Member, entry.By)
		for _, table := range []string{"team_members", "team_readers"} {
			if _, err := tx.Exec(ctx, `DELETE FROM `+table+` WHERE team = $1 AND nickname = $2`, entry.Namespace, member); err != nil {
				return err
			}
		}
		if entry.Kind == trust.KindMemberRemove {
			continue
		}
		// A name that nobody has yet would let whoever claims it into the team.
		added, err := tx.Exec(ctx, `INSERT INTO team_members (team, nickname) SELECT $1, nickname FROM accounts WHERE nickname = $2`, entry.Namespace, member)
		if err != nil {
			return err
		}
		if added.RowsAffected() == 0 {
			return api.Problemf(api.CodeNotFound, "there is no account called %s", member)
		}
	}
	return nil
}
