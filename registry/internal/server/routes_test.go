package server_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/registry/internal/server"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// secret is in the files and the description of the private skill acme/notes, and nowhere else.
const secret = "zanzibar"

// The kinds of caller. The tokens and the revoked key are those of the team's owner, and the
// removed member and the suspended one were owners too.
const (
	stranger    = "stranger"
	outsider    = "outsider"
	reader      = "reader"
	publisher   = "publisher"
	owner       = "owner"
	removed     = "removed"
	suspended   = "suspended"
	revokedKey  = "revoked key"
	rootKey     = "root key"
	readToken   = "read token"
	notesToken  = "token for acme/notes"
	othersToken = "token for acme/other"
)

// quiet is a reader whom the log does not name, and no kind of caller.
const quiet = "quiet"

// outcomes gives each kind of caller a status. The one under "" is for those who are not named.
type outcomes map[string]int

func (o outcomes) and(status int, callers ...string) outcomes {
	next := outcomes{}
	for _, caller := range callers {
		next[caller] = status
	}
	for caller, status := range o {
		if _, named := next[caller]; !named {
			next[caller] = status
		}
	}
	return next
}

func all(status int) outcomes { return outcomes{"": status} }

// keyChecked is a route that refuses a bad key, and lets a stranger in unless the registry is for members.
func keyChecked(status int, membersOnly bool) outcomes {
	if membersOnly {
		return signedIn(status)
	}
	return signedIn(status).and(status, stranger)
}

func signedIn(status int) outcomes {
	return all(status).and(401, stranger, revokedKey, rootKey).and(403, suspended)
}

func machinesOnly(status int) outcomes {
	return signedIn(status).and(403, readToken, notesToken, othersToken)
}

type request struct {
	// path is the route's own, with acme/notes 1.0.0 for its parameters, unless it is set.
	path      string
	body      any
	statement string
}

type row struct {
	route string
	want  outcomes
	// make is nil for a plain request. What it signs, it signs with the caller's key.
	make func(caller *person) request
}

func at(path string) func(*person) request {
	return func(*person) request { return request{path: path} }
}

func sending(body any) func(*person) request {
	return func(*person) request { return request{body: body} }
}

func statements(notes ...string) request { return request{body: api.Statements{Statements: notes}} }

