package logcopy

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Audit is a whole log, fetched anew and replayed.
type Audit struct {
	State   *trust.State
	Entries []Entry
	Invalid []Entry
	// Vanished lists what this machine had seen and the registry no longer shows.
	Vanished []Entry
	// Owed lists what restricts, vanished in an earlier rollback, and is not in force again.
	Owed []Entry
	// RolledBack reports that the log does not continue what this machine has seen, itself
	// or in another's checkpoint.
	RolledBack bool

	// kept is what earlier rollbacks took, and fork is how many entries this one left in place.
	kept []Entry
	fork int
}

var errLookOnly = errors.New("the transaction was only for looking")

// Audit fetches the whole log and replays every statement. After a rollback the copy stays as
// it was, unless accept is set: then it follows the registry, and keeps in force what restricts.
func (c *Copy) Audit(ctx context.Context, accept bool) (audit Audit, err error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return audit, err
	}
	defer unlock()
	served, tree, err := c.served(ctx)
	if err != nil {
		return audit, err
	}
	err = database.Transact(ctx, c.db, func(tx *sql.Tx) error {
		old, err := database.Collect(ctx, tx, database.Column[[]byte], `SELECT note FROM entries ORDER BY position`)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM entries`); err != nil {
			return err
		}
		if err := store(ctx, tx, newTileReader(c.registry), served, tree, 0); err != nil {
			return err
		}
		if audit.Entries, err = selectEntries(ctx, tx, `SELECT position, note FROM entries ORDER BY position`); err != nil {
			return err
		}
		fork := audit.compare(old)
		audit.fork = fork
		if audit.kept, err = selectEntries(ctx, tx, `SELECT since, note FROM kept ORDER BY rowid`); err != nil {
			return err
		}
		var disputed bool
		if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM abandoned WHERE NOT accepted)`).Scan(&disputed); err != nil {
			return err
		}
		if audit.RolledBack = fork < len(old) || disputed; !audit.RolledBack {
			return nil
		}
		if !accept {
			return errLookOnly
		}
		return abandon(tx, old, fork, audit.Vanished)
	})
	if broken, ok := errors.AsType[brokenLog](err); ok {
		return audit, c.accuse(broken, served)
	}
	if err != nil && !errors.Is(err, errLookOnly) {
		return audit, err
	}
	audit.State = trust.NewState(c.key)
	audit.Invalid = replay(audit.State, audit.Entries)
	for _, entry := range audit.kept {
		if entry.Restricts() && !audit.Moot(entry) && !containsStatement(audit.Vanished, entry) && !containsStatement(audit.Owed, entry) {
			audit.Owed = append(audit.Owed, entry)
		}
	}
	return audit, nil
}

// Moot reports that resubmitting a vanished restriction would change nothing: it has been
// repeated, or what it restricted has vanished too.
func (a *Audit) Moot(lost Entry) bool {
	namespace := a.State.Namespace(lost.Namespace)
	switch lost.Kind {
	case trust.KindWithdraw:
		release, found := namespace.About(lost.Statement)
		return !found || release.Withdrawal.Level.AtLeast(lost.Withdrawal.Level)
	case trust.KindKeyRevoke:
		return !namespace.Live(lost.Key)
	case trust.KindMemberRemove:
		lost.Position = min(lost.Position, int64(a.fork))
		return namespace.Members()[lost.Member] == "" || removedAgain(lost, namespace, a.Entries, slices.Concat(a.kept, a.Vanished)) >= 0
	}
	return false
}

// compare finds what vanished, and returns how many of the old entries are still the log's first.
func (a *Audit) compare(old [][]byte) (fork int) {
	for fork < min(len(old), len(a.Entries)) && bytes.Equal(old[fork], a.Entries[fork].Note) {
		fork++
	}
	present := map[trust.ID]bool{}
	for _, entry := range a.Entries[fork:] {
		present[entry.ID()] = entry.Err == nil
	}
	for i, note := range old[fork:] {
		if statement, err := trust.Open(note); err == nil && !present[statement.ID()] {
			a.Vanished = append(a.Vanished, Entry{Position: int64(fork + i), Note: note, Statement: statement})
		}
	}
	return fork
}

// Restricts reports whether losing the statement gives anyone a right back.
func (e Entry) Restricts() bool {
	return slices.Contains([]trust.Kind{trust.KindWithdraw, trust.KindKeyRevoke, trust.KindMemberRemove}, e.Kind)
}

// conceals reports whether losing the statement could make a skill's next release public.
func (e Entry) conceals() bool {
	return e.Kind == trust.KindRelease && (e.Visibility == trust.Private || !e.Tag.IsZero())
}

// LostPrivate lists a namespace's private releases that vanished in a rollback.
func (c *Copy) LostPrivate(ctx context.Context, publisher skill.Publisher) ([]Entry, error) {
	kept, err := selectEntries(ctx, c.db, `SELECT since, note FROM kept WHERE namespace = ?`, publisher)
	return slices.DeleteFunc(kept, func(e Entry) bool { return !e.conceals() }), err
}

// abandon remembers every state of the old branch, and the vanished statements that restrict or conceal.
func abandon(tx *sql.Tx, old [][]byte, fork int, vanished []Entry) error {
	var hashes []tlog.Hash
	reader := tlog.HashReaderFunc(func(positions []int64) ([]tlog.Hash, error) {
		found := make([]tlog.Hash, len(positions))
		for i, position := range positions {
			found[i] = hashes[position]
		}
		return found, nil
	})
	for i, note := range old {
		// The reader does not fail.
		stored, _ := tlog.StoredHashes(int64(i), note, reader)
		if hashes = append(hashes, stored...); i >= fork {
			root, _ := tlog.TreeHash(int64(i+1), reader)
			if _, err := tx.Exec(`INSERT OR IGNORE INTO abandoned (size, hash, accepted) VALUES (?, ?, 1)`, i+1, root[:]); err != nil {
				return err
			}
		}
	}
	for _, entry := range vanished {
		if entry.Restricts() || entry.conceals() {
			if _, err := tx.Exec(`INSERT INTO kept (namespace, note, since) VALUES (?, ?, ?)`, entry.Namespace, entry.Note, fork); err != nil {
				return err
			}
		}
	}
	// This backup may be older than the one of an earlier rollback.
	if _, err := tx.Exec(`UPDATE kept SET since = min(since, ?)`, fork); err != nil {
		return err
	}
	_, err := tx.Exec(`UPDATE abandoned SET accepted = 1`)
	return err
}
