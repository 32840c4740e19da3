package chat

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/agent-code/agent-code/client/internal/system/database"
)

// An attachment is bytes that a synced value refers to. It is a value in a chat of its own, so
// that reading the account's values does not read it, and so that it can be erased like any chat.

const attachmentKey = "attachment"

// SetValueWith is SetValue together with an attachment, unless content is nil. The id is one from NewID.
func (r *Replica) SetValueWith(ctx context.Context, key string, data json.RawMessage, id string, content []byte) error {
	encoded, _ := json.Marshal(content) // Bytes always encode.
	return r.store.write(ctx, func(tx *sql.Tx) error {
		if content != nil {
			if err := r.addValue(tx, id, attachmentKey, encoded); err != nil {
				return err
			}
		}
		return r.addValue(tx, r.valuesChat(), key, data)
	})
}

// Attachment is not found if it has been erased, or has yet to arrive.
func (r *Replica) Attachment(ctx context.Context, id string) (content []byte, found bool, err error) {
	e, err := firstEvent(ctx, r.store.db, id, Value, oldestFirst)
	if err != nil || e.Key != attachmentKey {
		return nil, false, err
	}
	if json.Unmarshal(e.Data, &content) != nil {
		return nil, true, errors.New("it is no attachment")
	}
	return content, true, nil
}

// Attachments has those of the ids that are here, and says of each whether the registry is known to have it.
func (r *Replica) Attachments(ctx context.Context, ids []string) (sent map[string]bool, err error) {
	list, _ := json.Marshal(ids)
	sent = map[string]bool{}
	_, err = database.Collect(ctx, r.store.db, func(rows *sql.Rows, id *string) error {
		var number int64
		err := rows.Scan(id, &number)
		sent[*id] = number != 0
		return err
	}, `SELECT chat, number FROM events JOIN chats ON chats.id = chat
		WHERE chat IN (SELECT value FROM json_each(?)) AND kind = 'value' AND NOT listed`, string(list))
	return sent, err
}

// Detach erases one that Attachments has found, on every machine and at the registry.
func (r *Replica) Detach(ctx context.Context, id string) error { return r.store.Delete(ctx, id) }

// BoundReplica is that of the account which the store syncs with, or nil. It takes no sign-in.
func (s *Store) BoundReplica(ctx context.Context) (*Replica, error) {
	account, err := s.State(ctx, "account")
	if err != nil || account == "" {
		return nil, err
	}
	return &Replica{s, account}, nil
}
