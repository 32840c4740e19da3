package catalog

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/shared/skill"
)

// flushBatch bounds the work of one flush. A new count rewrites the skill's entries in the search index.
const flushBatch = 250

type skillID struct {
	publisher skill.Publisher
	key       string
}

// tally gathers download counts, so that a download costs no write. A killed process loses
// the counts since its last flush, which only nudges a ranking.
type tally struct {
	mu     sync.Mutex
	counts map[skillID]int64
}

func (t *tally) add(id skillID, n int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[skillID]int64{}
	}
	t.counts[id] += n
}

// take removes the counts of up to limit skills, whichever they are.
func (t *tally) take(limit int) (publishers, keys []string, counts []int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, n := range t.counts {
		if len(keys) == limit {
			return publishers, keys, counts
		}
		publishers, keys, counts = append(publishers, string(id.publisher)), append(keys, id.key), append(counts, n)
		delete(t.counts, id)
	}
	t.counts = nil
	return publishers, keys, counts
}

// FlushSomeDownloads stores the counts of up to flushBatch skills, and keeps those that it could not.
func (c *Catalog) FlushSomeDownloads(ctx context.Context) error {
	_, err := c.flush(ctx)
	return err
}

// FlushDownloads stores all counts.
func (c *Catalog) FlushDownloads(ctx context.Context) error {
	for {
		if taken, err := c.flush(ctx); err != nil || taken < flushBatch {
			return err
		}
	}
}

func (c *Catalog) flush(ctx context.Context) (taken int, err error) {
	publishers, keys, counts := c.downloads.take(flushBatch)
	if len(keys) == 0 {
		return 0, nil
	}
	// Passing over locked rows means that it waits for none, and so can be part of no deadlock.
	rows, _ := c.db.Query(ctx, `
		WITH free AS MATERIALIZED (
			SELECT d.* FROM unnest($1::text[], $2::text[], $3::bigint[]) WITH ORDINALITY d (publisher, key, n, place),
			LATERAL (SELECT FROM skills s WHERE s.publisher = d.publisher AND s.key = d.key FOR NO KEY UPDATE SKIP LOCKED) locked
		)
		UPDATE skills s SET downloads = downloads + free.n, private_downloads = private_downloads + free.n * private::int
		FROM free WHERE s.publisher = free.publisher AND s.key = free.key
		RETURNING free.place`, pgx.QueryExecModeCacheDescribe, publishers, keys, counts)
	stored, err := pgx.CollectRows(rows, pgx.RowTo[int])
	for _, place := range stored {
		counts[place-1] = 0
	}
	for i, n := range counts {
		if n > 0 {
			c.downloads.add(skillID{skill.Publisher(publishers[i]), keys[i]}, n)
		}
	}
	return len(keys), err
}
