package chat

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/shared/protocol"
	"github.com/agent-code/agent-code/shared/skill"
)

//go:embed *.sql
var schema embed.FS

const (
	fileName       = "chats.db"
	maxTitleLength = 80
)

// Store is the chats on this machine. Goroutines and processes may share it.
type Store struct {
	db *sql.DB
	// writing keeps this process's writers in line. SQLite would have them poll, each on a connection of its own.
	writing sync.Mutex
	// Now is the wall clock, which orders lists and decides nothing else.
	Now func() time.Time
	// Changed gets a signal, if it has room for one, when this process has added an event.
	Changed chan struct{}
	// RemoveFiles is called after a chat has been erased, by Delete or by a deletion that was pulled.
	// It may be nil.
	RemoveFiles func(context.Context, Erased) error
}

// Open opens or creates the store in dataDir.
func Open(ctx context.Context, dataDir string) (*Store, error) {
	db, err := database.Open(ctx, filepath.Join(dataDir, fileName), schema)
	if err != nil {
		return nil, err
	}
	return &Store{db: db, Now: time.Now, Changed: make(chan struct{}, 1)}, nil
}

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }

// write is a transaction that adds events. It is short, and finishes even when ctx has
// ended: what a stopped task did must still be recorded.
func (s *Store) write(ctx context.Context, do func(*sql.Tx) error) error {
	if err := s.transact(context.WithoutCancel(ctx), do); err != nil {
		return fmt.Errorf("cannot save the chat: %w", err)
	}
	select {
	case s.Changed <- struct{}{}:
	default:
	}
	return nil
}

func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return database.Transact(ctx, s.db, do)
}

// add finishes a new event and inserts it.
func (s *Store) add(tx *sql.Tx, chat string, parent ID, e *Event) error {
	var clock int64
	if err := tx.QueryRow(`SELECT coalesce(max(clock), 0) FROM events WHERE chat = ?`, chat).Scan(&clock); err != nil {
		return err
	}
	if err := e.finish(chat, parent, clock+1, s.Now()); err != nil {
		return err
	}
	return s.insert(tx, *e)
}

func (s *Store) insert(tx *sql.Tx, e Event) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO events (id, chat, parent, kind, clock, time, body) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		e.ID, e.Chat, e.Parent, e.Kind, e.Clock, s.arrival(e), e.body)
	return err
}

// arrival keeps a machine whose clock runs ahead from holding the top of every list.
func (s *Store) arrival(e Event) int64 { return min(e.Time.UnixMilli(), s.Now().UnixMilli()) }

// summarise derives a chat's row from its events.
func summarise(tx *sql.Tx, chat string) error {
	ctx := context.Background()
	named, namedErr := firstEvent(ctx, tx, chat, Title, newestFirst)
	first, firstErr := firstEvent(ctx, tx, chat, User, oldestFirst)
	last, lastErr := lastRequest(ctx, tx, chat)
	err := errors.Join(namedErr, firstErr, lastErr)
	if err != nil {
		return err
	}
	title := named.Text
	if named.ID == "" && first.ID != "" {
		title = TitleFor(first.Message.Text, first.Message.Images)
	}
	_, err = tx.Exec(`
		INSERT INTO chats (id, listed, title, project, updated)
		SELECT ?1, count(*) > 0, ?2, ?3, coalesce(max(time), 0) FROM events WHERE chat = ?1 AND kind IN ('user', 'assistant', 'tool', 'handoff')
		ON CONFLICT (id) DO UPDATE SET listed = excluded.listed, title = excluded.title, project = excluded.project, updated = excluded.updated`,
		chat, TitleOf(title), last.Project)
	if err != nil {
		return err
	}
	return forgetLocal(tx, chat)
}

// TitleFor is the title of a chat whose first message has this text and these images.
func TitleFor(text string, images []model.Image) string {
	switch title := TitleOf(text); {
	case title != "" || len(images) == 0:
		return title
	case len(images) > 1:
		return fmt.Sprintf("%d images", len(images))
	}
	return "An image"
}

// TitleOf makes a title of a text.
func TitleOf(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return OneLine(line, maxTitleLength)
}

