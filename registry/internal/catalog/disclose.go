package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Disclose tells a viewer what the log holds only as hashes, for the private releases that they
// may read. Anyone else gets the answer of a namespace that has none.
func (c *Catalog) Disclose(ctx context.Context, viewer Viewer, publisher skill.Publisher) (trust.Disclosure, error) {
	d := trust.Disclosure{Releases: []trust.Disclosed{}}
	if viewer == nil || !viewer.Reaches(publisher) {
		return d, nil
	}
	var err error
	if d.NamingKey, err = c.log.NamingKey(ctx, publisher); err != nil {
		return d, err
	}
	// A release that is public again may have been withdrawn while it was not.
	rows, _ := c.db.Query(ctx, `
		SELECT r.name, r.version, digest, private_reason, tag FROM releases r JOIN skills s USING (publisher, key)
		WHERE publisher = $1 AND (r.private OR s.private OR private_reason IS NOT NULL) ORDER BY log_position DESC`, publisher)
	var release trust.Disclosed
	var digest []byte
	var tagText string
	_, err = pgx.ForEachRow(rows, []any{&release.Name, &release.Version, &digest, &release.Reason, &tagText}, func() error {
		tag, err := trust.ParseTag(tagText)
		if err == nil {
			err = release.Digest.UnmarshalText(digest)
		}
		if err == nil && viewer.MayRead(publisher, release.Name, tag) {
			d.Releases = append(d.Releases, release)
		}
		release = trust.Disclosed{}
		return err
	})
	return d, err
}
