package catalog

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// queueListing brings a skill's row in the search index in line with the log. Unsaved holds the
// description of a release whose own row is not there yet.
func queueListing(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, namespace *trust.Namespace, name skill.Name, unsaved map[skill.Version]string) error {
	shown, listed := shownRelease(namespace, name)
	description, known := unsaved[shown.Version]
	if !known && listed {
		if err := tx.QueryRow(ctx, `SELECT description FROM releases WHERE publisher = $1 AND key = $2 AND version = $3`,
			shown.Publisher, name.Key(), shown.Version).Scan(&description); err != nil {
			return err
		}
	}
	batch.Queue(`
		INSERT INTO skills (publisher, key, name, version, description, private, listed, words, tag)
		VALUES ($1, $2, $3, $4, $5, $6, $7, setweight(to_tsvector('english', $8), 'A') || to_tsvector('english', $9), $10)
		ON CONFLICT (publisher, key) DO UPDATE SET name = excluded.name, version = excluded.version, description = excluded.description,
			private = excluded.private, listed = excluded.listed, words = excluded.words,
			downloads = skills.downloads - skills.private_downloads * (NOT excluded.private)::int,
			private_downloads = skills.private_downloads * excluded.private::int`,
		shown.Publisher, name.Key(), shown.Name, shown.Version, skill.Shorten(description, skill.MaxDescriptionLength), namespace.IsPrivate(name), listed,
		indexText(string(shown.Name)), indexText(string(shown.Publisher)+" "+description), shown.Tag.String())
	return nil
}

// shownRelease is what an install would choose, or else the newest pre-release. A public
// skill never shows a release from when it was private. If all are withdrawn, it is not listed.
func shownRelease(namespace *trust.Namespace, name skill.Name) (shown trust.Release, listed bool) {
	releases := slices.DeleteFunc(namespace.Releases(name), func(r trust.Release) bool { return r.Private != namespace.IsPrivate(name) })
	shown = releases[len(releases)-1]
	for _, release := range slices.Backward(releases) {
		if release.Withdrawal.Level == "" && (!listed || shown.Version.Prerelease() && !release.Version.Prerelease()) {
			shown, listed = release, true
		}
	}
	return shown, listed
}