func (w *team) apiRows(membersOnly bool) []row {
	mayRead := keyChecked(404, membersOnly).and(200, reader, publisher, owner, readToken, notesToken)
	log := all(200)
	if membersOnly {
		log = signedIn(200).and(200, rootKey)
	}
	const release = "GET /api/v1/skills/:publisher/:name/:version"
	return []row{
		{"GET /healthz", all(200), nil},
		{"GET /readyz", all(200), nil},
		{"HEAD /healthz", all(200), nil},
		{"HEAD /readyz", all(200), nil},
		{"GET /api/v1/registry", all(200), nil},
		{"GET /api/v1/openapi.json", all(200), nil},
		{"GET /api/v1/openapi.yaml", all(200), nil},
		{"GET /api/v1/openapi-3.0.json", all(200), nil},
		{"GET /api/v1/openapi-3.0.yaml", all(200), nil},
		{"GET /log/checkpoint", log, nil},
		{"GET /log/tile/*", log, at("/log/tile/entries/000.p/1")},

		{"GET /api/v1/skills", keyChecked(200, membersOnly), at("/api/v1/skills?q=notes")},
		{release, mayRead, nil},
		{release + "/manifest", mayRead, nil},
		{release + "/archive", mayRead, nil},
		{release + "/archive", keyChecked(200, membersOnly), at("/api/v1/skills/acme/open/1.0.0/archive")},
		{"POST /api/v1/releases", signedIn(403).and(201, publisher, owner, notesToken), func(p *person) request {
			statement, archive := w.releaseBy(p, "notes", w.nextVersion(), "")
			return request{body: archive, statement: statement}
		}},
		{"POST /api/v1/withdrawals", keyChecked(403, membersOnly).and(204, publisher, owner, notesToken), w.withdrawal(trust.Yanked)},
		{"POST /api/v1/withdrawals", keyChecked(403, membersOnly).and(204, owner, notesToken), w.withdrawal(trust.Revoked)},

		// A key that is there already is refused only after the check of rights.
		{"POST /api/v1/naming-keys", signedIn(403).and(409, publisher, owner), func(p *person) request {
			key := trust.NewNamingKey()
			s := trust.Statement{Kind: trust.KindNamingKey, By: p.nickname, Hash: key.Hash()}
			return request{body: api.NamingKey{Statement: w.sign("acme", s, p.machine), Key: key}}
		}},
		{"GET /api/v1/namespaces/:namespace/private", signedIn(200), nil},
		{"GET /api/v1/namespaces/:namespace/readers", signedIn(200), nil},
		{"POST /api/v1/namespaces/:namespace/readers", signedIn(403).and(204, rootKey), sending(api.ReaderChange{Nickname: quiet, Reads: true})},

		{"GET /api/v1/me", signedIn(200), nil},
		{"GET /api/v1/vault", machinesOnly(200), nil},
		{"GET /api/v1/vault/records", machinesOnly(200), nil},
		{"POST /api/v1/vault/records", machinesOnly(204), sending(api.Push{Records: []api.Record{
			{ID: make([]byte, 32), Tag: make([]byte, 16), Key: make([]byte, 8), Sealed: []byte("sealed")},
		}})},
		{"POST /api/v1/vault/erase", machinesOnly(204), sending(api.Erase{Tags: [][]byte{make([]byte, 16)}})},

		// No sign-in stands in for a password or a root key.
		{"POST /api/v1/accounts", all(409), sending(w.stranger(owner).credentials)},
		{"POST /api/v1/accounts/:nickname/box", all(401), func(*person) request {
			w.exec(`DELETE FROM signin_attempts`)
			return request{path: "/api/v1/accounts/owner/box", body: api.BoxRequest{Secret: make([]byte, 32)}}
		}},
		{"POST /api/v1/keys", all(403).and(204, rootKey), func(p *person) request {
			return statements(w.sign(owner, trust.Statement{Kind: trust.KindKeyAdd, Key: trust.PublicKey(newKey(w.t))}, p.machine))
		}},
		{"POST /api/v1/teams", machinesOnly(403).and(204, owner), func(p *person) request {
			return statements(w.sign("acme", trust.Statement{Kind: trust.KindMemberAdd, By: p.nickname, Member: reader, Role: trust.Reader}, p.root))
		}},
		// The root key gets past the check of rights, to that of leaving no machine key live.
		{"POST /api/v1/credentials", all(403).and(422, rootKey), func(p *person) request {
			root, credentials := newKey(w.t), w.stranger(owner).credentials
			credentials.Statements = []string{w.sign(owner, trust.Statement{Kind: trust.KindRootRotate, Key: trust.PublicKey(root)}, p.machine, root)}
			return request{body: credentials}
		}},
		{"POST /api/v1/me/delete", machinesOnly(403), func(p *person) request {
			return statements(w.sign(p.nickname, trust.Statement{Kind: trust.KindKeyRevoke, Key: trust.PublicKey(p.machine)}, p.machine))
		}},
	}
}

// pageRows treat everyone as a stranger.
func pageRows(membersOnly bool) []row {
	rows := []row{{"GET /static/store.css", all(200), nil}, {"GET /static/copy.js", all(200), nil}, {"GET /static/icon.svg", all(200), nil}}
	rows = append(rows, row{"GET /source", all(200), nil})
	add := func(pattern, path string, status int) {
		if membersOnly {
			pattern, status = "/", 403
		}
		rows = append(rows, row{"GET " + pattern, all(status), at(path)})
	}
	const index = "/.well-known/agent-skills/index.json"
	add("/", "/a/b/c/d", 404)
	add("/{$}", "/?q=notes", 200)
	add("/{publisher}", "/acme", 200)
	add("/{publisher}/{$}", "/acme/", 200)
	add(index, index, 200)
	add("/{publisher}"+index, "/acme"+index, 200)
	for pattern, path := range map[string]string{
		"": "", "/{$}": "/", "/diff": "/diff?from=1.0.0&to=1.0.0", index: index, "/{version}": "/1.0.0",
		"/{version}/files/{path...}": "/1.0.0/files/SKILL.md", "/{version}/raw/{path...}": "/1.0.0/raw/SKILL.md",
	} {
		add("/{publisher}/{name}"+pattern, "/acme/open"+path, 200)
		add("/{publisher}/{name}"+pattern, "/acme/notes"+path, 404)
	}
	return rows
}

