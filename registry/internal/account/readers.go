package account

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// ChangeReader adds or removes a reader, whom the log does not name. Like a logged change it takes an
// owner's root key, which the caller must have signed the request with.
func (a *Accounts) ChangeReader(ctx context.Context, caller Caller, team skill.Publisher, change api.ReaderChange) error {
	reader, err := skill.ParsePublisher(change.Nickname)
	if err != nil {
		return api.Problemf(api.CodeInvalidRequest, "%v", err)
	}
	members, err := a.log.Members(ctx, team)
	if err != nil {
		return err
	}
	if members[caller.Nickname] != trust.Owner {
		return api.Problemf(api.CodeForbidden, "%s is not an owner of %s", caller.Nickname, team)
	}
	if members[reader] == "" {
		return setReader(ctx, a.db, team, reader, change.Reads)
	}
	removal, err := ledger.Verify([]byte(change.Removal))
	if err != nil || removal.Kind != trust.KindMemberRemove || removal.Namespace != team || removal.Member != reader {
		return api.Problemf(api.CodeStaleStatement, "%s has a role in the log of %s, which only a statement ends", reader, team)
	}
	removed := false
	err = a.log.Append(ctx, []ledger.Entry{removal}, func(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace) error {
		removed = true
		if err := mirrorMembers(ctx, tx, appended, after); err != nil || !change.Reads {
			return err
		}
		return setReader(ctx, tx, team, reader, true)
	})
	if err == nil && !removed {
		return api.Problemf(api.CodeStaleStatement, "the statement is in the log already")
	}
	return err
}

func setReader(ctx context.Context, db executor, team, reader skill.Publisher, reads bool) error {
	if !reads {
		removed, err := db.Exec(ctx, `DELETE FROM team_readers WHERE team = $1 AND nickname = $2`, team, reader)
		if err == nil && removed.RowsAffected() == 0 {
			return api.Problemf(api.CodeInvalidRequest, "%s is not in %s", reader, team)
		}
		return err
	}
	added, err := db.Exec(ctx, `
		INSERT INTO team_readers (team, nickname) SELECT $1, nickname FROM accounts WHERE nickname = $2
		ON CONFLICT (nickname, team) DO UPDATE SET team = excluded.team`, team, reader)
	if err == nil && added.RowsAffected() == 0 {
		return api.Problemf(api.CodeInvalidRequest, "there is no account called %s", reader)
	}
	return err
}

// Readers lists the readers whom the log does not name, to a machine of someone in the team. Anyone else sees none.
func (a *Accounts) Readers(ctx context.Context, caller Caller, team skill.Publisher) ([]string, error) {
	if !slices.Contains(caller.Namespaces(), string(team)) {
		return []string{}, nil
	}
	rows, _ := a.db.Query(ctx, `SELECT nickname FROM team_readers WHERE team = $1 ORDER BY nickname`, team)
	return pgx.AppendRows([]string{}, rows, pgx.RowTo[string])
}
