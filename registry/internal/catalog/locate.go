package catalog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// maxGather is how long a lookup waits for the query before it, which may be on a dead connection.
const maxGather = 20 * time.Millisecond

// location is where a release's archive is. It is zero if there is no such release.
type location struct {
	standing
	archive string
}

// locator finds the archives of all downloads that arrive during one query with the next one.
// Each query starts after its requests came, so unlike a cache it misses no withdrawal.
type locator struct {
	db   *pgxpool.Pool
	turn chan struct{}

	mu        sync.Mutex
	gathering *lookup
}

type lookup struct {
	publishers, keys, versions []string

	done  chan struct{}
	found []location
	err   error
	// abandoned means that the request which ran the query left, which is no failure of the others.
	abandoned bool
}

func (l *locator) locate(ctx context.Context, id ReleaseID) (location, error) {
	for ctx.Err() == nil {
		shared, place := l.join(id)
		if place == 0 {
			l.run(ctx, shared)
		}
		select {
		case <-shared.done:
			if !shared.abandoned {
				return shared.found[place], shared.err
			}
		case <-ctx.Done():
		}
	}
	return location{}, ctx.Err()
}

func (l *locator) join(id ReleaseID) (_ *lookup, place int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.gathering == nil {
		l.gathering = &lookup{done: make(chan struct{})}
	}
	g := l.gathering
	g.publishers, g.keys, g.versions = append(g.publishers, string(id.Publisher)), append(g.keys, id.Name.Key()), append(g.versions, string(id.Version))
	return g, len(g.keys) - 1
}

func (l *locator) run(ctx context.Context, g *lookup) {
	defer close(g.done)
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-time.After(maxGather):
	}
	l.mu.Lock()
	l.gathering = nil
	l.mu.Unlock()

	// With the lists hidden in subqueries, Postgres plans this once and not for each length.
	rows, _ := l.db.Query(ctx, `
		SELECT place, found.* FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[])) WITH ORDINALITY w (publisher, key, version, place),
		LATERAL (SELECT `+standingColumns+`, archive FROM releases r JOIN skills s USING (publisher, key)
		         WHERE r.publisher = w.publisher AND r.key = w.key AND r.version = w.version LIMIT 1) found`, g.publishers, g.keys, g.versions)
	var place int
	var at location
	g.found = make([]location, len(g.keys))
	_, g.err = pgx.ForEachRow(rows, slices.Concat([]any{&place}, at.fields(), []any{&at.archive}), func() error {
		at.exists = true
		g.found[place-1] = at
		return nil
	})
	g.abandoned = g.err != nil && ctx.Err() != nil
}
