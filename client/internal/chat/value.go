package chat

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
)

// valuesChat holds an account's single values. It has no message, so no list shows it.
func (r *Replica) valuesChat() string { return "values:" + r.account }

// Values returns the account's synced values. Of two writes to a key, the one with the
// higher logical clock holds, and then the one with the higher id.
func (r *Replica) Values(ctx context.Context) (map[string]json.RawMessage, error) {
	events, err := selectEvents(ctx, r.store.db, `chat = ? AND kind = 'value'`, r.valuesChat())
	slices.SortFunc(events, order)
	values := map[string]json.RawMessage{}
	for _, e := range events {
		values[e.Key] = e.Data
	}
	return values, err
}

// SetValue writes a synced value.
func (r *Replica) SetValue(ctx context.Context, key string, data json.RawMessage) error {
	return r.store.write(ctx, func(tx *sql.Tx) error { return r.addValue(tx, r.valuesChat(), key, data) })
}

func (r *Replica) addValue(tx *sql.Tx, chat, key string, data json.RawMessage) error {
	e := Of(Value)
	e.Key, e.Data = key, data
	if err := r.store.add(tx, chat, "", &e); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT OR IGNORE INTO chats (id, listed, title, project, updated, account) VALUES (?, 0, '', '', 0, ?)`, chat, r.account)
	return err
}

// Note returns what SetNote stored for this account on this machine, or "".
func (r *Replica) Note(ctx context.Context, key string) (string, error) {
	return r.store.State(ctx, key+":"+r.account)
}

// SetNote stores a value that is not synced.
func (r *Replica) SetNote(ctx context.Context, key, value string) error {
	return r.store.SetState(ctx, key+":"+r.account, value)
}
