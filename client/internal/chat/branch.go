package chat

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
)

// Branch is one path through a chat, open to be added to. If another process or machine adds
// to the same one at the same time, it parts in two.
type Branch struct {
	store *Store
	id    string
	// opened is the store's Arrivals when the branch was read.
	opened int64
	// Others holds the leaves of the chat's other branches, as they were when it was opened.
	Others []Event
	// Incomplete reports that a message was missing then. The history starts after it, because
	// what came before is only a guess, and may end in a call that has no result.
	Incomplete bool

	mu   sync.Mutex
	path []Event
}

// Start begins a new chat. Nothing is stored until its first event.
func (s *Store) Start() *Branch { return s.StartAs(NewID()) }

// StartAs is Start with an id that NewID has given.
func (s *Store) StartAs(id string) *Branch { return &Branch{store: s, id: id} }

// Resume opens "CHAT" or "CHAT@BRANCH".
func (s *Store) Resume(ctx context.Context, ref string) (*Branch, error) {
	chat, branch := SplitRef(ref)
	opened, err := s.Arrivals(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := s.Load(ctx, chat)
	if err != nil {
		return nil, err
	}
	path, err := tree.Path(branch)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(tree.Leaves(), func(leaf Event) bool { return leaf.ID == tip(path) })
	path, incomplete := unbroken(path)
	return &Branch{store: s, id: tree.ID, opened: opened, path: path, Others: others, Incomplete: incomplete}, nil
}

// Before returns the branch up to an event, so that what is added next makes a branch beside it.
func (b *Branch) Before(id ID) (*Branch, error) {
	path := b.History()
	at := slices.IndexFunc(path, func(e Event) bool { return e.ID == id })
	if at < 0 {
		return nil, errors.New("that message is not in the open chat")
	}
	opened, err := b.store.Arrivals(context.Background())
	return &Branch{store: b.store, id: b.id, opened: opened, path: slices.Clone(path[:at])}, err
}

// ID is the chat's.
func (b *Branch) ID() string { return b.id }

// History returns the branch so far. The caller must not change it.
func (b *Branch) History() []Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.path)
}

func tip(path []Event) ID {
	if len(path) == 0 {
		return ""
	}
	return path[len(path)-1].ID
}

// Append stores the next event and returns it with its id. A title does not move the branch on.
func (b *Branch) Append(ctx context.Context, e Event) (Event, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.store.write(ctx, func(tx *sql.Tx) error {
		restored, err := b.restore(tx)
		if err != nil {
			return err
		}
		if err := b.store.add(tx, b.id, tip(b.path), &e); err != nil {
			return err
		}
		if restored || len(b.path) == 0 || e.Kind != Assistant && e.Kind != ToolResult {
			return summarise(tx, b.id)
		}
		_, err = tx.Exec(`UPDATE chats SET updated = max(updated, ?) WHERE id = ?`, e.Time.UnixMilli(), b.id)
		return err
	})
	if err != nil {
		return Event{}, err
	}
	if e.Kind.step() {
		b.path = append(b.path, e)
	}
	return e, nil
}

// restore puts the branch back if the chat was deleted while it was open here.
// Going on with it revives it, as it would on a machine that was offline.
func (b *Branch) restore(tx *sql.Tx) (restored bool, err error) {
	if len(b.path) == 0 {
		return false, nil
	}
	// Another machine's revival brings the end of the branch back before its start.
	var present bool
	if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM events WHERE id = ?) AND EXISTS (SELECT 1 FROM events WHERE id = ?)`,
		b.path[0].ID, tip(b.path)).Scan(&present); err != nil || present {
		return false, err
	}
	for _, e := range b.path {
		if err := b.store.insert(tx, e); err != nil {
			return false, err
		}
	}
	return true, nil
}

// Rename gives the chat a title.
func (b *Branch) Rename(ctx context.Context, title string) error {
	e := Of(Title)
	e.Text = title
	_, err := b.Append(ctx, e)
	return err
}

// Fork copies the branch into a new chat, which runs in the same folder and has a life of its own.
func (b *Branch) Fork(ctx context.Context) (*Branch, error) {
	if b.Incomplete {
		return nil, errors.New("a message of this chat has not arrived, so a copy would lack all before it; run `agent-code sync` first")
	}
	summary, err := b.store.Find(ctx, b.id)
	if err != nil {
		return nil, err
	}
	origin, err := firstEvent(ctx, b.store.db, b.id, Origin, newestFirst)
	if err != nil {
		return nil, err
	}
	events := b.History()
	if origin.ID != "" {
		events = append(events, origin)
	}
	fork := b.store.Start()
	if err := b.store.write(ctx, func(tx *sql.Tx) error {
		if err := copyFolder(tx, fork.id, b.id); err != nil {
			return err
		}
		return b.store.copyInto(tx, fork.id, events, summary.Title+" (fork)", b.id)
	}); err != nil {
		return nil, err
	}
	return b.store.Resume(ctx, fork.id)
}

// copyInto writes events, parents first, anew as the chat id. The copy syncs with the
// same account as the chat origin, if there is one.
func (s *Store) copyInto(tx *sql.Tx, id string, events []Event, title, origin string) error {
	copies := map[ID]ID{}
	var last ID
	for i, e := range events {
		original := e.ID
		copies[original] = copies[e.Parent]
		if !e.Kind.step() && e.Kind != Origin {
			continue
		}
		if err := e.finish(id, copies[e.Parent], int64(i+1), s.Now()); err != nil {
			return err
		}
		if err := s.insert(tx, e); err != nil {
			return err
		}
		if e.Kind.step() {
			copies[original], last = e.ID, e.ID
		}
	}
	if title != "" {
		named := Of(Title)
		named.Text = title
		if err := s.add(tx, id, last, &named); err != nil {
			return err
		}
	}
	if err := summarise(tx, id); err != nil {
		return err
	}
	_, err := tx.Exec(`UPDATE chats SET account = coalesce((SELECT account FROM chats WHERE id = ?), '') WHERE id = ?`, origin, id)
	return err
}
