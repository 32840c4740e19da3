package checkpoint

import (
	"cmp"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/git"
)

// stashesWith returns the stash list, the oldest first, once some stashes have been put back or taken
// out. It is nil if that leaves none, or if nothing changes.
func (r gitRestorer) stashesWith(changes tree) (list []git.LogEntry) {
	if len(changes) == 0 {
		return nil
	}
	var staying, coming []stash
	for rel, s := range r.now.stashList() {
		if _, changed := changes[rel]; !changed {
			staying = append(staying, s)
		}
	}
	for _, e := range changes {
		if e.kind == gitValue {
			coming = append(coming, stash{git.LogEntry(r.now.store.value(e)), int(e.modified)})
		}
	}
	for _, s := range inOrder(staying) {
		list = append(list, s.line)
	}
	for _, s := range inOrder(coming) {
		// If older ones have been dropped since, its position is too high.
		at := min(s.position, len(list))
		for at > 0 && list[at-1].Time() > s.line.Time() {
			at--
		}
		list = slices.Insert(list, at, s.line)
	}
	// A stash whose line has expired is still what the ref names.
	top := r.now.ref(git.StashRef)
	isListed := slices.ContainsFunc(list, func(e git.LogEntry) bool { return e.ID() == top })
	if git.IsID(top) && len(r.now.stashList()) == 0 && !isListed {
		list = append(list, logEntry(top, "a stash whose message has expired"))
	}
	return list
}

func inOrder(stashes []stash) []stash {
	slices.SortFunc(stashes, func(a, b stash) int {
		return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.line.Time(), b.line.Time()))
	})
	return stashes
}

func (r gitRestorer) writeStashes(list []git.LogEntry) error {
	if err := r.replace(stashLog, git.AppendLog(nil, "", list...)); err != nil {
		return err
	}
	return r.replace(git.StashRef, []byte(list[len(list)-1].ID()+"\n"))
}
