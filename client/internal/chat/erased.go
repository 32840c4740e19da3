package chat

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/database"
)

// Erased is what a deletion has taken from the store, for whoever keeps other files of the chat.
type Erased struct {
	Chat string
	// Workspace is where it ran on this machine, if it did.
	Workspace string
	// Events are its messages and tool results, oldest first.
	Events []Event
}

// Activity is a message or a tool result of a chat.
type Activity struct {
	Chat string
	Kind Kind
	Time time.Time
}

// beforeErasing reads what Erased tells of a chat that is about to go.
func beforeErasing(ctx context.Context, tx *sql.Tx, chat string) (Erased, error) {
	events, err := selectEvents(ctx, tx,
		`chat = ? AND kind IN ('user', 'assistant', 'tool') ORDER BY time, clock`, chat)
	if err != nil {
		return Erased{}, err
	}
	erased := Erased{Chat: chat, Events: events}
	row := tx.QueryRow(`SELECT coalesce((SELECT workspace FROM folders WHERE chat = ?), '')`, chat)
	err = row.Scan(&erased.Workspace)
	return erased, err
}

// scrub finishes a deletion once it is committed. It empties the write-ahead log, which still holds
// the erased text, and has the chats' other files removed.
func (s *Store) scrub(ctx context.Context, chats []Erased) error {
	var failures error
	for _, erased := range chats {
		if s.RemoveFiles != nil {
			failures = errors.Join(failures, s.RemoveFiles(context.WithoutCancel(ctx), erased))
		}
	}
	// This waits for readers. If one outlasts the wait, the log goes when the last process closes the store.
	_, _ = s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(truncate)`)
	return failures
}

// Deleted lists the chats of which only a deletion is left.
func (s *Store) Deleted(ctx context.Context) ([]string, error) {
	return database.Collect(ctx, s.db, database.Column[string], `
		SELECT id FROM chats
		WHERE NOT listed AND EXISTS (SELECT 1 FROM events WHERE chat = chats.id AND kind = 'deletion')`)
}

// Mentioning returns the messages and tool results, of any chat, that hold text. JSON must need no escape for it.
func (s *Store) Mentioning(ctx context.Context, text string) ([]Event, error) {
	return selectEvents(ctx, s.db, `kind IN ('user', 'assistant', 'tool') AND instr(body, CAST(? AS BLOB))`, text)
}

// ActivityIn lists what the chats of a workspace have done, oldest first.
func (s *Store) ActivityIn(ctx context.Context, workspace string) ([]Activity, error) {
	return database.Collect(ctx, s.db, func(rows *sql.Rows, a *Activity) error {
		var milliseconds int64
		err := rows.Scan(&a.Chat, &a.Kind, &milliseconds)
		a.Time = time.UnixMilli(milliseconds)
		return err
	}, `SELECT chat, kind, time FROM folders JOIN events USING (chat)
		WHERE workspace = ? AND kind IN ('user', 'assistant', 'tool') ORDER BY time, clock`, workspace)
}
