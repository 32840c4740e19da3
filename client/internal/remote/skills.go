package remote

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Search lists matching skills, best first.
func (c *Client) Search(ctx context.Context, query string, limit int) ([]api.Skill, error) {
	found := []api.Skill{}
	search := request{method: http.MethodGet, path: fmt.Sprintf("/skills?q=%s&limit=%d", url.QueryEscape(query), limit)}
	// A sign-in adds the private skills. One that does not work takes nothing away.
	if known, _ := c.known(ctx); known != c && known.call(ctx, search, nil, &found) == nil {
		return found, nil
	}
	err := c.call(ctx, search, nil, &found)
	return found, err
}

// Withdraw submits statements that yank, delete or revoke releases.
func (c *Client) Withdraw(ctx context.Context, withdrawals api.Withdrawals) error {
	return c.call(ctx, request{method: http.MethodPost, path: "/withdrawals", patience: stallTimeout}, withdrawals, nil)
}

// read runs do, signed in if the release is private. The registry then says only "not found" to an outsider.
func (c *Client) read(ctx context.Context, r trust.Release, do func(*Client) error) error {
	if !r.Private {
		return do(c)
	}
	known, err := c.known(ctx)
	if err == nil {
		err = do(known)
	}
	if api.HasCode(err, api.CodeNotFound) {
		return fmt.Errorf("%s is private, and you cannot read it\nSign in as someone who can, or set AGENT_CODE_TOKEN.", r)
	}
	return err
}

// Upload is a release with its signed statements. Most have no Reveal.
type Upload struct {
	Ref             skill.Ref
	Reveal, Release []byte
	Archive         *io.SectionReader
}

// Publish uploads a release.
func (c *Client) Publish(ctx context.Context, upload Upload) error {
	archive, label := upload.Archive, upload.Ref.Path()
	header := http.Header{
		"Content-Type":      {"application/zip"},
		api.StatementHeader: {base64.StdEncoding.EncodeToString(upload.Release)},
		api.SkillHeader:     {string(upload.Ref.Name)},
	}
	if upload.Reveal != nil {
		header.Set(api.RevealHeader, base64.StdEncoding.EncodeToString(upload.Reveal))
	}
	if archive.Size() > 256<<10 {
		// A refusal then arrives as an answer, not as a broken connection in mid-upload.
		header.Set("Expect", "100-continue")
	}
	return c.do(ctx, request{
		method: http.MethodPost, path: "/api/v1/releases", header: header, size: archive.Size(), patience: stallTimeout,
		body: func() io.Reader {
			return progress.Reader(ctx, io.NewSectionReader(archive, 0, archive.Size()), "Uploading "+label, archive.Size())
		},
	}, func(io.Reader, int64) error { return nil })
}

func releasePath(r trust.Release) string { return "/skills/" + r.Ref() + "/" + string(r.Version) }

// Release describes a release.
func (c *Client) Release(ctx context.Context, r trust.Release) (described api.Release, err error) {
	err = c.read(ctx, r, func(c *Client) error {
		return c.call(ctx, request{method: http.MethodGet, path: releasePath(r)}, nil, &described)
	})
	return described, err
}

// Manifest returns the list of a release's files, checked against its digest.
func (c *Client) Manifest(ctx context.Context, r trust.Release) (bundle.Manifest, error) {
	var data []byte
	if err := c.read(ctx, r, func(c *Client) (err error) {
		data, err = c.get(ctx, "/api/v1"+releasePath(r)+"/manifest", bundle.MaxManifestSize)
		return err
	}); err != nil {
		return nil, err
	}
	manifest, err := bundle.ParseManifest(data, r.Digest)
	if err != nil {
		return nil, Damaged(r, err)
	}
	return manifest, nil
}

// Damaged is the error for a release whose files, as served, are not those that were signed.
func Damaged(r trust.Release, why error) error {
	return Unverified("%s failed verification: %v\nIt was not installed. The registry's copy is damaged or was changed; tell its operator.", r, why)
}

// Purpose is why a release is downloaded. The registry counts only installs.
type Purpose string

// The purposes, as a download's query has them.
const (
	ForInstall Purpose = ""
	ForLook    Purpose = "?look=true"
)

// Download writes a release's archive, unverified, and returns its size. It stops one byte past the limit.
func (c *Client) Download(ctx context.Context, r trust.Release, why Purpose, w io.Writer) (written int64, err error) {
	path := "/api/v1" + releasePath(r) + "/archive" + string(why)
	err = c.read(ctx, r, func(c *Client) error {
		return c.do(ctx, request{method: http.MethodGet, path: path}, func(body io.Reader, size int64) (err error) {
			written, err = io.Copy(w, progress.Reader(ctx, io.LimitReader(body, bundle.MaxArchiveSize+1), "Downloading "+r.String(), size))
			return err
		})
	})
	return written, err
}

// Log returns the checkpoint or a tile, by its c2sp.org/tlog-tiles path.
func (c *Client) Log(ctx context.Context, path string) ([]byte, error) {
	// A tile is 256 entries, each with a length of two bytes. Later formats may have longer ones.
	return c.get(ctx, "/log/"+path, 256*(4*trust.MaxNoteSize+2))
}