// OneLine is the start of a text on one line, of at most so many characters. A long text costs no more than a short one.
func OneLine(text string, most int) string {
	start := strings.ToValidUTF8(text[:min(len(text), 8*most)], "")
	return skill.Shorten(strings.Join(strings.Fields(start), " "), most)
}

// The orders of firstEvent.
const (
	oldestFirst = `clock, id`
	newestFirst = `clock DESC, id DESC`
)

// firstEvent returns a chat's first event of a kind in that order, or the zero Event.
func firstEvent(ctx context.Context, db database.Querier, chat string, kind Kind, order string) (Event, error) {
	found, err := selectEvents(ctx, db, `chat = ? AND kind = ? ORDER BY `+order+` LIMIT 1`, chat, kind)
	if len(found) == 0 {
		return Event{}, err
	}
	return found[0], err
}

func selectEvents(ctx context.Context, db database.Querier, where string, args ...any) ([]Event, error) {
	return database.Collect(ctx, db, func(rows *sql.Rows, e *Event) (err error) {
		var body []byte
		if err = rows.Scan(&body); err == nil {
			*e, err = Decode(body)
		}
		return err
	}, `SELECT body FROM events WHERE `+where, args...)
}

// Summary is a chat as lists show it.
type Summary struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
	Project string    `json:"project"`
	Folder
}

// summaryColumns is what scanSummary reads, of chats joined with their folders.
const summaryColumns = `id, title, updated, project, coalesce(workspace, ''), coalesce(subfolder, ''),
	coalesce(start, ''), coalesce(accepted, ''), coalesce(invited, ''), coalesce(lender, ''), workspace IS ''`

func scanSummary(rows *sql.Rows, c *Summary, more ...any) error {
	var updated int64
	columns := []any{&c.ID, &c.Title, &updated, &c.Project, &c.Workspace, &c.Subfolder, &c.Start, &c.Accepted, &c.Invited, &c.Lender, &c.Unplaced}
	err := rows.Scan(append(columns, more...)...)
	c.Updated = time.UnixMilli(updated).UTC()
	// Its first message may not have arrived, or an earlier version found no text in it.
	c.Title = cmp.Or(c.Title, "Untitled")
	return err
}

func (s *Store) summaries(ctx context.Context, where string, args ...any) ([]Summary, error) {
	return database.Collect(ctx, s.db, func(rows *sql.Rows, c *Summary) error { return scanSummary(rows, c) },
		`SELECT `+summaryColumns+` FROM chats LEFT JOIN folders ON folders.chat = id WHERE listed AND `+where, args...)
}

// List returns every chat, newest first.
func (s *Store) List(ctx context.Context) ([]Summary, error) {
	return s.summaries(ctx, `true ORDER BY updated DESC, id`)
}

// ErrNotFound matches the error for a chat that is not here.
var ErrNotFound error = protocol.Errorf(protocol.CodeNoChat, "there is no such chat")

// Find returns the chat whose id is, or starts with, prefix.
func (s *Store) Find(ctx context.Context, prefix string) (Summary, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	found, err := s.summaries(ctx, `id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2`, prefix)
	switch {
	case err != nil:
		return Summary{}, err
	case len(found) == 0 || prefix == "":
		return Summary{}, fmt.Errorf("%w as %q; see `agent-code chats list`", ErrNotFound, prefix)
	case len(found) > 1 && found[0].ID != prefix:
		return Summary{}, fmt.Errorf("several chats' ids start with %q; give more of it", prefix)
	}
	return found[0], nil
}

// State returns a value that SetState stored, or "".
func (s *Store) State(ctx context.Context, key string) (string, error) {
	return getState(ctx, s.db, key)
}

func getState(ctx context.Context, db database.Querier, key string) (string, error) {
	values, err := database.Collect(ctx, db, database.Column[string], `SELECT value FROM state WHERE key = ?`, key)
	return strings.Join(values, ""), err
}

// SetState stores a value that stays on this machine.
func (s *Store) SetState(ctx context.Context, key, value string) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return setState(tx, key, value) })
}

func setState(tx *sql.Tx, key, value string) error {
	_, err := tx.Exec(`INSERT OR REPLACE INTO state (key, value) VALUES (?, ?)`, key, value)
	return err
}
