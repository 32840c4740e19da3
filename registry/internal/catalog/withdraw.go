package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

const filesGone = `withdrawn IN ('deleted', 'revoked')`

// Withdraw appends withdrawals of one namespace, and then removes the files that they give up.
// Sweep finishes a removal that failed or had to wait. Reasons are those that the entries hold as
// hashes; a withdrawal counts without its own.
func (c *Catalog) Withdraw(ctx context.Context, entries []ledger.Entry, reasons []trust.PrivateReason) error {
	bySeal := map[string]*trust.PrivateReason{}
	for _, reason := range reasons {
		if err := reason.Check(); err != nil {
			return api.Problemf(api.CodeInvalidRequest, "%v", err)
		}
		bySeal[reason.Sealed()] = &reason
	}
	if err := c.nameTagged(ctx, entries); err != nil {
		return err
	}
	err := c.log.Append(ctx, entries, func(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace) error {
		return recordWithdrawals(ctx, tx, appended, after, bySeal)
	})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Withdrawal.Level.AtLeast(trust.Deleted) {
			if err := c.removeArchive(ctx, ReleaseID{entry.Namespace, entry.Skill, entry.Version}); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameTagged finds the skills of the entries that have a tag. The log refuses one that has none.
func (c *Catalog) nameTagged(ctx context.Context, entries []ledger.Entry) error {
	names := map[trust.Tag]skill.Name{}
	for i, entry := range entries {
		if entry.Tag.IsZero() {
			continue
		}
		name, known := names[entry.Tag]
		if !known {
			err := c.db.QueryRow(ctx, `SELECT coalesce(min(name), '') FROM skills WHERE publisher = $1 AND tag = $2 AND tag <> ''`,
				entry.Namespace, entry.Tag.String()).Scan(&name)
			if err != nil {
				return err
			}
		}
		entries[i].Skill, names[entry.Tag] = name, name
	}
	return nil
}

func recordWithdrawals(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace, reasons map[string]*trust.PrivateReason) error {
	var batch pgx.Batch
	const release = ` WHERE publisher = $1 AND key = $2 AND version = $3`
	for _, entry := range appended {
		if entry.Kind != trust.KindWithdraw {
			continue
		}
		withdrawn, _ := after.About(entry.Statement)
		now := withdrawn.Withdrawal
		id := []any{entry.Namespace, entry.Skill.Key(), entry.Version}
		batch.Queue(`UPDATE releases SET withdrawn = $4, reason = $5, private_reason = $6`+release, append(id, now.Level, now.Reason, reasons[now.Sealed])...)
		batch.Queue(`UPDATE releases SET manifest = '', description = '', document = '', findings = '[]'`+release+` AND `+filesGone, id...)
		batch.Queue(`INSERT INTO loose_archives (archive) SELECT archive FROM releases`+release+` AND `+filesGone, id...)
		if err := queueListing(ctx, tx, &batch, after, entry.Skill, nil); err != nil {
			return err
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}

func (c *Catalog) removeArchive(ctx context.Context, id ReleaseID) error {
	var archive string
	err := c.db.QueryRow(ctx, `SELECT archive FROM releases WHERE publisher = $1 AND key = $2 AND version = $3`, id.Publisher, id.Name.Key(), id.Version).Scan(&archive)
	if err == nil {
		_, err = c.removeIfOrphaned(ctx, archive)
	}
	return err
}
