// Package web serves the store's read-only pages and the discovery index of other agents.
//
// Whoever asks is a stranger: no credential is read, and no page has a field for one. Nearly
// all that a page shows was written by a publisher, so every page goes out through render,
// which escapes it and spells out the characters that would hide or reorder it.
package web

import (
	"context"
	"html/template"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/shared/api"
)

const (
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	// sendTimeout keeps a stalled reader from holding a page's memory or a turn.
	sendTimeout = 2 * time.Minute
	turnTimeout = 10 * time.Second
	// Pages over largePage share maxUnsent bytes, so stalled readers can hold up no ordinary page.
	largePage = 512 << 10
	maxUnsent = 64 << 20
)

// Config is what the pages are made from.
type Config struct {
	Catalog *catalog.Catalog
	// PublicURL is the address in install commands. Empty means the one that was asked.
	PublicURL   string
	MembersOnly bool
	LogKey      string
	// Signup is "open", "invite" or "closed".
	Signup string
	// SourceURL is where the source of this Version is. It may be empty.
	Version, SourceURL string
	// Explain turns an error into what a visitor may be told.
	Explain func(context.Context, error) api.Problem
}

// Store is the handler of all pages.
type Store struct {
	config   Config
	mux      *http.ServeMux
	routes   []string
	pages    map[string]*template.Template
	markdown *markdown
	// unsent counts the bytes of the large pages that are on their way.
	unsent *semaphore.Weighted
	// reading bounds the archives that are open for pages.
	reading      turns
	declarations declarations
}

// New parses the templates and sets up the routes.
func New(config Config) *Store {
	s := &Store{config: config, mux: http.NewServeMux(), pages: parsePages(), markdown: newMarkdown(), unsent: semaphore.NewWeighted(maxUnsent)}
	s.serveStatic()
	s.route("/source", s.source)
	if config.MembersOnly {
		s.route("/", s.membersOnly)
		return s
	}
	// Downloads take little memory and much time, so they have turns of their own.
	reading, sending := make(turns, 4), make(turns, 8)
	s.reading = reading
	const index = "/.well-known/agent-skills/index.json"
	for pattern, handle := range map[string]func(*visit) error{
		"/":                           func(*visit) error { return errNotFound() },
		"/{$}":                        s.home,
		"/{publisher}":                s.publisher,
		"/{publisher}/{$}":            s.publisher,
		"/{publisher}/{name}":         s.skill,
		"/{publisher}/{name}/{$}":     s.skill,
		"/{publisher}/{name}/diff":    reading.limit(s.diff),
		index:                         s.rootIndex,
		"/{publisher}" + index:        s.publisherIndex,
		"/{publisher}/{name}" + index: s.skillIndex,

		"/{publisher}/{name}/{version}":                 s.skill,
		"/{publisher}/{name}/{version}/files/{path...}": reading.limit(s.file),
		"/{publisher}/{name}/{version}/raw/{path...}":   sending.limit(s.raw),
	} {
		s.route(pattern, handle)
	}
	return s
}

func (s *Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	// A skill may be revoked or made private at any moment.
	w.Header().Set("Cache-Control", "no-cache")
	s.mux.ServeHTTP(w, r)
}

// Routes lists the patterns that the store answers.
func (s *Store) Routes() []string { return s.routes }

func (s *Store) get(pattern string, handle http.HandlerFunc) {
	s.routes = append(s.routes, "GET "+pattern)
	s.mux.HandleFunc("GET "+pattern, handle)
}

func (s *Store) route(pattern string, handle func(*visit) error) {
	s.get(pattern, func(w http.ResponseWriter, r *http.Request) {
		// The server lifts the deadline after each answer. Setting it fails only on a closed connection.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(sendTimeout))
		v := &visit{Request: r, w: w, endTurn: func() {}}
		var err error
		if v.site, err = siteOf(s.config.PublicURL, r); err == nil {
			err = handle(v)
		}
		if err != nil {
			s.fail(v, err)
		}
	})
}

func (s *Store) membersOnly(v *visit) error {
	return s.render(v, http.StatusForbidden, "members", "Members only", nil)
}

// source is the offer that the AGPL asks for, so a members-only registry shows it too.
func (s *Store) source(v *visit) error {
	return s.render(v, http.StatusOK, "source", "Source code", s.config.Version)
}

func errNotFound() error { return api.Problemf(api.CodeNotFound, "there is no such page") }

func errBusy() error {
	busy := api.Problemf(api.CodeUnavailable, "many files are being read just now; try again in a moment")
	busy.RetryAfter = 5
	return busy
}

// turns bounds how many visits have an archive open. A turn ends when the page is made,
// or when a raw file is sent.
type turns chan struct{}

func (t turns) limit(handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		select {
		case t <- struct{}{}:
			v.endTurn = sync.OnceFunc(func() { <-t })
			defer v.endTurn()
			return handle(v)
		case <-v.Context().Done():
			return v.Context().Err()
		case <-time.After(turnTimeout):
			return errBusy()
		}
	}
}
