package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// disclosedSize is about what one release adds to an answer.
const disclosedSize = 200

// privateRoutes serve what the log leaves out.
func (s *Server) privateRoutes() {
	route(s, s.guarded(anyKey, huma.Operation{
		OperationID: "add-naming-key", Method: http.MethodPost, Path: "/naming-keys",
		Summary: "Give a namespace the key for its private names", DefaultStatus: http.StatusCreated, MaxBodyBytes: 8 << 10,
	}), s.addNamingKey)
	route(s, s.guarded(anyKey, huma.Operation{
		OperationID: "disclose", Method: http.MethodGet, Path: "/namespaces/{namespace}/private",
		Summary: "List the private releases that the caller may read, with the naming key",
	}), s.disclose)
	route(s, s.guarded(anyKey, huma.Operation{
		OperationID: "get-readers", Method: http.MethodGet, Path: "/namespaces/{namespace}/readers",
		Summary: "List the readers of one of the caller's teams",
	}), s.readers)
	route(s, s.guarded(rootKey, huma.Operation{
		OperationID: "change-reader", Method: http.MethodPost, Path: "/namespaces/{namespace}/readers",
		Summary: "Add or remove a reader, with an owner's root key", MaxBodyBytes: 8 << 10,
	}), s.changeReader)
}

func (s *Server) addNamingKey(ctx context.Context, in *body[api.NamingKey]) (*none, error) {
	if err := s.charge(ctx, s.limits.statements, 1); err != nil {
		return nil, err
	}
	entry, err := verifyOwn(ctx, []byte(in.Body.Statement))
	if err != nil {
		return nil, err
	}
	return nil, s.ledger.AddNamingKey(ctx, entry, in.Body.Key)
}

// verifyOwn takes only a statement that the request's own key has signed.
func verifyOwn(ctx context.Context, note []byte) (ledger.Entry, error) {
	entry, err := ledger.Verify(note)
	if err != nil {
		return entry, err
	}
	if caller := callerOf(ctx); entry.Account() != caller.Nickname || entry.Signer != caller.Key {
		return entry, api.Problemf(api.CodeForbidden,
			"%s can publish only under that nickname or in its teams, signing with the key that is signed in", caller.Nickname)
	}
	return entry, nil
}

type namespaceInput struct {
	Namespace skill.Publisher `path:"namespace" pattern:"^[a-z0-9-]{2,39}$"`
}

func (s *Server) disclose(ctx context.Context, in *namespaceInput) (*body[trust.Disclosure], error) {
	d, err := s.catalog.Disclose(ctx, viewerOf(ctx), in.Namespace)
	if err == nil {
		err = s.buffer(ctx, s.limits.answers, int64(len(d.Releases))*disclosedSize)
	}
	return &body[trust.Disclosure]{d}, err
}

func (s *Server) readers(ctx context.Context, in *namespaceInput) (*body[[]string], error) {
	readers, err := s.accounts.Readers(ctx, callerOf(ctx), in.Namespace)
	return &body[[]string]{readers}, err
}

type readerInput struct {
	Namespace skill.Publisher `path:"namespace" pattern:"^[a-z0-9-]{2,39}$"`
	Body      api.ReaderChange
}

func (s *Server) changeReader(ctx context.Context, in *readerInput) (*none, error) {
	if err := s.charge(ctx, s.limits.statements, 1); err != nil {
		return nil, err
	}
	return nil, s.accounts.ChangeReader(ctx, callerOf(ctx), in.Namespace, in.Body)
}
