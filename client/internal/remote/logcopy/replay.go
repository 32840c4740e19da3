package logcopy

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Entry is a statement at its place in the log.
type Entry struct {
	Position int64
	Note     []byte
	trust.Statement
	// Err is why it does not count.
	Err error
}

func selectEntries(ctx context.Context, db database.Querier, query string, args ...any) ([]Entry, error) {
	return database.Collect(ctx, db, func(rows *sql.Rows, e *Entry) error {
		err := rows.Scan(&e.Position, &e.Note)
		e.Statement, e.Err = trust.Open(e.Note)
		return err
	}, query, args...)
}

func (c *Copy) entriesOf(ctx context.Context, publisher skill.Publisher) ([]Entry, error) {
	return selectEntries(ctx, c.db, `SELECT position, note FROM entries WHERE namespace = ? ORDER BY position`, publisher)
}

// replay passes over an entry that does not count, and goes on: otherwise a registry could
// hide a revocation behind one.
func replay(state *trust.State, entries []Entry) (invalid []Entry) {
	for _, entry := range entries {
		if entry.Err == nil {
			entry.Err = state.Apply(entry.Statement)
		}
		if entry.Err != nil && !errors.Is(entry.Err, trust.ErrDuplicate) {
			invalid = append(invalid, entry)
		}
	}
	return invalid
}

// Namespace replays a publisher's statements, and for a team those of the accounts that have
// signed for it. Actors adds accounts that are about to. If any statement is unknown or
// invalid, it returns the state without that one together with a *remote.VerificationError.
func (c *Copy) Namespace(ctx context.Context, publisher skill.Publisher, actors ...skill.Publisher) (*trust.Namespace, error) {
	own, err := c.entriesOf(ctx, publisher)
	if err != nil {
		return nil, err
	}
	actors = slices.Clone(actors)
	for _, entry := range own {
		actors = append(actors, entry.By)
	}
	slices.Sort(actors)
	entries := slices.Clone(own)
	for _, actor := range slices.Compact(actors) {
		if actor != "" && actor != publisher {
			theirs, err := c.entriesOf(ctx, actor)
			if err != nil {
				return nil, err
			}
			entries = append(entries, theirs...)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Position, b.Position) })

	state := trust.NewState(c.key)
	invalid, namespace := replay(state, entries), state.Namespace(publisher)
	if err := c.holdKept(ctx, namespace, own); err != nil {
		return nil, err
	}
	switch {
	case len(invalid) == 0:
		return namespace, nil
	case errors.Is(invalid[0].Err, trust.ErrUnknown):
		return namespace, remote.Unverified("%s's skills cannot be verified: log entry %d is of a kind that this version does not know\n"+
			"Upgrade agent-code.", publisher, invalid[0].Position)
	}
	return namespace, remote.Unverified("%s's skills failed verification: log entry %d is invalid: %v\n"+
		"Nothing of theirs will be installed. An honest registry never logs such an entry; tell its operator and %[1]s.", publisher, invalid[0].Position, invalid[0].Err)
}

// holdKept keeps in force what a rollback took from the log.
func (c *Copy) holdKept(ctx context.Context, namespace *trust.Namespace, own []Entry) error {
	kept, err := selectEntries(ctx, c.db, `SELECT since, note FROM kept`)
	// Hold's errors mean that there is nothing to raise.
	for _, k := range kept {
		if k.Kind == trust.KindWithdraw && k.Namespace == namespace.Name() {
			_ = namespace.Hold(k.Statement, k.Withdrawal)
		}
		removedAt := removedAgain(k, namespace, own, kept)
		for _, e := range own {
			byRevokedKey := k.Kind == trust.KindKeyRevoke && e.Signer == k.Key && k.Namespace == cmp.Or(e.By, e.Namespace)
			byRemovedMember := k.Kind == trust.KindMemberRemove && k.Namespace == e.Namespace && e.By == k.Member && (removedAt < 0 || e.Position < removedAt)
			if e.Kind == trust.KindRelease && e.Position >= k.Position && (byRevokedKey || byRemovedMember) {
				_ = namespace.Hold(e.Statement, trust.Withdrawal{Level: trust.Revoked, Reason: "its signer had lost that right before the registry was restored"})
			}
		}
	}
	return err
}

// removedAgain is where the log makes up for a vanished removal of a member, or -1. Another
// of the lost statements does not: a registry could replay an earlier removal and the return after it.
func removedAgain(removal Entry, team *trust.Namespace, entries, lost []Entry) int64 {
	for _, e := range entries {
		if e.Kind != trust.KindMemberRemove || e.Member != removal.Member || e.Position < removal.Position || !team.Has(e.ID()) {
			continue
		}
		if e.ID() == removal.ID() || !containsStatement(lost, e) {
			return e.Position
		}
	}
	return -1
}

func containsStatement(entries []Entry, wanted Entry) bool {
	id := wanted.ID()
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.ID() == id })
}

// Revocations is a number that changes whenever a release may have become revoked. It is 0 while none can be.
func (c *Copy) Revocations(ctx context.Context) (mark int64, err error) {
	err = c.db.QueryRowContext(ctx, `SELECT coalesce((SELECT max(position) + 1 FROM entries WHERE revokes), 0)
		+ iif(EXISTS (SELECT 1 FROM kept), ((SELECT count(*) FROM kept) << 44) + (SELECT max(position) FROM entries), 0)`).Scan(&mark)
	return mark, err
}

// TeamsSignedFor lists the namespaces that have a statement by the account. It reads the whole log.
func (c *Copy) TeamsSignedFor(ctx context.Context, account skill.Publisher) ([]skill.Publisher, error) {
	return database.Collect(ctx, c.db, database.Column[skill.Publisher],
		`SELECT DISTINCT namespace FROM entries WHERE instr(note, ?) > 0`, []byte("\nby "+account+"\n"))
}
