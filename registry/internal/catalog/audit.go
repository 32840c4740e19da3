package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/agent-code/agent-code/registry/internal/blob"
	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

const parallelAudits = 8

// Need is an archive, and what a release expects of it.
type Need struct {
	Archive blob.Name
	Size    int64
	Digest  bundle.Digest
}

// Audit checks that releases and skills are exactly those of the log. It returns the releases'
// number, and those that have files by what they need.
func Audit(ctx context.Context, tx pgx.Tx, log *ledger.Replayed, fault ledger.Fault) (int, map[Need][]ReleaseID, error) {
	var id ReleaseID
	var key, tag, digestText, archive string
	var manifest, note []byte
	var size int64
	var private bool
	var withdrawal trust.Withdrawal
	var reason *trust.PrivateReason
	present, needs := map[ReleaseID]bool{}, map[Need][]ReleaseID{}
	rows, _ := tx.Query(ctx, `
		SELECT publisher, r.name, r.version, key, tag, digest, manifest, archive, archive_size,
		       r.private OR s.private, withdrawn, reason, private_reason, note
		FROM releases r JOIN skills s USING (publisher, key) LEFT JOIN log_entries ON position = log_position ORDER BY log_position`)
	into := []any{
		&id.Publisher, &id.Name, &id.Version, &key, &tag, &digestText, &manifest, &archive, &size,
		&private, &withdrawal.Level, &withdrawal.Reason, &reason, &note,
	}
	if _, err := pgx.ForEachRow(rows, into, func() error {
		release, logged := log.Namespace(id.Publisher).Release(id.Name, id.Version)
		if !logged {
			fault("%q is in the catalog and not in the log", id)
			return nil
		}
		present[loggedAs(release)] = true
		digest, _ := bundle.ParseDigest(digestText) // No release binds a malformed one.
		stated, _ := trust.Parse(note)
		statedRelease, _ := log.Namespace(stated.Namespace).About(stated)
		hasFiles := !release.Withdrawal.Level.AtLeast(trust.Deleted)
		name, badName := blob.ParseName(archive)
		for _, field := range []struct {
			name  string
			agree bool
		}{
			{"digest", release.Binds(digest)},
			{"name", id.Name == release.Name && key == release.Name.Key() && tag == release.Tag.String()},
			{"privacy", private == release.Private},
			{"withdrawal", withdrawal.Level == release.Withdrawal.Level && withdrawal.Reason == release.Withdrawal.Reason},
			{"private reason", reason == nil || reason.Sealed() == release.Withdrawal.Sealed},
			{"place in the log", stated.Kind == trust.KindRelease && loggedAs(statedRelease) == loggedAs(release)},
			{"manifest", !hasFiles || release.Binds(sha256.Sum256(manifest))},
			{"archive", badName == nil},
		} {
			if !field.agree {
				fault("the catalog and the log disagree on the %s of %s", field.name, id)
			}
		}
		if need := (Need{name, size, digest}); hasFiles && badName == nil {
			needs[need] = append(needs[need], id)
		}
		return nil
	}); err != nil {
		return 0, nil, err
	}
	for _, name := range log.Namespaces() {
		for _, release := range log.Namespace(name).AllReleases() {
			if !present[loggedAs(release)] {
				fault("%s is in the log and not in the catalog", release)
			}
		}
	}
	return len(present), needs, auditListings(ctx, tx, log, fault)
}

// loggedAs identifies a release whether or not its name is known.
func loggedAs(r trust.Release) ReleaseID {
	return ReleaseID{r.Publisher, cmp.Or(skill.Name(r.Tag.String()), r.Name), r.Version}
}

func auditListings(ctx context.Context, tx pgx.Tx, log *ledger.Replayed, fault ledger.Fault) error {
	var id ReleaseID
	var private, listed bool
	rows, _ := tx.Query(ctx, `SELECT publisher, name, version, private, listed FROM skills ORDER BY publisher, key`)
	_, err := pgx.ForEachRow(rows, []any{&id.Publisher, &id.Name, &id.Version, &private, &listed}, func() error {
		namespace := log.Namespace(id.Publisher)
		if len(namespace.Releases(id.Name)) == 0 {
			fault("search has %q, which is not in the log", id)
		} else if shown, stands := shownRelease(namespace, id.Name); shown.Version != id.Version || stands != listed || private != namespace.IsPrivate(id.Name) {
			fault("search and the log disagree on %s", skill.Ref{Publisher: id.Publisher, Name: id.Name}.Path())
		}
		return nil
	})
	return err
}

// AuditArchives reads each archive, and checks that it holds the files that were signed. It calls fault from several goroutines.
func AuditArchives(ctx context.Context, blobs blob.Store, needs map[Need][]ReleaseID, fault ledger.Fault) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelAudits)
	for need, releases := range needs {
		group.Go(func() error {
			flaw, err := need.flaw(ctx, blobs)
			for i := 0; flaw != "" && i < len(releases); i++ {
				fault("the archive %s of %s %s", need.Archive, releases[i], flaw)
			}
			return err
		})
	}
	return group.Wait()
}

func (n Need) flaw(ctx context.Context, blobs blob.Store) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	content, _, err := blobs.Open(ctx, n.Archive)
	if errors.Is(err, blob.ErrNotFound) {
		return "is missing", nil
	}
	if err != nil {
		return "", err
	}
	defer content.Close()
	spool, err := blob.NewSpool(content)
	if err != nil {
		return "", err
	}
	defer spool.Close()
	if spool.Name != n.Archive || spool.Size() != n.Size {
		return "is damaged", nil
	}
	if !holds(spool, n.Digest) {
		return "does not hold the files that were signed", nil
	}
	return "", nil
}

func holds(spool *blob.Spool, digest bundle.Digest) bool {
	archive, err := bundle.OpenArchive(spool, spool.Size())
	if err != nil {
		return false
	}
	manifest, err := archive.Manifest()
	return err == nil && manifest.Digest() == digest
}
