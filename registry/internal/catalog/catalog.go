// Package catalog keeps what is published: releases, their archives, and the search index.
//
// It is a convenience beside the log. Clients believe none of it, and check every
// manifest and archive that it serves against the digest in their own copy of the log.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/agent-code/agent-code/registry/internal/blob"
	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Catalog is all releases of one registry.
type Catalog struct {
	db        *pgxpool.Pool
	log       *ledger.Ledger
	blobs     blob.Store
	downloads tally
	locator   locator
}

// New returns the catalog in db and blobs.
func New(db *pgxpool.Pool, log *ledger.Ledger, blobs blob.Store) *Catalog {
	return &Catalog{db: db, log: log, blobs: blobs, locator: locator{db: db, turn: make(chan struct{}, 1)}}
}

// ReleaseID names one release.
type ReleaseID struct {
	Publisher skill.Publisher
	Name      skill.Name
	Version   skill.Version
}

func (id ReleaseID) String() string {
	return fmt.Sprintf("%s/%s@%s", id.Publisher, id.Name, id.Version)
}

// Viewer says which private skills someone may see. Nil is a stranger.
type Viewer interface {
	// Reaches reports whether they may see any private skill of the publisher's.
	Reaches(publisher skill.Publisher) bool
	MayRead(publisher skill.Publisher, name skill.Name, tag trust.Tag) bool
	Namespaces() []string
}

// Release describes a release.
func (c *Catalog) Release(ctx context.Context, viewer Viewer, id ReleaseID) (r api.Release, err error) {
	err = c.scanRelease(ctx, viewer, id, `r.publisher || '/' || r.name, r.version, digest, r.description, published_at, log_position, downloads, findings`,
		&r.Ref, &r.Version, &r.Digest, &r.Description, &r.Published, &r.LogIndex, &r.Downloads, &r.Findings)
	r.Description = skill.Shorten(r.Description, skill.MaxDescriptionLength)
	return r, err
}

// Manifest returns the list of a release's files.
func (c *Catalog) Manifest(ctx context.Context, viewer Viewer, id ReleaseID) (manifest []byte, err error) {
	err = c.scanRelease(ctx, viewer, id, `manifest`, &manifest)
	return manifest, err
}

// Archive is an open zip.
type Archive struct {
	io.ReadCloser
	Size int64
	// Private reports that no shared cache may keep it.
	Private bool
	// uncounted marks a private release of a public skill, whose count strangers see.
	uncounted bool
}

// Download opens a release's archive and counts that, unless it is only for a look.
func (c *Catalog) Download(ctx context.Context, viewer Viewer, id ReleaseID, look bool) (Archive, error) {
	archive, err := c.openArchive(ctx, viewer, id)
	if err == nil && !archive.uncounted && !look {
		c.downloads.add(skillID{id.Publisher, id.Name.Key()}, 1)
	}
	return archive, err
}

func (c *Catalog) openArchive(ctx context.Context, viewer Viewer, id ReleaseID) (archive Archive, err error) {
	at, err := c.locator.locate(ctx, id)
	if err == nil {
		err = at.admit(viewer, id)
	}
	if err != nil {
		return Archive{}, err
	}
	archive.Private, archive.uncounted = at.private, at.private && !at.skillPrivate
	name, err := blob.ParseName(at.archive)
	if err == nil {
		archive.ReadCloser, archive.Size, err = c.blobs.Open(ctx, name)
	}
	if errors.Is(err, blob.ErrNotFound) {
		err = api.Problemf(api.CodeNotFound, "the registry has lost the archive of %s; tell its operator", id)
	}
	return archive, err
}

// standing decides who gets anything of a release. Every read of a release's row goes through its admit.
type standing struct {
	exists, private, skillPrivate bool
	tag                           string
	withdrawal                    trust.Withdrawal
}

const standingColumns = `r.private OR s.private, s.private, s.tag, withdrawn, reason`

// fields are where standingColumns go.
func (s *standing) fields() []any {
	return []any{&s.private, &s.skillPrivate, &s.tag, &s.withdrawal.Level, &s.withdrawal.Reason}
}

func (s standing) visibleTo(viewer Viewer, id ReleaseID) bool {
	if !s.private {
		return s.exists
	}
	tag, _ := trust.ParseTag(s.tag) // A malformed one is in nobody's scope.
	return viewer != nil && viewer.MayRead(id.Publisher, id.Name, tag)
}

func (s standing) admit(viewer Viewer, id ReleaseID) error {
	switch {
	case !s.visibleTo(viewer, id):
		return api.Problemf(api.CodeNotFound, "the registry has no %s", id)
	case s.withdrawal.Level.AtLeast(trust.Deleted):
		return api.Problemf(api.CodeGone, "%s is %s", id, s.withdrawal)
	}
	return nil
}

func (c *Catalog) scanRelease(ctx context.Context, viewer Viewer, id ReleaseID, columns string, into ...any) error {
	var s standing
	err := c.db.QueryRow(ctx, `
		SELECT `+standingColumns+`, `+columns+` FROM releases r JOIN skills s USING (publisher, key)
		WHERE publisher = $1 AND key = $2 AND r.version = $3`,
		id.Publisher, id.Name.Key(), id.Version).Scan(append(s.fields(), into...)...)
	if s.exists = err == nil; !s.exists && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	return s.admit(viewer, id)
}
