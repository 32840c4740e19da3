package chat

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/shared/scan"
)

// Transcript is a chat as another agent has kept it.
//
// Nothing random and nothing of this machine goes into the events of its steps. So two machines that
// import it make the same ones, which sync merges. A step is known again by its nonce, also when
// a later version would word or mask it differently.
type Transcript struct {
	// Agent and ID together decide the chat's id.
	Agent, ID string
	Title     string
	// Project and Subfolder are as in a user message. They may be unknown.
	Project, Subfolder string
	// Steps has parents before their children.
	Steps []Step
}

// Step is an event that has a kind, a clock and a time, and as yet no place.
type Step struct {
	Event
	// After is the index of its parent, or -1.
	After int
	// Key tells it from the other children of that parent, and stays the same as the transcript grows.
	Key string
}

// Outcome says what an import did.
type Outcome string

// The outcomes of an import.
const (
	Added     Outcome = "added"
	Extended  Outcome = "extended"
	Unchanged Outcome = "unchanged"
	// LeftDeleted is for a chat that was imported once, and that the person has deleted.
	LeftDeleted Outcome = "deleted"
)

// ImportTranscript adds, with secrets masked, what the transcript's chat lacks of it. It must have a step.
// If that chat was deleted, it adds nothing unless anew is set, and then makes another.
func (s *Store) ImportTranscript(ctx context.Context, t Transcript, anew bool) (id string, outcome Outcome, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		id, outcome, err = chatOf(tx, t)
		if err != nil || outcome == LeftDeleted && !anew {
			return err
		}
		if outcome == LeftDeleted {
			outcome = Added
		}
		im, err := s.newImporter(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := im.addSteps(t); err != nil {
			return err
		}
		if im.added > 0 && outcome == Unchanged {
			outcome = Extended
		}
		if err := im.addOrigin(ctx, t); err != nil {
			return err
		}
		if err := im.addTitle(ctx, t); err != nil || im.added == 0 {
			return err
		}
		return summarise(tx, id)
	})
	return id, outcome, err
}

// chatOf returns the first of the transcript's ids that no deleted chat has, and the outcome
// that an import has unless it extends that chat.
func chatOf(tx *sql.Tx, t Transcript) (id string, outcome Outcome, err error) {
	outcome = Added
	for n := 0; ; n++ {
		id = digest(t.Agent, t.ID, strconv.Itoa(n))[:16]
		var listed, deleted bool
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM chats WHERE id = ?1 AND listed),
			EXISTS (SELECT 1 FROM events WHERE chat = ?1 AND kind = 'deletion')`, id).Scan(&listed, &deleted)
		switch {
		case listed:
			return id, Unchanged, err
		case !deleted:
			return id, outcome, err
		}
		outcome = LeftDeleted
	}
}

// digest has the length of a nonce.
func digest(parts ...string) string { return string(hashOf([]byte(strings.Join(parts, "\x00"))))[:32] }

// importer adds to one chat, in one transaction.
type importer struct {
	store *Store
	tx    *sql.Tx
	chat  string
	// known has the chat's events by their nonces, and covered those that a deletion saw.
	known   map[string]ID
	covered map[string]int64
	added   int
}

func (s *Store) newImporter(ctx context.Context, tx *sql.Tx, chat string) (*importer, error) {
	covered, err := coverage(ctx, tx, chat)
	if err != nil {
		return nil, err
	}
	im := &importer{store: s, tx: tx, chat: chat, known: map[string]ID{}, covered: covered}
	// The envelope comes first in an event, and is shorter than this.
	_, err = database.Collect(ctx, tx, func(rows *sql.Rows, id *ID) error {
		var start string
		err := rows.Scan(id, &start)
		im.known[gjson.Get(start, "nonce").Str] = *id
		return err
	}, `SELECT id, substr(body, 1, 400) FROM events WHERE chat = ?`, chat)
	return im, err
}

func (im *importer) addSteps(t Transcript) error {
	nonces := make([]string, len(t.Steps))
	for i, step := range t.Steps {
		before := im.chat
		if step.After >= 0 {
			before = nonces[step.After]
		}
		nonces[i] = digest(before, step.Key)
		step.Parent = im.known[before]
		if step.After >= 0 && step.Parent == "" {
			continue // It is in the part of a revived chat that stays deleted.
		}
		if step.Kind == User {
			step.From = t.Agent
		}
		if err := im.add(step.Event, nonces[i]); err != nil {
			return err
		}
	}
	return nil
}

// addOrigin notes the project, unless the chat has one of as good a kind.
func (im *importer) addOrigin(ctx context.Context, t Transcript) error {
	e := Of(Origin)
	e.Project, e.Subfolder, e.Time, e.Clock = t.Project, t.Subfolder, t.Steps[0].Time, 2
	if git.IsName(t.Project) {
		e.Clock = 1
	}
	present, err := firstEvent(ctx, im.tx, im.chat, Origin, newestFirst)
	if err != nil || t.Project == "" || present.Clock >= e.Clock {
		return err
	}
	return im.add(e, digest(im.chat, "origin", t.Project))
}

// addTitle follows the other agent's title, unless the person has given the chat one here.
func (im *importer) addTitle(ctx context.Context, t Transcript) error {
	present, err := firstEvent(ctx, im.tx, im.chat, Title, newestFirst)
	if err != nil || strings.TrimSpace(t.Title) == "" || present.ID != "" && present.From == "" {
		return err
	}
	e := Of(Title)
	e.Text, e.From, e.Time, e.Clock = t.Title, t.Agent, t.Steps[0].Time, present.Clock+1
	return im.add(e, digest(im.chat, "title", t.Title))
}

// add stores an event, unless one with its nonce is here or was deleted.
func (im *importer) add(e Event, nonce string) error {
	if im.known[nonce] != "" {
		return nil
	}
	// The other agent may have read a .env file unasked.
	e = e.MaskedBy(func(text string) string { return secret.MaskPasswords(text, scan.PasswordMarker()) })
	e.Version, e.Chat, e.Nonce = formatVersion, im.chat, nonce
	e.Time = e.Time.UTC().Truncate(time.Millisecond)
	if err := e.encode(); err != nil {
		return err
	}
	if im.covered[string(e.ID[:coverLength])] != 0 {
		return nil
	}
	im.known[nonce] = e.ID
	im.added++
	return im.store.insert(im.tx, e)
}
