package chat

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Folder is where a chat runs on this machine. It never syncs, and is no part of an export.
type Folder struct {
	// Workspace has its links resolved. It is empty for a chat that is not known to have run here.
	Workspace string `json:"workspace"`
	// Subfolder is the workspace's path in its repository. It is empty at the top, and outside one.
	Subfolder string `json:"-"`
	// Start is the folder whose settings chose the workspace, if that is another one.
	Start string `json:"-"`
	// Accepted has, one a line, the projects that the chat and the workspace were of at its last task here.
	// Any other that the chat is of was given to it by another machine.
	Accepted string `json:"-"`
	// Invited is another workspace, in which the person has asked to go on with the chat.
	Invited string `json:"-"`
	// Lender is the workspace that --continue took the chat from, which still counts it as its own.
	Lender string `json:"-"`
	// Unplaced marks a chat that was stored before folders were, and so may have run here.
	Unplaced bool `json:"-"`
}

// Place names the chat's folder for a list, or else its project.
func (c Summary) Place(home string) string {
	if c.Workspace == "" {
		return ProjectName(c.Project)
	}
	if below, inside := workspace.Within(home, c.Workspace); inside {
		return filepath.Join("~", below)
	}
	return c.Workspace
}

// ProjectName words a project's identity for people.
func ProjectName(project string) string {
	kind, name, _ := strings.Cut(project, ":")
	switch {
	case name == "":
		return "an unknown project"
	case kind == "commit":
		return fmt.Sprintf("repository %.8s", name)
	}
	return TitleOf(name)
}

// SetFolder notes where a chat runs. The chat need not have a message yet.
func (s *Store) SetFolder(ctx context.Context, id string, f Folder) error {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`
			INSERT OR REPLACE INTO folders (chat, workspace, subfolder, start, accepted, invited, lender) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			id, f.Workspace, f.Subfolder, f.Start, f.Accepted, f.Invited, f.Lender)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot save the chat's folder: %w", err)
	}
	return nil
}

// MoveFolder has the chats of one checkout go on in the same folder of another.
func (s *Store) MoveFolder(ctx context.Context, from, to string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE folders SET workspace = ? WHERE workspace = ?`, to, from)
		return err
	})
}

// copyFolder has a fork run in the same folder as its original.
func copyFolder(tx *sql.Tx, fork, original string) error {
	_, err := tx.Exec(`
		INSERT INTO folders (chat, workspace, subfolder, start, accepted, invited, lender)
		SELECT ?, workspace, subfolder, start, accepted, invited, lender FROM folders WHERE chat = ?`, fork, original)
	return err
}

// forgetLocal drops the folder and the last task of a chat that is deleted, here or by another machine.
func forgetLocal(tx *sql.Tx, chat string) error {
	var deleted bool
	err := tx.QueryRow(`
		SELECT EXISTS (SELECT 1 FROM events WHERE chat = ?1 AND kind = 'deletion')
		AND NOT EXISTS (SELECT 1 FROM chats WHERE id = ?1 AND listed)`, chat).Scan(&deleted)
	if err != nil || !deleted {
		return err
	}
	_, folderErr := tx.Exec(`DELETE FROM folders WHERE chat = ?`, chat)
	_, taskErr := tx.Exec(`DELETE FROM tasks WHERE chat = ?`, chat)
	return errors.Join(folderErr, taskErr, setWaiting(tx, chat, nil))
}

// Claim gives the folder to those unplaced chats that ranHere lists. It asks once for each workspace:
// what is found there later may come from a chat that was only opened in it.
func (s *Store) Claim(ctx context.Context, f Folder, ranHere func(context.Context) ([]string, error)) error {
	key := "placed:" + workspace.Key(f.Workspace)
	var due bool
	err := s.db.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM folders WHERE workspace = '') AND NOT EXISTS (SELECT 1 FROM state WHERE key = ?)`, key).Scan(&due)
	if err != nil || !due {
		return err
	}
	ids, err := ranHere(ctx)
	if err != nil {
		return err
	}
	list, _ := json.Marshal(ids)
	return database.Transact(ctx, s.db, func(tx *sql.Tx) error {
		_, err := tx.Exec(`
			UPDATE folders SET workspace = ?, subfolder = ?, start = ?, accepted = (SELECT project FROM chats WHERE id = chat)
			WHERE workspace = '' AND chat IN (SELECT value FROM json_each(?))`, f.Workspace, f.Subfolder, f.Start, string(list))
		if err != nil {
			return err
		}
		return setState(tx, key, "yes")
	})
}

// Since lists the workspace's latest chat and all that are newer, newest first. If the workspace
// has no chat, that is every chat.
func (s *Store) Since(ctx context.Context, root string) ([]Summary, error) {
	return s.summaries(ctx, `
		updated >= (SELECT coalesce(max(updated), 0) FROM folders JOIN chats ON id = chat WHERE listed AND (workspace = ?1 OR lender = ?1))
		ORDER BY updated DESC, workspace IS NOT ?1, id`, root)
}

// ChangedFiles reports whether any task of the chat did.
func (s *Store) ChangedFiles(ctx context.Context, id string) (bool, error) {
	tasks, err := selectEvents(ctx, s.db, `chat = ? AND kind = 'task'`, id)
	return slices.ContainsFunc(tasks, func(e Event) bool { return len(e.Changes) > 0 }), err
}

// FirstRequest returns the person's first message in a chat, or the zero Event.
func (s *Store) FirstRequest(ctx context.Context, id string) (Event, error) {
	return firstEvent(ctx, s.db, id, User, oldestFirst)
}

// LastRequest returns their latest one.
func (s *Store) LastRequest(ctx context.Context, id string) (Event, error) {
	return lastRequest(ctx, s.db, id)
}

// lastRequest gives a message that was imported from another agent the project of the chat's Origin.
func lastRequest(ctx context.Context, db database.Querier, id string) (Event, error) {
	last, err := firstEvent(ctx, db, id, User, newestFirst)
	if err != nil || last.From == "" {
		return last, err
	}
	origin, err := firstEvent(ctx, db, id, Origin, newestFirst)
	last.Project, last.Subfolder = origin.Project, origin.Subfolder
	return last, err
}
