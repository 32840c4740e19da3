package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// originals has what git's guarded files held before the commands that now run, for a backend that cannot
// make them read-only. Commands that overlap share one original. Else the later would take what the earlier
// has planted for the person's, and put that back.
type originals struct {
	mu   sync.Mutex
	kept map[string]*original
}

type original struct {
	*boundary.Snapshot
	users int
}

// restorer puts those files back for one command. A nil one does nothing.
type restorer struct {
	originals *originals
	// paths is nil after close. originals.mu guards it.
	paths []string
	// displaced is the folder for what was found in their place.
	displaced string
	tell      func(note string)
	// repository is to have no worktree in temp, where it would not last.
	repository boundary.Repository
	temp       string
}

// restorerFor returns nil if the backend guards the files itself.
func (r *Runner) restorerFor(s *state, places []place, entries []Entry, spec sandbox.Spec) (*restorer, error) {
	if r.options.Backend.Traits().Subtracts {
		return nil, nil
	}
	o := &r.options.Shared.originals
	re := &restorer{originals: o, displaced: filepath.Join(s.dir, "displaced"), tell: spec.Stopped}
	re.repository, re.temp = places[0].repository, s.temp
	for _, p := range places {
		for _, path := range p.repository.Restorable() {
			holds := func(e Entry) bool { return e.Kind == Writable && e.Path != path && boundary.Within(path, e.Path) }
			outermost := slices.IndexFunc(entries, holds)
			if outermost < 0 {
				continue
			}
			if err := re.keep(entries[outermost].Path, path); err != nil {
				re.close()
				return nil, fmt.Errorf("keep a copy of %s: %w", path, err)
			}
		}
	}
	return re, nil
}

func (re *restorer) keep(writable, path string) error {
	o := re.originals
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.kept[path] == nil {
		snapshot, err := boundary.TakeSnapshot(writable, path)
		if err != nil {
			return err
		}
		if o.kept == nil {
			o.kept = map[string]*original{}
		}
		o.kept[path] = &original{Snapshot: snapshot}
	}
	o.kept[path].users++
	re.paths = append(re.paths, path)
	return nil
}

// restore puts back what has changed, and tells of it.
func (re *restorer) restore() {
	if re == nil {
		return
	}
	re.originals.mu.Lock()
	defer re.originals.mu.Unlock()
	keepIn := filepath.Join(re.displaced, time.Now().Format("2006-01-02T15.04.05.000000"))
	var restored []string
	var failures error
	for _, path := range re.paths {
		changed, err := re.originals.kept[path].Restore(keepIn)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", path, err))
		} else if changed {
			restored = append(restored, path)
		}
	}
	worktrees := re.repository.RemoveWorktreesIn(re.temp)
	if re.tell == nil {
		return
	}
	if worktrees > 0 {
		re.tell("the sandbox took a worktree in $TMPDIR off git's list, since that folder does not last; " +
			"make it elsewhere, with outside_sandbox")
	}
	if len(restored) > 0 {
		note := "the sandbox took back a change to " + strings.Join(restored, ", ") + ", because git runs what its " +
			"hooks and settings say; if the command needs that, call again with outside_sandbox"
		if _, err := os.Stat(keepIn); err == nil {
			note += ". In case the change was the person's, they have that version in " + keepIn
		}
		re.tell(note)
	}
	if failures != nil {
		re.tell("git's hooks or settings were changed, and the sandbox could not put them back; tell the person " +
			"to look at them before they run git: " + failures.Error())
	}
}

// close leaves the files to the person, once no other command runs.
func (re *restorer) close() {
	if re == nil {
		return
	}
	o := re.originals
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, path := range re.paths {
		o.kept[path].users--
		if o.kept[path].users == 0 {
			delete(o.kept, path)
		}
	}
	re.paths = nil
}
