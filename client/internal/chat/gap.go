package chat

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/shared/api"
)

// Gap is a stretch of the vault that the cursor has passed, and that must be pulled again.
type Gap struct {
	id    int64
	After api.Cursor
	// Last is the number of the stretch's last record.
	Last int64
}

// NextGap returns the first gap that starts at the record number from, or later.
func (r *Replica) NextGap(ctx context.Context, from int64) (gap Gap, found bool, err error) {
	err = r.store.db.QueryRowContext(ctx, `
		SELECT id, after_number, after_hash, last_number FROM gaps WHERE after_number >= ? ORDER BY after_number LIMIT 1`,
		from).Scan(&gap.id, &gap.After.Number, &gap.After.Hash, &gap.Last)
	if errors.Is(err, sql.ErrNoRows) {
		return Gap{}, false, nil
	}
	return gap, err == nil, err
}

func addGap(tx *sql.Tx, after api.Cursor, last, missing int64) error {
	_, err := tx.Exec(`INSERT INTO gaps (after_number, after_hash, last_number, missing) VALUES (?, ?, ?, ?)`,
		after.Number, after.Hash, last, missing)
	return err
}

// Refill merges the page that follows gap.After, and keeps as gaps what is still open.
// It returns ErrMoved if another process has dealt with the gap.
func (r *Replica) Refill(ctx context.Context, gap Gap, page Pulled) (merged Merged, err error) {
	err = database.Transact(ctx, r.store.db, func(tx *sql.Tx) error {
		cursor, err := r.cursor(ctx, tx)
		if err != nil {
			return err
		}
		if err := takeGap(tx, gap); err != nil {
			return err
		}
		news, err := notYetSeen(tx, page.Arrivals, cursor.Number)
		if err != nil {
			return err
		}
		if merged, err = r.merge(ctx, tx, gap.After, news); err != nil {
			return err
		}
		revived, err := revives(tx, merged.added)
		if err != nil {
			return err
		}
		// The events that lead to one which revives a chat come after it in the vault. While it
		// was missing they were dropped as deleted, so all that follows is read again.
		if revived && gap.Last < cursor.Number {
			if _, err := tx.Exec(`DELETE FROM gaps WHERE after_number >= ?`, gap.After.Number); err != nil {
				return err
			}
			merged.Reopened = true
			return addGap(tx, gap.After, cursor.Number, 0)
		}
		return keepOpenParts(tx, gap, page)
	})
	if err == nil && merged.erased {
		_ = r.store.scrub(ctx, merged.gone) // A file that cannot be removed must not stop sync.
	}
	return merged, err
}

func takeGap(tx *sql.Tx, gap Gap) error {
	err := tx.QueryRow(`DELETE FROM gaps WHERE id = ? RETURNING id`, gap.id).Scan(new(int64))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrMoved
	}
	return err
}

// keepOpenParts stores what the page lacks of a gap, and what lies beyond the page.
func keepOpenParts(tx *sql.Tx, gap Gap, page Pulled) error {
	end := min(page.Cursor.Number, gap.Last)
	if missing := page.Missing(gap.After.Number, end); missing > 0 {
		if err := addGap(tx, gap.After, end, missing); err != nil {
			return err
		}
	}
	if end < gap.Last {
		return addGap(tx, page.Cursor, gap.Last, 0)
	}
	return nil
}

// notYetSeen leaves out the records that were merged before, and those past the cursor, which
// the next pull brings.
func notYetSeen(tx *sql.Tx, arrivals []Arrival, cursor int64) (news []Arrival, err error) {
	lookUp, err := tx.Prepare(`
		SELECT EXISTS (SELECT 1 FROM events WHERE id = ?1 AND number != 0 AND ?2 < number + ?3)
		    OR EXISTS (SELECT 1 FROM set_aside WHERE number = ?2)`)
	if err != nil {
		return nil, err
	}
	defer lookUp.Close()
	for _, a := range arrivals {
		var seen bool
		if err := lookUp.QueryRow(a.Event, a.Number, a.Parts).Scan(&seen); err != nil {
			return nil, err
		}
		if !seen && a.Number <= cursor {
			news = append(news, a)
		}
	}
	return news, nil
}

// revives reports whether one of the events has outlived a deletion of its chat.
func revives(tx *sql.Tx, events []ID) (revived bool, err error) {
	list, _ := json.Marshal(events)
	err = tx.QueryRow(`
		SELECT EXISTS (SELECT 1 FROM events e WHERE id IN (SELECT value FROM json_each(?)) AND kind != 'deletion'
			AND EXISTS (SELECT 1 FROM events d WHERE d.chat = e.chat AND d.kind = 'deletion'))`, string(list)).Scan(&revived)
	return revived, err
}

// ReopenSetAside turns the records that were set aside into gaps, since the fault may have been a
// proxy's. It waits until no other gap is left, with which these could overlap.
func (r *Replica) ReopenSetAside(ctx context.Context) error {
	return database.Transact(ctx, r.store.db, func(tx *sql.Tx) error {
		var due bool
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM set_aside) AND NOT EXISTS (SELECT 1 FROM gaps)`).Scan(&due)
		if err != nil || !due {
			return err
		}
		_, err = tx.Exec(`
			INSERT INTO gaps (after_number, after_hash, last_number, missing)
			SELECT after_number, after_hash, max(number), 0 FROM set_aside GROUP BY after_number, after_hash;
			DELETE FROM set_aside`)
		return err
	})
}

// Widen makes a gap start at the vault's beginning, after the registry did not know its cursor.
func (r *Replica) Widen(ctx context.Context, gap Gap) error {
	return database.Transact(ctx, r.store.db, func(tx *sql.Tx) error {
		if err := takeGap(tx, gap); err != nil {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM gaps WHERE last_number <= ?`, gap.Last); err != nil {
			return err
		}
		return addGap(tx, api.Cursor{}, gap.Last, 0)
	})
}
