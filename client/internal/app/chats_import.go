package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/chat/foreign"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// ImportChat reads an exported chat, a list of OpenAI messages, or a session of Claude Code or Codex.
func (a *App) ImportChat(ctx context.Context, path string) (chat.Summary, error) {
	im, err := a.newChatImporter(ctx)
	if err != nil {
		return chat.Summary{}, err
	}
	imported, err := im.importFile(ctx, path)
	if err != nil {
		return imported, fmt.Errorf("cannot import %s: %w", path, withoutPath(err, path))
	}
	return imported, nil
}

// ImportedChats counts the chats of another agent by what their import did.
type ImportedChats struct {
	// Agent is its name, and Folder where its chats were looked for.
	Agent  string `json:"agent"`
	Folder string `json:"folder"`

	Added     int `json:"added"`
	Extended  int `json:"extended"`
	Unchanged int `json:"unchanged"`
	// Deleted were imported once and then deleted, and stay so.
	Deleted int `json:"deleted"`
	// Failed says what could not be read, and why.
	Failed []string `json:"failed"`
}

// ImportChatsOf adds whatever is new in the chats of foreign.Claude or foreign.Codex, one chat at a time.
// One that cannot be read does not stop the rest.
func (a *App) ImportChatsOf(ctx context.Context, agent string) (ImportedChats, error) {
	done := ImportedChats{Agent: agent, Failed: []string{}}
	im, err := a.newChatImporter(ctx)
	if err != nil {
		return done, err
	}
	var logs []foreign.Log
	if agent == foreign.Codex {
		done.Folder = a.Settings.Paths.Codex
		logs, err = foreign.FindCodex(ctx, done.Folder)
	} else {
		done.Folder = a.Settings.Paths.Claude
		logs, err = foreign.FindClaude(done.Folder)
	}
	if err != nil {
		done.Failed = strings.Split(err.Error(), "\n")
	}
	for i, log := range logs {
		outcome, err := im.update(ctx, log)
		bad, isBad := errors.AsType[badLog](err)
		switch {
		case ctx.Err() != nil:
			return done, ctx.Err()
		case errors.Is(bad.error, foreign.ErrEmpty):
		case isBad:
			done.Failed = append(done.Failed, fmt.Sprintf("%s: %v", log.Path(), withoutPath(bad.error, log.Path())))
		case err != nil:
			return done, fmt.Errorf("cannot import %s: %w", log.Path(), err)
		case outcome == chat.Added:
			done.Added++
		case outcome == chat.Extended:
			done.Extended++
		case outcome == chat.LeftDeleted:
			done.Deleted++
		default:
			done.Unchanged++
		}
		progress.Report(ctx, progress.Update{Label: "Importing chats", Done: int64(i + 1), Total: int64(len(logs))})
	}
	return done, nil
}

// badLog is a fault of one log, where any other error is one of the store.
type badLog struct{ error }

// withoutPath is for a message that names the file already.
func withoutPath(err error, path string) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == path {
		return failure.Err
	}
	return err
}

type chatImporter struct {
	app   *App
	store *chat.Store
	// projects saves asking git about a folder twice.
	projects map[string]string
}

func (a *App) newChatImporter(ctx context.Context) (*chatImporter, error) {
	store, err := a.Chats(ctx)
	return &chatImporter{a, store, map[string]string{}}, err
}

