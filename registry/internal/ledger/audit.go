package ledger

import (
	"bytes"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

const auditPage = 4096

// Fault reports one thing that an audit has found wrong.
type Fault func(format string, args ...any)

// Replayed is what the whole log adds up to.
type Replayed struct {
	*trust.State
	Size  int64
	names map[skill.Publisher]bool
}

// Namespaces lists those that the log has a statement about.
func (r *Replayed) Namespaces() []skill.Publisher { return slices.Sorted(maps.Keys(r.names)) }

// Audit verifies every statement, every stored hash and the checkpoint, as a client that has
// never seen the log would. It needs no secret.
func Audit(ctx context.Context, tx pgx.Tx, fault Fault) (*Replayed, error) {
	var pinned string
	var size, hashes int64
	var checkpoint []byte
	if err := tx.QueryRow(ctx, `SELECT log_key, size, checkpoint, (SELECT count(*) FROM log_hashes) FROM log_head`).Scan(&pinned, &size, &checkpoint, &hashes); err != nil {
		return nil, err
	}
	key, err := trust.ParseLogKey(pinned)
	if err != nil {
		return nil, err
	}
	a := &auditor{
		Replayed: Replayed{State: trust.NewState(key), names: map[skill.Publisher]bool{}},
		fault:    fault, edge: map[int64]tlog.Hash{}, last: -1,
	}
	if a.namingKeys, err = allNamingKeys(ctx, tx); err != nil {
		return nil, err
	}
	for more := true; more; {
		if more, err = a.page(ctx, tx); err != nil {
			return nil, err
		}
	}
	a.checkNamingKeys()
	root, err := tlog.TreeHash(a.Size, a)
	if err != nil {
		return nil, err
	}
	if signed, err := key.OpenCheckpoint(checkpoint); err != nil {
		fault("%v", err)
	} else if signed != (tlog.Tree{N: a.Size, Hash: root}) || size != a.Size {
		fault("the checkpoint signs %d entries, which are not the %d in the log", signed.N, a.Size)
	}
	if want := tlog.StoredHashCount(a.Size); hashes != want {
		fault("the log has %d hashes, and its entries make %d", hashes, want)
	}
	return &a.Replayed, nil
}

type auditor struct {
	Replayed
	fault Fault
	// edge holds the recomputed hashes that later ones depend on.
	edge map[int64]tlog.Hash
	last int64
	// namingKeys is what the database has, borne out by the log or not.
	namingKeys map[skill.Publisher]trust.NamingKey
}

type storedEntry struct {
	Position         int64
	Namespace, Skill string
	Note             []byte
}

func (a *auditor) ReadHashes(positions []int64) (hashes []tlog.Hash, _ error) {
	for _, position := range positions {
		hashes = append(hashes, a.edge[position])
	}
	return hashes, nil
}

func (a *auditor) page(ctx context.Context, tx pgx.Tx) (more bool, err error) {
	rows, _ := tx.Query(ctx, `SELECT position, namespace, skill, note FROM log_entries WHERE position > $1 ORDER BY position LIMIT $2`, a.last, auditPage)
	entries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[storedEntry])
	if err != nil || len(entries) == 0 {
		return false, err
	}
	first := tlog.StoredHashCount(a.Size)
	var hashes []tlog.Hash
	statements, invalid := openAll(entries)
	for i, entry := range entries {
		if entry.Position != a.last+1 {
			a.fault("the log lacks the entries from %d to %d", a.last+1, entry.Position-1)
		}
		a.last = entry.Position
		a.apply(entry, statements[i], invalid[i])
		added, err := a.grow(entry.Note)
		if err != nil {
			return false, err
		}
		hashes = append(hashes, added...)
	}

	rows, _ = tx.Query(ctx, `SELECT hash FROM log_hashes WHERE position >= $1 AND position < $2 ORDER BY position`, first, first+int64(len(hashes)))
	stored, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	if err == nil && !slices.EqualFunc(stored, hashes, func(stored []byte, hash tlog.Hash) bool { return bytes.Equal(stored, hash[:]) }) {
		a.fault("the stored hashes are not those of the log's entries from %d to %d", entries[0].Position, a.last)
	}
	return true, err
}

// openAll checks signatures, which is most of an audit's work, on every processor.
func openAll(entries []storedEntry) ([]trust.Statement, []error) {
	statements, invalid := make([]trust.Statement, len(entries)), make([]error, len(entries))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(entries); i += workers {
				statements[i], invalid[i] = trust.Open(entries[i].Note)
			}
		})
	}
	group.Wait()
	return statements, invalid
}

func (a *auditor) apply(entry storedEntry, statement trust.Statement, invalid error) {
	if invalid == nil {
		invalid = a.Apply(statement)
	}
	if invalid != nil {
		a.fault("log entry %d is invalid: %v", entry.Position, invalid)
		return
	}
	a.names[statement.Namespace] = true
	filedRight := entry.Skill == statement.Name.Key()
	if !statement.Tag.IsZero() {
		filedRight = statement.Tag == a.namingKeys[statement.Namespace].Tag(skill.Name(entry.Skill))
	}
	if entry.Namespace != string(statement.Namespace) || !filedRight {
		a.fault("log entry %d is filed under another name than its own", entry.Position)
	}
}

// grow returns the hashes that an entry adds, and forgets the two below each of them.
func (a *auditor) grow(note []byte) ([]tlog.Hash, error) {
	added, err := tlog.StoredHashes(a.Size, note, a)
	for level, hash := range added {
		n := a.Size >> level
		if a.edge[tlog.StoredHashIndex(level, n)] = hash; level > 0 {
			delete(a.edge, tlog.StoredHashIndex(level-1, 2*n))
			delete(a.edge, tlog.StoredHashIndex(level-1, 2*n+1))
		}
	}
	a.Size++
	return added, err
}
