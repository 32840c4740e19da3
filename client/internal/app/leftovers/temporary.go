package leftovers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// removeTemporary removes the erased chat's files from the sandbox's /tmp. All chats of a workspace
// share that folder, so a file is told by which of them name it, and by when it was last changed.
func removeTemporary(ctx context.Context, store *chat.Store, dataDir string, erased chat.Erased) error {
	if erased.Workspace == "" {
		return nil
	}
	// Commands write there, so no link may lead out of it.
	root, err := os.OpenRoot(filepath.Join(dataDir, "sandbox", workspace.Key(erased.Workspace), "tmp"))
	if err != nil {
		return ignoreMissing(err)
	}
	defer root.Close()
	others, err := store.ActivityIn(ctx, erased.Workspace)
	if err != nil {
		return err
	}
	naming, err := store.Mentioning(ctx, "/tmp/")
	if err != nil {
		return err
	}
	t := newTimeline(erased.Events, others)
	naming = slices.DeleteFunc(naming, func(e chat.Event) bool { return !t.hasChat(e.Chat) })
	entries, failures := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		inSandbox := "/tmp/" + entry.Name()
		switch {
		case mentions(naming, inSandbox):
		case mentions(erased.Events, inSandbox):
			failures = errors.Join(failures, sweep(root, entry.Name(), t.noOtherRan))
		default:
			failures = errors.Join(failures, sweep(root, entry.Name(), t.erasedWasLast))
		}
	}
	return failures
}

// sweep removes the files at and below name whose time of change is owned, and such folders that are empty then.
func sweep(root *os.Root, name string, owned func(time.Time) bool) error {
	info, err := root.Lstat(name)
	if err != nil {
		return ignoreMissing(err)
	}
	goes := owned(changed(info)) && !mayBeMountPoint(name, info)
	if !info.IsDir() {
		if goes {
			err = root.Remove(name)
		}
		return ignoreMissing(err)
	}
	// Some tools, such as Go, make their folders read-only.
	if info.Mode()&0o700 != 0o700 {
		if !goes {
			return nil
		}
		_ = root.Chmod(name, info.Mode()|0o700) // What follows reports a folder that stays closed.
	}
	entries, failures := fs.ReadDir(root.FS(), name)
	for _, entry := range entries {
		failures = errors.Join(failures, sweep(root, path.Join(name, entry.Name()), owned))
	}
	if goes {
		_ = root.Remove(name) // It stays if another chat has a file in it.
	}
	return failures
}

// mayBeMountPoint reports whether the sandbox may show something of this machine's /tmp at name, such
// as the workspace. Removing it would take that away from the commands that are running.
func mayBeMountPoint(name string, info fs.FileInfo) bool {
	_, err := os.Lstat(path.Join("/tmp", name))
	return err == nil && (info.IsDir() || info.Size() == 0)
}

// timeline says which chat of a workspace was at work when.
type timeline struct {
	erased []chat.Event
	others []chat.Activity
	// calls are the times from another chat's tool call to its result.
	calls [][2]time.Time
	// last is when each other chat last acted.
	last map[string]time.Time
}

func newTimeline(erased []chat.Event, others []chat.Activity) timeline {
	t := timeline{erased: erased, others: others, last: map[string]time.Time{}}
	for _, a := range others {
		if start, begun := t.last[a.Chat]; begun && a.Kind == chat.ToolResult {
			t.calls = append(t.calls, [2]time.Time{start, a.Time})
		}
		t.last[a.Chat] = a.Time
	}
	return t
}

func (t timeline) hasChat(id string) bool { return !t.last[id].IsZero() }

// noOtherRan reports whether no other chat had a call running at that time.
func (t timeline) noOtherRan(at time.Time) bool {
	during := func(call [2]time.Time) bool { return at.After(call[0]) && at.Before(call[1]) }
	return !slices.ContainsFunc(t.calls, during)
}

// erasedWasLast reports whether the erased chat is the only one, or was the last to act before that time.
func (t timeline) erasedWasLast(at time.Time) bool {
	if len(t.others) == 0 {
		return true
	}
	mine := sort.Search(len(t.erased), func(i int) bool { return t.erased[i].Time.After(at) })
	theirs := sort.Search(len(t.others), func(i int) bool { return t.others[i].Time.After(at) })
	wasLast := mine > 0 && (theirs == 0 || t.erased[mine-1].Time.After(t.others[theirs-1].Time))
	return wasLast && t.noOtherRan(at)
}
