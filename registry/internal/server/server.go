// Package server is the registry's HTTP face.
//
// It holds no state but its limits, and makes no decision of its own: a handler parses its input, calls
// one domain, and returns that domain's answer or problem.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/agent-code/agent-code/registry/internal/account"
	"github.com/agent-code/agent-code/registry/internal/blob"
	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/registry/internal/ledger"
	"github.com/agent-code/agent-code/registry/internal/postgres"
	"github.com/agent-code/agent-code/registry/internal/vault"
	"github.com/agent-code/agent-code/registry/internal/web"
)

const (
	stopGrace      = 20 * time.Second
	maxHeaderBytes = 16 << 10
)

// Config is what a server is made from.
type Config struct {
	DB    *pgxpool.Pool
	Blobs blob.Store
	Log   *slog.Logger
	// LogSecret derives the log key. Empty means the one in the database.
	LogSecret string
	// Signup is "open", "invite" or "closed".
	Signup string
	// MembersOnly makes everything but signing in need a sign-in.
	MembersOnly bool
	// PublicURL is where people reach the registry. If it is empty, each request says.
	PublicURL string
	// VaultQuota is how many bytes an account may sync. Zero means vault.DefaultQuota.
	VaultQuota int64
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []*net.IPNet
	// NoRateLimit lifts every limit on one sender. Those on all together stay.
	NoRateLimit bool
	// MaxConnections is zero for DefaultMaxConnections.
	MaxConnections int
	// Version and SourceURL tell visitors what runs here, and where its source is.
	Version, SourceURL string
}

// Server answers a registry's routes.
type Server struct {
	Config
	ledger   *ledger.Ledger
	accounts *account.Accounts
	catalog  *catalog.Catalog
	vault    *vault.Vault
	store    *web.Store
	watch    *postgres.Watch
	limits   limits
	metrics  *metrics
	echo     *echo.Echo
	api      huma.API
	archives sender
}

// New opens the log and sets up the routes.
func New(ctx context.Context, config Config) (*Server, error) {
	log, err := ledger.Open(ctx, config.DB, config.LogSecret)
	if err != nil {
		return nil, err
	}
	s := &Server{
		Config:   config,
		ledger:   log,
		accounts: account.New(config.DB, log),
		catalog:  catalog.New(config.DB, log, config.Blobs),
		vault:    vault.New(config.DB, cmp.Or(config.VaultQuota, vault.DefaultQuota)),
		watch:    postgres.NewWatch(config.DB),
		limits:   newLimits(int64(cmp.Or(config.MaxConnections, DefaultMaxConnections))),
		echo:     echo.New(),
	}
	s.echo.IPExtractor = clientAddress(config.TrustedProxies)
	s.echo.HTTPErrorHandler = s.writeError
	s.echo.Use(s.observe, recoverPanics(), guardResponses, setDeadlines, s.identify)
	s.api = humaecho.NewV4(s.echo, apiConfig())

	s.healthRoutes()
	s.logRoutes()
	s.accountRoutes()
	s.skillRoutes()
	s.privateRoutes()
	s.vaultRoutes()
	s.pageRoutes()
	s.metrics = s.newMetrics()
	return s, nil
}

// LogKey is what clients pin.
func (s *Server) LogKey() string { return s.ledger.Key().String() }

// Routes lists the method and pattern of everything that is served, the store's pages included.
func (s *Server) Routes() (routes []string) {
	for _, route := range s.echo.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return append(routes, s.store.Routes()...)
}

func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
}

// Serve answers on listener until ctx ends, and then lets the requests in flight finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := s.httpServer(s.echo)
	server.ConnState, server.ConnContext = s.limitConnections(), withConn
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(gatheringListener{listener}); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() {
		s.vault.Listen(ctx, func(err error) { s.Log.Warn("waiting clients are not being woken", "error", err) })
	})
	chores.Go(func() { s.watch.Run(ctx, s.reportSilence) })
	chores.Go(func() {
		s.repeat(ctx, flushInterval, "download counts are waiting for the database", s.catalog.FlushSomeDownloads)
	})
	chores.Go(func() { s.repeat(ctx, sweepInterval, "the sweep failed, and will be tried again", s.sweep) })
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
		defer cancel()
		if err := server.Shutdown(grace); err != nil {
			s.Log.Warn("cutting off requests that did not finish", "error", err)
			return server.Close()
		}
		chores.Wait()
		if err := s.catalog.FlushDownloads(grace); err != nil {
			s.Log.Warn("some download counts were not stored", "error", err)
		}
		return nil
	})
	return group.Wait()
}
