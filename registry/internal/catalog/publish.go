package catalog

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/agent-code/agent-code/registry/internal/blob"
	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// upload is an archive that has passed every check.
type upload struct {
	name     blob.Name
	size     int64
	manifest bundle.Manifest
	info     skill.Info
	findings []scan.Finding
	portable bool
	claim    int64
}

// Publish adds the release that the last of entries states and body holds. Before it may come the
// reveal of its name. The body is read only if the log would take the statements, and goes to a
// temporary file, never to memory.
//
// The archive is stored first. A crash before the append leaves an orphan for Sweep,
// never a release without its files.
func (c *Catalog) Publish(ctx context.Context, entries []ledger.Entry, body io.Reader) error {
	entry := entries[len(entries)-1]
	if entry.Kind != trust.KindRelease {
		return api.Problemf(api.CodeInvalidStatement, "the statement is no release")
	}
	for _, reveal := range entries[:len(entries)-1] {
		if reveal.Kind != trust.KindReveal || reveal.Name != entry.Name {
			return api.Problemf(api.CodeInvalidStatement, "only the reveal of its name may come with a release")
		}
	}
	after, err := c.log.Check(ctx, entries)
	if err != nil {
		return err
	}
	release, _ := after.Release(entry.Skill, entry.Version)
	spool, err := receive(body)
	if err != nil {
		return err
	}
	defer spool.Close()
	received := &upload{name: spool.Name, size: spool.Size()}
	if err := received.inspect(spool, release); err != nil {
		return api.Problemf(api.CodeInvalidBundle, "%v", err)
	}
	if received.claim, err = c.claim(ctx, received.name); err != nil {
		return err
	}
	if err := c.blobs.Put(ctx, received.name, spool.SectionReader); err != nil {
		return err
	}
	return c.log.Append(ctx, entries, func(ctx context.Context, tx pgx.Tx, appended []ledger.Entry, after *trust.Namespace) error {
		return received.record(ctx, tx, appended[len(appended)-1], after)
	})
}

// ErrTooLarge refuses an upload past the limit.
func ErrTooLarge() error {
	return api.Problemf(api.CodeTooLarge, "the archive is larger than a skill of 100 MiB can be")
}

func receive(body io.Reader) (*blob.Spool, error) {
	spool, err := blob.NewSpool(io.LimitReader(body, bundle.MaxArchiveSize+1))
	if _, disk := errors.AsType[*fs.PathError](err); disk {
		return nil, err
	}
	if err != nil {
		return nil, api.Problemf(api.CodeInvalidRequest, "the upload broke off")
	}
	if spool.Size() > bundle.MaxArchiveSize {
		spool.Close()
		return nil, ErrTooLarge()
	}
	return spool, nil
}

func (u *upload) inspect(content io.ReaderAt, release trust.Release) error {
	archive, err := bundle.OpenArchive(content, u.size)
	if err != nil {
		return err
	}
	if u.manifest, err = archive.Manifest(); err != nil {
		return err
	}
	if !release.Binds(u.manifest.Digest()) {
		return errors.New("the archive does not hold the files that the statement signs")
	}
	if u.info, err = skill.Read(archive.FS(), string(release.Name)); err != nil {
		return err
	}
	if _, err := skill.ReadPermissions(archive.FS()); err != nil {
		return err
	}
	u.portable = len(scan.Unportable(archive.FS(), u.manifest, release.Name)) == 0
	u.findings, err = scan.Files(archive.FS(), u.manifest)
	return err
}

func (u *upload) record(ctx context.Context, tx pgx.Tx, entry ledger.Entry, after *trust.Namespace) error {
	release, _ := after.Release(entry.Skill, entry.Version)
	description := skill.Shorten(u.info.Description, maxIndexedLength)
	var batch pgx.Batch
	queueRedeem(&batch, u.name, u.claim)
	if err := queueListing(ctx, tx, &batch, after, entry.Skill, map[skill.Version]string{entry.Version: description}); err != nil {
		return err
	}
	batch.Queue(`
		INSERT INTO releases (publisher, key, version, name, digest, manifest, archive, archive_size, description,
		                      document, findings, portable, signed_by, signer, private, log_position)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
		entry.Namespace, entry.Skill.Key(), entry.Version, entry.Skill, u.manifest.Digest().String(),
		u.manifest.Bytes(), u.name.String(), u.size, description,
		strings.ReplaceAll(u.info.Body, "\x00", "\uFFFD"), append([]scan.Finding{}, u.findings...), u.portable,
		release.By, release.Signer.Short(), release.Private, entry.Position)
	return tx.SendBatch(ctx, &batch).Close()
}
