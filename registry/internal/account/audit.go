package account

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Audit checks that the keys and teams which let a request in are those that the log gives, and counts the accounts.
func Audit(ctx context.Context, tx pgx.Tx, log *ledger.Replayed, fault ledger.Fault) (int, error) {
	teamsOf := map[skill.Publisher][]string{}
	for _, name := range log.Namespaces() {
		for member := range log.Namespace(name).Members() {
			teamsOf[member] = append(teamsOf[member], string(name))
		}
	}
	rows, _ := tx.Query(ctx, `
		SELECT nickname, root_key,
		       (SELECT jsonb_object_agg(key, jsonb_build_object('Scope', scope, 'Expires', extract(epoch FROM expires_at)::bigint))
		        FROM account_keys k WHERE k.nickname = a.nickname),
		       ARRAY(SELECT team FROM team_members m WHERE m.nickname = a.nickname ORDER BY team)
		FROM accounts a ORDER BY nickname`)
	var nickname skill.Publisher
	var root string
	var keys map[string]keyRights
	var teams []string
	present := map[skill.Publisher]bool{}
	_, err := pgx.ForEachRow(rows, []any{&nickname, &root, &keys, &teams}, func() error {
		namespace := log.Namespace(nickname)
		if present[nickname] = true; root != namespace.Root().String() || !maps.Equal(keys, liveKeys(namespace)) {
			fault("the account %s has other keys than the log gives it", nickname)
		}
		if !slices.Equal(teams, teamsOf[nickname]) {
			fault("the account %s is in the teams %q, and the log says %q", nickname, teams, teamsOf[nickname])
		}
		keys = nil
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, name := range log.Namespaces() {
		// A deleted account has revoked all its keys.
		if !present[name] && len(liveKeys(log.Namespace(name))) > 0 {
			fault("the account %s is missing", name)
		}
	}
	return len(present), nil
}

// keyRights is what a key's row decides. Expires is in Unix seconds, or zero.
type keyRights struct {
	Scope   trust.Scope
	Expires int64
}

func liveKeys(namespace *trust.Namespace) map[string]keyRights {
	live := map[string]keyRights{}
	for _, key := range namespace.Keys() {
		if !key.Revoked {
			live[key.Key.String()] = keyRights{key.Scope, max(key.Expires.Unix(), 0)}
		}
	}
	return live
}