func (im *chatImporter) importFile(ctx context.Context, path string) (chat.Summary, error) {
	absolute := im.app.Env.In(im.app.Dir).Abs(path)
	if log, ok := foreign.Open(ctx, absolute); ok {
		return im.importLog(ctx, log, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return chat.Summary{}, err
	}
	// A pipe can be read only once.
	if log, ok := foreign.FromBytes(ctx, data); ok {
		return im.importLog(ctx, log, path)
	}
	imported, err := im.store.Import(ctx, data, im.projectIn(ctx, im.app.Root))
	if err != nil {
		return imported, err
	}
	return im.placeByName(ctx, imported)
}

// placeByName gives this folder to a chat that has only its name. No clone could be told by a name, so
// the folder that it is imported in is all there is to go by.
func (im *chatImporter) placeByName(ctx context.Context, imported chat.Summary) (chat.Summary, error) {
	if imported.Workspace != "" || !git.IsNameOf(imported.Project, im.app.Root) {
		return imported, nil
	}
	imported.Folder = im.app.Folder()
	return imported, im.store.SetFolder(ctx, imported.ID, imported.Folder)
}

// importLog imports a file that the person has named, even if they have deleted its chat.
func (im *chatImporter) importLog(ctx context.Context, log foreign.Log, name string) (chat.Summary, error) {
	read, err := im.read(ctx, log, name)
	if err != nil {
		return chat.Summary{}, err
	}
	if read.Project == "" {
		read.Project = im.projectIn(ctx, im.app.Root)
	}
	id, _, err := im.store.ImportTranscript(ctx, read.Transcript, true)
	if err != nil {
		return chat.Summary{}, err
	}
	// Opening a chat moves to its folder unasked, so a file from someone else does not get to choose one.
	paths := im.app.Settings.Paths
	isOwn := slices.ContainsFunc([]string{paths.Claude, paths.Codex}, func(home string) bool {
		_, inside := workspace.Within(home, log.Path())
		return inside
	})
	if isOwn || read.Dir == im.app.Root {
		if err := im.place(ctx, id, read); err != nil {
			return chat.Summary{}, err
		}
	}
	imported, err := im.store.Find(ctx, id)
	if err != nil {
		return imported, err
	}
	return im.placeByName(ctx, imported)
}

// update imports a log, unless it is as it was at its last import.
func (im *chatImporter) update(ctx context.Context, log foreign.Log) (chat.Outcome, error) {
	stamp, err := log.Stamp()
	if err != nil {
		return "", badLog{err}
	}
	// Both are hashed, because they outlast a chat that is deleted.
	key, stamp := "imported:"+workspace.Key(log.Path()), workspace.Key(stamp)
	last, err := im.store.State(ctx, key)
	if err != nil {
		return "", err
	}
	if id, same := strings.CutPrefix(last, stamp+" "); same {
		if _, err := im.store.Find(ctx, id); err == nil {
			return chat.Unchanged, nil
		}
	}
	read, err := im.read(ctx, log, log.Path())
	if err != nil {
		return "", badLog{err}
	}
	id, outcome, err := im.store.ImportTranscript(ctx, read.Transcript, false)
	if errors.Is(err, chat.ErrTooLarge) {
		return "", badLog{err}
	}
	if err != nil || outcome == chat.LeftDeleted {
		return outcome, err
	}
	if err := im.place(ctx, id, read); err != nil || read.Unfinished {
		return outcome, err
	}
	return outcome, im.store.SetState(ctx, key, stamp+" "+id)
}

// read returns a log's chat with its project. Its Dir has its links resolved, and may be empty.
func (im *chatImporter) read(ctx context.Context, log foreign.Log, name string) (foreign.Chat, error) {
	read, err := log.Read(ctx, im.store.Now())
	if err != nil {
		return read, err
	}
	for _, warning := range read.Warnings {
		im.app.note(name + ": " + warning)
	}
	if read.Unfinished {
		im.app.note(name + ": " + read.Agent + " seems to be still writing its last answer, which is left for a later import")
	}
	read.Dir = im.workspaceAt(read.Dir)
	if !workspace.IsFolder(read.Dir) {
		read.Project = git.IdentityOfRemote(read.Remote)
		return read, nil
	}
	read.Project = im.projectIn(ctx, read.Dir)
	if git.IsName(read.Project) {
		read.Project = cmp.Or(git.IdentityOfRemote(read.Remote), read.Project)
	} else {
		read.Subfolder = path.Clean(git.Subfolder(read.Dir))
	}
	return read, nil
}

// workspaceAt is the workspace that a start in dir would have, or "" for a path of another kind of system.
func (im *chatImporter) workspaceAt(dir string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return workspace.Choose(workspace.Resolve(dir, dir), im.app.Settings.Paths.Home, "")
}

func (im *chatImporter) projectIn(ctx context.Context, dir string) string {
	if im.projects[dir] == "" {
		runner := im.app.runnerIn(dir)
		defer runner.Close()
		im.projects[dir] = runner.Git().Identity(ctx)
	}
	return im.projects[dir]
}

// place gives a chat the folder that it ran in, unless it has one.
func (im *chatImporter) place(ctx context.Context, id string, read foreign.Chat) error {
	stored, err := im.store.Find(ctx, id)
	if err != nil || stored.Workspace != "" || read.Dir == "" {
		return err
	}
	// Where that folder is gone, --continue finds a chat without one by its project.
	if !workspace.IsFolder(read.Dir) && stored.Project != "" {
		return nil
	}
	return im.store.SetFolder(ctx, id, chat.Folder{Workspace: read.Dir, Subfolder: git.Subfolder(read.Dir)})
}
