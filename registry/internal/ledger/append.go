package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Entry is a statement whose signatures are good.
type Entry struct {
	trust.Statement
	// Position is the entry's place in the log, once it has one.
	Position int64
	// Skill is what the entry is filed under. For a statement with a tag the caller sets it, and Append checks it.
	Skill skill.Name
	note  []byte
}

// Account is whose key signed the entry.
func (e Entry) Account() skill.Publisher { return cmp.Or(e.By, e.Namespace) }

// Verify checks a signed statement's form and signatures.
func Verify(note []byte) (Entry, error) {
	statement, err := trust.Open(note)
	if err != nil {
		return Entry{}, api.Problemf(api.CodeInvalidStatement, "%v", err)
	}
	return Entry{Statement: statement, Skill: statement.Name, note: note}, nil
}

// VerifyAll is Verify for statements that must be of the given kinds.
func VerifyAll(statements []string, kinds ...trust.Kind) ([]Entry, error) {
	if len(statements) == 0 {
		return nil, api.Problemf(api.CodeInvalidRequest, "there is no statement")
	}
	entries := make([]Entry, len(statements))
	for i, statement := range statements {
		var err error
		if entries[i], err = Verify([]byte(statement)); err != nil {
			return nil, err
		}
		if !slices.Contains(kinds, entries[i].Kind) {
			return nil, api.Problemf(api.CodeInvalidStatement, "a %s statement does not belong in this request", entries[i].Kind)
		}
	}
	return entries, nil
}

// Effect adds a domain's rows for the entries that were appended. It sees the namespace as
// they leave it, with no skill but theirs. Its error undoes the append.
type Effect func(ctx context.Context, tx pgx.Tx, appended []Entry, after *trust.Namespace) error

// Append adds entries of one namespace to the log, all or none. Any statement but a release
// that is there already is passed over, so that a request can be repeated.
func (l *Ledger) Append(ctx context.Context, entries []Entry, effect Effect) error {
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return pgx.BeginFunc(ctx, l.db, func(tx pgx.Tx) error {
		size, err := lockHead(ctx, tx)
		if err != nil {
			return err
		}
		fresh, after, err := l.admit(ctx, tx, entries)
		if err != nil || len(fresh) == 0 {
			return err
		}
		if err := l.grow(ctx, tx, size, fresh); err != nil {
			return err
		}
		return effect(ctx, tx, fresh, after)
	})
}

// lockHead returns the log's size. Postgres takes the lock back from a replica that is cut off
// while it holds it, which would otherwise stop every append.
func lockHead(ctx context.Context, tx pgx.Tx) (size int64, err error) {
	err = tx.QueryRow(ctx, `SELECT size, set_config('idle_in_transaction_session_timeout', '60s', true) FROM log_head FOR UPDATE`).Scan(&size, nil)
	return size, err
}

// Check returns the namespace as Append would leave it now. It lets an upload be refused before it is read.
func (l *Ledger) Check(ctx context.Context, entries []Entry) (*trust.Namespace, error) {
	_, after, err := l.admit(ctx, l.db, entries)
	return after, err
}

func (l *Ledger) admit(ctx context.Context, db querier, entries []Entry) (fresh []Entry, after *trust.Namespace, err error) {
	if after, err = l.replay(ctx, db, entries); err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		err := after.Apply(entry.Statement)
		if errors.Is(err, trust.ErrDuplicate) && entry.Kind != trust.KindRelease {
			continue
		}
		if err != nil {
			return nil, nil, refusal(err)
		}
		fresh = append(fresh, entry)
	}
	return fresh, after, unlock(ctx, db, after, fresh)
}

func refusal(err error) error {
	code := api.CodeInvalidStatement
	switch {
	case errors.Is(err, trust.ErrClaimed):
		code = api.CodeNicknameTaken
	case errors.Is(err, trust.ErrStale):
		code = api.CodeStaleStatement
	case errors.Is(err, trust.ErrVersionUsed), errors.Is(err, trust.ErrDuplicate):
		code = api.CodeVersionUsed
	case errors.Is(err, trust.ErrNotAuthorized):
		code = api.CodeForbidden
	}
	return api.Problemf(code, "%v", err)
}
