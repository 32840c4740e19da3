package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// replay rebuilds as much of the entries' namespace as decides about them. The log is the
// only record of that state, so there is no second one to disagree with it.
func (l *Ledger) replay(ctx context.Context, db querier, entries []Entry) (*trust.Namespace, error) {
	name, subjects := entries[0].Namespace, []string{""}
	for _, entry := range entries {
		subjects = append(subjects, entry.Skill.Key())
	}
	history, err := read(ctx, db, []string{string(name)}, subjects)
	if err != nil {
		return nil, err
	}
	// A team's statements count by the keys that their signers had at the time.
	actors := map[string]bool{}
	for _, entry := range slices.Concat(history, entries) {
		if entry.By != "" && entry.By != name {
			actors[string(entry.By)] = true
		}
	}
	if len(actors) > 0 {
		theirs, err := read(ctx, db, slices.Collect(maps.Keys(actors)), []string{""})
		if err != nil {
			return nil, err
		}
		// A team that is named as an actor is none, and has members of its own to replay.
		history = append(history, slices.DeleteFunc(theirs, func(e Entry) bool { return e.By != "" })...)
		slices.SortFunc(history, func(a, b Entry) int { return cmp.Compare(a.Position, b.Position) })
	}
	state := trust.NewState(l.key)
	for _, entry := range history {
		if err := state.Apply(entry.Statement); err != nil {
			return nil, fmt.Errorf("replay log entry %d: %w", entry.Position, err)
		}
	}
	return state.Namespace(name), nil
}

// Members lists who the log has in a team.
func (l *Ledger) Members(ctx context.Context, team skill.Publisher) (map[skill.Publisher]trust.Role, error) {
	namespace, err := l.replay(ctx, l.db, []Entry{{Statement: trust.Statement{Namespace: team}}})
	if err != nil {
		return nil, err
	}
	return namespace.Members(), nil
}

func read(ctx context.Context, db querier, namespaces, subjects []string) ([]Entry, error) {
	rows, _ := db.Query(ctx, `SELECT position, note FROM log_entries WHERE namespace = ANY($1) AND skill = ANY($2) ORDER BY position`, namespaces, subjects)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (entry Entry, err error) {
		if err = row.Scan(&entry.Position, &entry.note); err == nil {
			entry.Statement, err = trust.Parse(entry.note)
		}
		return entry, err
	})
}
