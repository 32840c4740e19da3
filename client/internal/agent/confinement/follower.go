package confinement

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

// follower keeps a hidden file hidden when a command has put it where no search would find it: by renaming its
// folder to one that no rule names or that is not searched, or by passing it off as tracked. That is on
// record for later chats.
type follower struct {
	record statefile.File[[]followed]
	// held has the files that were hidden at the last search, by their path then.
	held map[string]heldFile
	// aliases has the same for any goroutine. It is nil until it is first needed.
	aliases atomic.Pointer[[]alias]
}

// followed is an entry of the record.
type followed struct {
	// Path is where the file is, and From where it was last found by a search.
	Path string `json:"path"`
	From string `json:"from"`
}

type heldFile struct {
	handle
	// info is nil where files need not be told apart.
	info fs.FileInfo
	from string
}

// follow returns what a search has found, and the hidden files that it has not.
func (f *follower) follow(found []kept, reasonFor func(from, now string) (reason, bool)) ([]kept, error) {
	recorded, err := f.record.Read()
	if err != nil {
		return nil, fmt.Errorf("find out which files to hide: %w", err)
	}
	// origins has the path by which each hidden file is judged, and reasons what came of that.
	origins, reasons := map[string]string{}, map[string]reason{}
	for _, k := range found {
		if k.isHidden() {
			origins[k.path], reasons[k.path] = cmp.Or(k.link, k.path), k.reason
		}
	}
	located, err := f.locate()
	if err != nil {
		return nil, err
	}
	candidates := slices.Clone(recorded)
	for _, path := range slices.Sorted(maps.Keys(located)) {
		candidates = append(candidates, followed{path, located[path].from})
	}
	var strays []followed
	for _, file := range candidates {
		if origins[file.Path] == file.From {
			continue
		}
		why, hidden := reasonFor(file.From, file.Path)
		already, isFound := reasons[file.Path]
		_, isHeld := located[file.Path]
		if _, err := os.Lstat(file.Path); os.IsNotExist(err) && !isHeld || !hidden || isFound && already <= why {
			continue
		}
		origins[file.Path], reasons[file.Path] = file.From, why
		strays, found = append(strays, file), append(found, kept{path: file.Path, reason: why, top: git.Top(file.Path)})
	}
	f.hold(origins, located)
	for i, k := range found {
		found[i].file = f.held[k.path].info
	}
	return found, f.save(recorded, strays)
}

// locate asks once where each held file is, since a job may be moving them.
func (f *follower) locate() (map[string]heldFile, error) {
	located := make(map[string]heldFile, len(f.held))
	for path, file := range f.held {
		now := file.where(path)
		if other, taken := located[now]; taken && !os.SameFile(other.info, file.info) {
			return nil, fmt.Errorf("%s is being moved, so it could not be hidden; try again", now)
		}
		// No command can change the file's own name. If the person has, it is judged by the new one.
		if filepath.Base(now) == filepath.Base(path) {
			located[now] = file
		}
	}
	return located, nil
}

// hold keeps the handles that are still needed, and opens the others.
func (f *follower) hold(origins map[string]string, located map[string]heldFile) {
	held, inUse := make(map[string]heldFile, len(origins)), map[handle]bool{}
	for path, from := range origins {
		file, found := located[path]
		if !found {
			file.handle, file.info = openHandle(path)
		}
		file.from = from
		held[path], inUse[file.handle] = file, true
	}
	maps.DeleteFunc(f.held, func(_ string, file heldFile) bool { return inUse[file.handle] })
	f.close()
	f.held = held
	aliases := make([]alias, 0, len(held))
	for path, file := range held {
		aliases = append(aliases, alias{path, file.from, file.info})
	}
	f.aliases.Store(&aliases)
}

// save keeps what another chat has recorded meanwhile.
func (f *follower) save(before, strays []followed) error {
	if slices.Equal(before, strays) {
		return nil
	}
	return f.record.Update(context.Background(), func(recorded *[]followed) error {
		others := slices.DeleteFunc(*recorded, func(file followed) bool {
			return slices.Contains(before, file) || slices.Contains(strays, file)
		})
		*recorded = append(others, strays...)
		return nil
	})
}

func (f *follower) close() {
	for _, file := range f.held {
		file.close()
	}
	f.held = nil
}
