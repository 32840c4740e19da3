package server

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

func (s *Server) skillRoutes() {
	const release = "/skills/{publisher}/{name}/{version}"
	zip := map[string]*huma.MediaType{"application/zip": {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
	route(s, s.guarded(reading, huma.Operation{
		OperationID: "search", Method: http.MethodGet, Path: "/skills", Summary: "Search for skills, best first",
	}), s.search)
	route(s, s.guarded(anyKey, huma.Operation{
		OperationID: "publish", Method: http.MethodPost, Path: "/releases", Summary: "Publish a release",
		DefaultStatus: http.StatusCreated, RequestBody: &huma.RequestBody{Required: true, Content: zip},
	}), s.publish)
	// A withdrawal carries its own authority, so that anyone can put back one that a restore has lost.
	route(s, s.guarded(reading, huma.Operation{
		OperationID: "withdraw", Method: http.MethodPost, Path: "/withdrawals", Summary: "Yank, delete or revoke releases",
	}), s.withdraw)
	route(s, s.guarded(reading, huma.Operation{
		OperationID: "get-release", Method: http.MethodGet, Path: release, Summary: "Describe a release",
	}), s.release)
	route(s, s.guarded(reading, huma.Operation{
		OperationID: "get-manifest", Method: http.MethodGet, Path: release + "/manifest", Summary: "List a release's files",
		Responses: map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"text/plain": {}}}},
	}), s.manifest)
	route(s, s.guarded(reading, huma.Operation{
		OperationID: "get-archive", Method: http.MethodGet, Path: release + "/archive", Summary: "Download a release",
		Responses: map[string]*huma.Response{"200": {Content: zip}},
	}), s.archive)
}

type searchInput struct {
	Query string `query:"q" maxLength:"200"`
	Limit int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
}

func (s *Server) search(ctx context.Context, in *searchInput) (*body[[]api.Skill], error) {
	found, err := s.catalog.Search(ctx, viewerOf(ctx), in.Query, in.Limit)
	return &body[[]api.Skill]{found}, err
}

type publishInput struct {
	Statement string `header:"Agent-Code-Statement" required:"true" doc:"The signed release statement, in base64."`
	Reveal    string `header:"Agent-Code-Reveal" doc:"The signed reveal of the skill's name, in base64, if the log needs one."`
	Skill     string `header:"Agent-Code-Skill" doc:"The skill's name, if the release has only its tag."`
}

// entries ends with the release.
func (in *publishInput) entries(ctx context.Context) (entries []ledger.Entry, err error) {
	headers := []string{in.Statement}
	if in.Reveal != "" {
		headers = []string{in.Reveal, in.Statement}
	}
	for _, header := range headers {
		note, err := base64.StdEncoding.DecodeString(header)
		if err != nil {
			return nil, api.Problemf(api.CodeInvalidStatement, "a statement's header is not base64")
		}
		entry, err := verifyOwn(ctx, note)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if release := &entries[len(entries)-1]; !release.Tag.IsZero() {
		if release.Skill, err = skill.ParseName(in.Skill); err != nil {
			return nil, api.Problemf(api.CodeInvalidRequest, "%s: %v", api.SkillHeader, err)
		}
	}
	return entries, nil
}

func (s *Server) publish(ctx context.Context, in *publishInput) (*none, error) {
	c := echoOf(ctx)
	if c.Request().ContentLength > bundle.MaxArchiveSize {
		return nil, catalog.ErrTooLarge()
	}
	entries, err := in.entries(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.hold(ctx, "uploads", s.limits.uploads, 1); err != nil {
		return nil, err
	}
	if err := s.charge(ctx, s.limits.statements, len(entries)); err != nil {
		return nil, err
	}
	return nil, s.catalog.Publish(ctx, entries, progressReader{c.Request().Body, http.NewResponseController(c.Response()).SetReadDeadline})
}

func (s *Server) withdraw(ctx context.Context, in *body[api.Withdrawals]) (*none, error) {
	if err := s.charge(ctx, s.limits.statements, len(in.Body.Statements)); err != nil {
		return nil, err
	}
	entries, err := ledger.VerifyAll(in.Body.Statements, trust.KindWithdraw, trust.KindReveal)
	if err == nil {
		err = s.accounts.RefuseBarred(ctx, entries)
	}
	if err != nil {
		return nil, err
	}
	return nil, s.catalog.Withdraw(ctx, entries, in.Body.Reasons)
}

// ReleaseInput is exported because huma reads an embedded struct only if it is.
type ReleaseInput struct {
	Publisher string `path:"publisher"`
	Name      string `path:"name"`
	Version   string `path:"version"`
}

func (in *ReleaseInput) id() (catalog.ReleaseID, error) {
	publisher, badPublisher := skill.ParsePublisher(in.Publisher)
	name, badName := skill.ParseName(in.Name)
	version, badVersion := skill.ParseVersion(in.Version)
	if err := errors.Join(badPublisher, badName, badVersion); err != nil {
		return catalog.ReleaseID{}, api.Problemf(api.CodeNotFound, "%v", err)
	}
	return catalog.ReleaseID{Publisher: publisher, Name: name, Version: version}, nil
}

func (s *Server) release(ctx context.Context, in *ReleaseInput) (*body[api.Release], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	release, err := s.catalog.Release(ctx, viewerOf(ctx), id)
	return &body[api.Release]{release}, err
}

type manifestOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (s *Server) manifest(ctx context.Context, in *ReleaseInput) (*manifestOutput, error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	manifest, err := s.catalog.Manifest(ctx, viewerOf(ctx), id)
	if err == nil {
		err = s.buffer(ctx, s.limits.answers, int64(len(manifest)))
	}
	return &manifestOutput{"text/plain; charset=utf-8", manifest}, err
}

type archiveInput struct {
	ReleaseInput
	Look bool `query:"look" doc:"It is not for an install, and so does not count as a download."`
}

func (s *Server) archive(ctx context.Context, in *archiveInput) (*huma.StreamResponse, error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	content, err := s.catalog.Download(ctx, viewerOf(ctx), id, in.Look)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(out huma.Context) {
		defer content.Close()
		out.SetHeader("Content-Type", "application/zip")
		out.SetHeader("Content-Length", strconv.FormatInt(content.Size, 10))
		out.SetHeader("Content-Disposition", `attachment; filename="`+string(id.Name)+"-"+string(id.Version)+`.zip"`)
		// The bytes never change, but they can be deleted or made private.
		out.SetHeader("Cache-Control", s.cacheFor(time.Hour, content.Private))
		s.archives.send(ctx, echoOf(ctx).Response(), content, content.Size)
	}}, nil
}