func TestEveryRouteAsEveryKindOfCaller(t *testing.T) {
	for name, membersOnly := range map[string]bool{"public": false, "members only": true} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(start(t, server.Config{MembersOnly: membersOnly}))
			rows := slices.Concat(pageRows(membersOnly), w.apiRows(membersOnly))
			twin, err := server.New(t.Context(), w.Config)
			check(t, err)
			for _, route := range twin.Routes() {
				if !slices.ContainsFunc(rows, func(r row) bool { return r.route == route }) {
					t.Errorf("the table has no row for %s", route)
				}
			}
			for _, row := range rows {
				if !slices.Contains(twin.Routes(), row.route) {
					t.Errorf("there is no route %s", row.route)
				}
				for kind := range w.callers {
					w.try(row, kind)
				}
			}
		})
	}
}

func (w *team) try(row row, kind string) {
	var r request
	if row.make != nil {
		r = row.make(w.callers[kind])
	}
	method, path, _ := strings.Cut(row.route, " ")
	if r.path == "" {
		r.path = strings.NewReplacer(":publisher", "acme", ":namespace", "acme", ":name", "notes", ":version", "1.0.0").Replace(path)
	}
	want, named := row.want[kind]
	if !named {
		want = row.want[""]
	}
	status, body := w.ask(method, r, kind)
	if status != want {
		w.t.Errorf("%s %s as %s: got %d %.200s, want %d", method, r.path, kind, status, body, want)
	}
	entitled := strings.HasPrefix(path, "/api/") && slices.Contains([]string{reader, publisher, owner, readToken, notesToken}, kind)
	shown := bytes.Contains(body, []byte(secret))
	// A token for named skills is not sure to find them by search.
	if shown && !entitled || path == "/api/v1/skills" && entitled && !shown && kind != notesToken {
		w.t.Errorf("%s %s as %s: the private skill is shown: %t", method, r.path, kind, shown)
	}
}

