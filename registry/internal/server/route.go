package server

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/agent-code/agent-code/registry/internal/account"
	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/shared/api"
)

const apiPrefix = "/api/v1"

// huma takes its error type from a package variable, and servers may start side by side.
var problemsInstalled sync.Once

func apiConfig() huma.Config {
	problemsInstalled.Do(func() {
		huma.NewError = func(status int, detail string, causes ...error) huma.StatusError {
			return problemWithStatus(status, detail, causes...)
		}
	})
	config := huma.DefaultConfig("Agent Code registry", "1")
	config.OpenAPIPath = apiPrefix + "/openapi"
	// The documentation page loads remote scripts, and the hooks add "$schema" to every body.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Transformers = []huma.Transformer{stampProblem}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"machineKey": {
		Type: "http", Scheme: "bearer", BearerFormat: "JWT",
		Description: "An EdDSA token that the client signs itself: kid is its machine key, sub its nickname, aud the registry's id, and exp at most five minutes after iat.",
	}}
	return config
}

// body is a request or response that has nothing but a JSON body.
type body[T any] struct{ Body T }

// none is a request without parameters, or a response without content.
type none struct{}

// route adds an operation under apiPrefix, and to the OpenAPI document.
func route[I, O any](s *Server, op huma.Operation, handle func(context.Context, *I) (*O, error)) {
	op.Path = apiPrefix + op.Path
	op.BodyReadTimeout = stallTimeout
	op.Middlewares = append(huma.Middlewares{withEcho}, op.Middlewares...)
	if op.Method == http.MethodPost && op.RequestBody == nil {
		op.MaxBodyBytes = cmp.Or(op.MaxBodyBytes, 1<<20)
		op.Middlewares = append(op.Middlewares, s.bufferBody(op.MaxBodyBytes))
	}
	huma.Register(s.api, op, func(ctx context.Context, input *I) (*O, error) {
		output, err := handle(ctx, input)
		if err != nil {
			return nil, s.problemFor(ctx, err)
		}
		return output, nil
	})
}

// bufferBody finds room for a JSON body of at most limit bytes before huma reads it.
func (s *Server) bufferBody(limit int64) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		c := humaecho.UnwrapV4(ctx)
		size := c.Request().ContentLength
		if size < 0 || size > limit {
			size = limit
		}
		if err := s.buffer(ctx.Context(), s.limits.bodies, size); err != nil {
			s.writeError(err, c)
			return
		}
		next(ctx)
	}
}

type echoKey struct{}

func withEcho(ctx huma.Context, next func(huma.Context)) {
	next(huma.WithValue(ctx, echoKey{}, humaecho.UnwrapV4(ctx)))
}

func echoOf(ctx context.Context) echo.Context { return ctx.Value(echoKey{}).(echo.Context) }

func addressOf(ctx context.Context) netip.Addr {
	address, _ := netip.ParseAddr(exchangeOf(ctx).address)
	return address
}

// access is what a route asks of a request's token.
type access int

const (
	// reading needs none, unless the registry is members-only. One that is sent must be good.
	reading access = iota
	// readingLog is reading that the root key may do too.
	readingLog
	anyKey
	// machineKey refuses tokens for CI.
	machineKey
	// rootKey is for a change that takes the password, and is no statement.
	rootKey
)

// signedIn makes op need a machine's key.
func (s *Server) signedIn(op huma.Operation) huma.Operation { return s.guarded(machineKey, op) }

// guarded checks the token before the body is read.
func (s *Server) guarded(needed access, op huma.Operation) huma.Operation {
	if op.Security = []map[string][]string{{"machineKey": {}}}; needed == reading && !s.MembersOnly {
		op.Security = append(op.Security, map[string][]string{})
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		if err := s.admit(ctx.Context(), needed); err != nil {
			s.writeError(err, humaecho.UnwrapV4(ctx))
			return
		}
		next(ctx)
	}}
	return op
}

func (s *Server) admit(ctx context.Context, needed access) error {
	x := exchangeOf(ctx)
	switch stranger := x.caller.Nickname == ""; {
	case x.badToken != nil:
		return x.badToken
	case stranger && needed >= anyKey:
		return api.Problemf(api.CodeUnauthenticated, "this needs a sign-in")
	case stranger && s.MembersOnly:
		return api.Problemf(api.CodeUnauthenticated, "this registry is for its members only")
	case x.caller.Root && needed != readingLog && needed != rootKey:
		return api.Problemf(api.CodeUnauthenticated, "a root key signs no request but for the log and a team's readers")
	case !x.caller.Root && needed == rootKey:
		return api.Problemf(api.CodeForbidden, "this takes the account's root key, and so its password")
	case x.caller.Scope != "" && needed == machineKey:
		return api.Problemf(api.CodeForbidden, "a token cannot sync, or manage keys and teams; sign in with `agent-code login`")
	}
	return nil
}

// callerOf is zero for a stranger. It may be used only in a guarded operation.
func callerOf(ctx context.Context) account.Caller { return exchangeOf(ctx).caller }

func viewerOf(ctx context.Context) catalog.Viewer {
	if caller := callerOf(ctx); caller.Nickname != "" {
		return caller
	}
	return nil
}
