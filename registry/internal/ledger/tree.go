package ledger

import (
	"context"
	"errors"
	"fmt"

	"filippo.io/torchwood"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/agent-code/agent-code/shared/api"
)

var errNoHash = errors.New("the log lacks a hash")

// grow stores entries after the first size ones, gives them their positions, and signs the new tree.
func (l *Ledger) grow(ctx context.Context, tx pgx.Tx, size int64, entries []Entry) error {
	hashes := &hashReader{ctx: ctx, db: tx, known: map[int64]tlog.Hash{}}
	// The old tree's right edge is all that the new hashes depend on, so one query fetches it.
	if _, err := tlog.TreeHash(size, hashes); err != nil {
		return err
	}
	var batch pgx.Batch
	for i := range entries {
		entry := &entries[i]
		entry.Position = size
		stored, err := tlog.StoredHashes(size, entry.note, hashes)
		if err != nil {
			return err
		}
		for offset, hash := range stored {
			position := tlog.StoredHashIndex(0, size) + int64(offset)
			hashes.known[position] = hash
			batch.Queue(`INSERT INTO log_hashes (position, hash) VALUES ($1, $2)`, position, hash[:])
		}
		batch.Queue(`INSERT INTO log_entries (position, namespace, skill, note) VALUES ($1, $2, $3, $4)`, size, entry.Namespace, entry.Skill.Key(), entry.note)
		size++
	}
	root, err := tlog.TreeHash(size, hashes)
	if err != nil {
		return err
	}
	checkpoint, err := l.signer.SignCheckpoint(tlog.Tree{N: size, Hash: root})
	if err != nil {
		return err
	}
	batch.Queue(`UPDATE log_head SET size = $1, checkpoint = $2`, size, checkpoint)
	return tx.SendBatch(ctx, &batch).Close()
}

// Checkpoint returns the newest signed checkpoint.
func (l *Ledger) Checkpoint(ctx context.Context) (signed []byte, err error) {
	err = l.db.QueryRow(ctx, `SELECT checkpoint FROM log_head`).Scan(&signed)
	return signed, err
}

// Size is how many statements the log has.
func (l *Ledger) Size(ctx context.Context) (size int64, err error) {
	err = l.db.QueryRow(ctx, `SELECT size FROM log_head`).Scan(&size)
	return size, err
}

// Tile returns the hash tile or entry bundle at a c2sp.org/tlog-tiles path, such as "tile/0/001".
func (l *Ledger) Tile(ctx context.Context, path string) ([]byte, error) {
	missing := api.Problemf(api.CodeNotFound, "the log has no such tile")
	tile, err := torchwood.ParseTilePath(path)
	// The bounds keep the arithmetic on positions from overflowing.
	if err != nil || tile.L > 5 || tile.N < 0 || tile.N >= 1<<(8*(6-max(tile.L, 0))) {
		return nil, missing
	}
	if tile.L >= 0 {
		data, err := tlog.ReadTileData(tile, &hashReader{ctx: ctx, db: l.db, known: map[int64]tlog.Hash{}})
		if errors.Is(err, errNoHash) {
			return nil, missing
		}
		return data, err
	}

	first := tile.N * torchwood.TileWidth
	rows, _ := l.db.Query(ctx, `SELECT note FROM log_entries WHERE position >= $1 AND position < $2 ORDER BY position`, first, first+int64(tile.W))
	data := make([]byte, 0, tile.W*512)
	var note []byte
	found, err := pgx.ForEachRow(rows, []any{&note}, func() (err error) {
		data, err = torchwood.AppendTileEntry(data, note)
		return err
	})
	if err == nil && found.RowsAffected() != int64(tile.W) {
		return nil, missing
	}
	return data, err
}

// hashReader is a tlog.HashReader, whose one method has no place for a context.
type hashReader struct {
	ctx   context.Context
	db    querier
	known map[int64]tlog.Hash
}

func (r *hashReader) ReadHashes(positions []int64) ([]tlog.Hash, error) {
	var unknown []int64
	for _, position := range positions {
		if _, ok := r.known[position]; !ok {
			unknown = append(unknown, position)
		}
	}
	if len(unknown) > 0 {
		rows, _ := r.db.Query(r.ctx, `SELECT position, hash FROM log_hashes WHERE position = ANY($1)`, unknown)
		var position int64
		var hash []byte
		if _, err := pgx.ForEachRow(rows, []any{&position, &hash}, func() error {
			r.known[position] = tlog.Hash(hash)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	hashes := make([]tlog.Hash, len(positions))
	for i, position := range positions {
		var ok bool
		if hashes[i], ok = r.known[position]; !ok {
			return nil, fmt.Errorf("%w at %d", errNoHash, position)
		}
	}
	return hashes, nil
}
