package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// AddNamingKey logs a key's hash, and keeps the key for the namespace's readers.
func (l *Ledger) AddNamingKey(ctx context.Context, entry Entry, key trust.NamingKey) error {
	if entry.Kind != trust.KindNamingKey || entry.Hash != key.Hash() || key == (trust.NamingKey{}) {
		return api.Problemf(api.CodeInvalidStatement, "the statement does not hold the hash of that naming key")
	}
	text, _ := key.MarshalText()
	return l.Append(ctx, []Entry{entry}, func(ctx context.Context, tx pgx.Tx, _ []Entry, _ *trust.Namespace) error {
		_, err := tx.Exec(ctx, `INSERT INTO naming_keys (namespace, key) VALUES ($1, $2)`, entry.Namespace, string(text))
		return err
	})
}

// NamingKey returns a namespace's key, which is zero if it has none.
func (l *Ledger) NamingKey(ctx context.Context, namespace skill.Publisher) (trust.NamingKey, error) {
	return namingKey(ctx, l.db, namespace)
}

func namingKey(ctx context.Context, db querier, namespace skill.Publisher) (key trust.NamingKey, err error) {
	rows, _ := db.Query(ctx, `SELECT key FROM naming_keys WHERE namespace = $1`, namespace)
	var text []byte
	_, err = pgx.ForEachRow(rows, []any{&text}, func() error { return key.UnmarshalText(text) })
	return key, err
}

// unlock lets a namespace be asked about its skills by name, and checks that each entry's tag is its
// skill's. It must come after the entries were applied: before that their signers may be strangers,
// to whom no refusal may confirm a guess at a name.
func unlock(ctx context.Context, db querier, namespace *trust.Namespace, entries []Entry) error {
	if !namespace.HasNamingKey() {
		return nil
	}
	key, err := namingKey(ctx, db, namespace.Name())
	if err != nil {
		return err
	}
	if err := namespace.Disclose(trust.Disclosure{NamingKey: key}); err != nil {
		return refusal(err)
	}
	for _, entry := range entries {
		if !entry.Tag.IsZero() && entry.Tag != key.Tag(entry.Skill) {
			return refusal(fmt.Errorf("%w: the tag is not that of %q", trust.ErrNaming, entry.Skill))
		}
	}
	return nil
}

// allNamingKeys leaves out one that is malformed, which an audit then reports as missing.
func allNamingKeys(ctx context.Context, tx pgx.Tx) (map[skill.Publisher]trust.NamingKey, error) {
	keys := map[skill.Publisher]trust.NamingKey{}
	rows, _ := tx.Query(ctx, `SELECT namespace, key FROM naming_keys`)
	var name skill.Publisher
	var text []byte
	_, err := pgx.ForEachRow(rows, []any{&name, &text}, func() error {
		var key trust.NamingKey
		if key.UnmarshalText(text) == nil {
			keys[name] = key
		}
		return nil
	})
	return keys, err
}

// checkNamingKeys gives each replayed namespace its key, so that the catalog can be audited by name.
func (a *auditor) checkNamingKeys() {
	for _, name := range a.Namespaces() {
		key, kept := a.namingKeys[name]
		if kept != a.Namespace(name).HasNamingKey() {
			a.fault("the database and the log disagree on whether %s has a naming key", name)
		}
		if err := a.Namespace(name).Disclose(trust.Disclosure{NamingKey: key}); err != nil {
			a.fault("%v", err)
		}
	}
}