func (w *team) ask(method string, r request, kind string) (status int, answer []byte) {
	body, isArchive := r.body.([]byte)
	if !isArchive && r.body != nil {
		var err error
		body, err = json.Marshal(r.body)
		check(w.t, err)
	}
	request, err := http.NewRequestWithContext(w.t.Context(), method, "http://"+w.address+r.path, bytes.NewReader(body))
	check(w.t, err)
	request.Close = true
	request.Header.Set(api.StatementHeader, r.statement)
	if !isArchive {
		request.Header.Set("Content-Type", "application/json")
	}
	if kind != stranger {
		request.Header.Set("Authorization", w.callers[kind].token())
	}
	response, err := new(http.Transport).RoundTrip(request)
	check(w.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	check(w.t, err)
	return response.StatusCode, answer
}

func TestASuspendedAccountCanOnlyEndItsKeysWhoeverSendsItsStatements(t *testing.T) {
	w := newTeam(start(t, server.Config{}))
	p, next := w.callers[suspended], newKey(t)
	send := func(path string, r request) answer {
		return w.post(path, r.body, "Authorization", w.callers[outsider].token())
	}
	send("/withdrawals", w.withdrawal(trust.Revoked)(p)).want(api.CodeSuspended)
	send("/teams", statements(w.sign("acme", trust.Statement{Kind: trust.KindMemberRemove, By: suspended, Member: owner}, p.root))).want(api.CodeSuspended)
	send("/keys", statements(w.sign(suspended, trust.Statement{Kind: trust.KindKeyAdd, Key: trust.PublicKey(next)}, p.root))).want(api.CodeSuspended)
	p.credentials.Statements = []string{w.sign(suspended, trust.Statement{Kind: trust.KindRootRotate, Key: trust.PublicKey(next)}, p.root, next)}
	send("/credentials", request{body: p.credentials}).want(api.CodeSuspended)
	send("/keys", statements(w.sign(suspended, trust.Statement{Kind: trust.KindKeyRevoke, Key: trust.PublicKey(p.machine)}, p.machine))).want("")
}

// team is a registry with the team acme, its private skill notes and its public skill open.
type team struct {
	*registry
	callers  map[string]*person
	versions int
	naming   trust.NamingKey
}

func newTeam(r *registry) *team {
	w := &team{registry: r, callers: map[string]*person{stranger: r.stranger(stranger)}}
	for _, kind := range []string{outsider, reader, publisher, owner, removed, suspended} {
		w.callers[kind] = r.signUp(skill.Publisher(kind))
	}
	boss := w.callers[owner]
	change := func(path string, namespace skill.Publisher, s trust.Statement) {
		r.post(path, statements(w.sign(namespace, s, boss.root)).body, "Authorization", boss.token()).want("")
	}
	withKey := func(key ed25519.PrivateKey) *person {
		return &person{registry: r, nickname: owner, root: boss.root, machine: key}
	}
	for kind, scope := range map[string]trust.Scope{revokedKey: "", readToken: trust.ReadOnly, notesToken: "acme/notes", othersToken: "acme/other"} {
		w.callers[kind] = withKey(newKey(r.t))
		change("/keys", owner, trust.Statement{Kind: trust.KindKeyAdd, Key: trust.PublicKey(w.callers[kind].machine), Scope: scope})
	}
	w.callers[rootKey] = withKey(boss.root)
	change("/keys", owner, trust.Statement{Kind: trust.KindKeyRevoke, Key: trust.PublicKey(w.callers[revokedKey].machine)})
	change("/teams", "acme", trust.Statement{Kind: trust.KindTeam, By: owner})
	for member, role := range map[skill.Publisher]trust.Role{reader: trust.Reader, publisher: trust.Publisher, removed: trust.Owner, suspended: trust.Owner} {
		change("/teams", "acme", trust.Statement{Kind: trust.KindMemberAdd, By: owner, Member: member, Role: role})
	}
	change("/teams", "acme", trust.Statement{Kind: trust.KindMemberRemove, By: owner, Member: removed})
	w.exec(`UPDATE accounts SET suspended = true WHERE nickname = 'suspended'`)
	boss.upload(w.releaseBy(boss, "notes", "1.0.0", trust.Private)).want("")
	boss.upload(w.releaseBy(boss, "open", "1.0.0", trust.Public)).want("")
	r.signUp(quiet)
	w.naming = trust.NewNamingKey()
	statement := w.sign("acme", trust.Statement{Kind: trust.KindNamingKey, By: owner, Hash: w.naming.Hash()}, boss.machine)
	r.post("/naming-keys", api.NamingKey{Statement: statement, Key: w.naming}, "Authorization", boss.token()).want("")
	return w
}

func (w *team) exec(sql string) {
	_, err := w.DB.Exec(w.t.Context(), sql)
	check(w.t, err)
}

// sign makes the statement that follows the namespace's last one in the log.
func (w *team) sign(namespace skill.Publisher, s trust.Statement, key ed25519.PrivateKey, cosigners ...ed25519.PrivateKey) string {
	var last []byte
	check(w.t, w.DB.QueryRow(w.t.Context(), `SELECT (SELECT note FROM log_entries
		WHERE namespace = $1 AND skill = '' AND note NOT LIKE '%kind naming-key%' ORDER BY position DESC LIMIT 1)`, namespace).Scan(&last))
	if previous, err := trust.Parse(last); err == nil {
		s.Previous = previous.ID()
	}
	s.Registry, s.Namespace, s.Time = w.id, namespace, time.Now()
	note, err := s.Sign(key, cosigners...)
	check(w.t, err)
	return string(note)
}

func (w *team) nextVersion() skill.Version {
	w.versions++
	return skill.Version(fmt.Sprintf("0.%d.0", w.versions))
}

func (w *team) releaseBy(p *person, name skill.Name, version skill.Version, visibility trust.Visibility) (statement string, archive []byte) {
	description := map[skill.Name]string{"notes": secret, "open": "For everyone"}[name]
	return p.release(hello(fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%[2]s\n", name, description)), func(s *trust.Statement) {
		s.Namespace, s.By, s.Name, s.Version, s.Visibility = "acme", p.nickname, name, version, visibility
	})
}

// withdrawal gives each caller a release of their own to try it on.
func (w *team) withdrawal(level trust.Level) func(*person) request {
	return func(p *person) request {
		boss, version := w.callers[owner], w.nextVersion()
		boss.upload(w.releaseBy(boss, "notes", version, "")).want("")
		s := trust.Statement{Kind: trust.KindWithdraw, By: p.nickname, Name: "notes", Version: version, Withdrawal: trust.Withdrawal{Level: level}}
		return statements(w.sign("acme", s, p.machine))
	}
}
