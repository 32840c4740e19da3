package chat

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/database"
)

// A deletion lists every event that it saw, not only the leaves: a machine that holds the
// first half of a chat must be able to tell that all of that half is deleted.
//
// An event lives if no deletion covers it, or if it leads to one that lives. That depends
// on the set of events alone, so machines agree on it whatever the order of arrival.

const coverLength = 16

// node is what the rule needs to know of a stored event.
type node struct {
	seq, number int64
	id, parent  ID
	// deleted is the number of the last record of a deletion that covers it: 0 if none does,
	// and unsent if one has no record yet.
	deleted int64
	lives   bool
}

const unsent = 1 << 62

// Delete erases a chat from this machine, and leaves a deletion for the others.
func (s *Store) Delete(ctx context.Context, id string) error {
	var erased []Erased
	err := s.write(ctx, func(tx *sql.Tx) (err error) {
		deletion := Of(Deletion)
		deletion.Covers, err = database.Collect(ctx, tx, database.Column[string],
			`SELECT substr(id, 1, ?) FROM events WHERE chat = ? AND kind != 'deletion' ORDER BY id`, coverLength, id)
		if err != nil {
			return err
		}
		if err := s.add(tx, id, "", &deletion); err != nil {
			return err
		}
		if _, err := prune(ctx, tx, id, &erased); err != nil {
			return err
		}
		if err := unmarkStuck(tx); err != nil {
			return err
		}
		return summarise(tx, id)
	})
	if err != nil {
		return err
	}
	if err := s.scrub(ctx, erased); err != nil {
		return fmt.Errorf("the chat is deleted, but not all of its files: %w", err)
	}
	return nil
}

// prune erases a chat's dead events and returns the living, children first. It returns
// nil for a chat without a deletion. If it leaves nothing of the chat, it adds that to erased.
func prune(ctx context.Context, tx *sql.Tx, chat string, erased *[]Erased) ([]*node, error) {
	covered, err := coverage(ctx, tx, chat)
	if err != nil || len(covered) == 0 {
		return nil, err
	}
	nodes, err := database.Collect(ctx, tx, func(rows *sql.Rows, n **node) error {
		*n = &node{}
		return rows.Scan(&(*n).seq, &(*n).number, &(*n).id, &(*n).parent)
	}, `SELECT seq, number, id, parent FROM events WHERE chat = ? AND kind != 'deletion' ORDER BY clock DESC, id`, chat)
	if err != nil {
		return nil, err
	}
	survives := func(n *node) bool { return covered[string(n.id[:coverLength])] == 0 }
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, survives) {
		whole, err := beforeErasing(ctx, tx, chat)
		if err != nil {
			return nil, err
		}
		*erased = append(*erased, whole)
	}
	needed := map[ID]bool{}
	for _, n := range nodes {
		n.deleted = covered[string(n.id[:coverLength])]
		if n.lives = n.deleted == 0 || needed[n.id]; n.lives {
			needed[n.parent] = true
			continue
		}
		if _, err := tx.Exec(`DELETE FROM events WHERE seq = ?1; DELETE FROM search WHERE rowid = ?1`, n.seq); err != nil {
			return nil, err
		}
	}
	living := slices.DeleteFunc(nodes, func(n *node) bool { return !n.lives })
	return living, pruneParts(ctx, tx, chat, func(id ID) bool { return covered[string(id[:coverLength])] != 0 && !needed[id] })
}

func pruneParts(ctx context.Context, tx *sql.Tx, chat string, dead func(ID) bool) error {
	events, err := database.Collect(ctx, tx, database.Column[ID], `SELECT DISTINCT event FROM parts WHERE chat = ?`, chat)
	for _, id := range events {
		if err == nil && dead(id) {
			_, err = tx.Exec(`DELETE FROM parts WHERE event = ?`, id)
		}
	}
	return err
}

func coverage(ctx context.Context, tx *sql.Tx, chat string) (map[string]int64, error) {
	covered := map[string]int64{}
	_, err := database.Collect(ctx, tx, func(rows *sql.Rows, number *int64) error {
		var body []byte
		if err := rows.Scan(number, &body); err != nil {
			return err
		}
		deletion, err := Decode(body)
		for _, id := range deletion.Covers {
			covered[id] = max(covered[id], cmp.Or(*number, unsent))
		}
		return err
	}, `SELECT number, body FROM events WHERE chat = ? AND kind = 'deletion'`, chat)
	return covered, err
}
