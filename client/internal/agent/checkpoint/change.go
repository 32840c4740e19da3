package checkpoint

import "context"

// Status says what happened to a path.
type Status string

// A change of mode, or between file and link, is Modified.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
)

// Change is a changed file or link, a folder that is not looked into, or a ref or the like under
// its path in the git folder. Other folders are restored but not listed.
type Change struct {
	// Path is relative to the workspace, with slashes. A folder's ends in one.
	Path   string
	Status Status
	// Added and Deleted count lines.
	Added, Deleted int
	// Binary says that there are no counts: the file is not text, or was not saved.
	Binary bool
	// Unrestorable says that undo leaves the path as it is.
	Unrestorable bool
}

// statusOf returns "" if neither side is something that is listed.
func statusOf(was, is entry) Status {
	existed, exists := was.exists() && was.kind != folder, is.exists() && is.kind != folder
	switch {
	case existed && exists, was.kind == folder && is.kind == skipped:
		return Modified
	case existed:
		return Deleted
	case exists:
		return Added
	}
	return ""
}

func showPath(name string, was, is entry) string {
	if was.closed() || is.closed() {
		return name + "/"
	}
	return name
}

func (r *record) shown(name string) string { return showPath(name, r.before[name], r.after[name]) }

// changes reports whether a path's state after the step is another than before.
func (r *record) changes(name string) bool { return differs(r.before[name], r.after[name]) }

// displaces reports whether the record has a copy of what a path held, and it holds something else after.
func (r *record) displaces(name string) bool {
	return r.before[name].hasObject() && !r.before[name].same(r.after[name])
}

// changedPaths lists, sorted, the paths of a record that have a Change.
func (r *record) changedPaths() (names []string) {
	for _, name := range r.before.paths() {
		if statusOf(r.before[name], r.after[name]) != "" && r.changes(name) && !r.after[name].has(failed) {
			names = append(names, name)
		}
	}
	return names
}

// summarize returns a Change for each of changedPaths.
func (a *access) summarize(ctx context.Context, r *record) ([]Change, error) {
	comesBack, goesBack := pathSet{}, pathSet{}
	for to, from := range renames(r.after, r.before) {
		comesBack[to], goesBack[from] = true, true
	}
	var changes []Change
	for _, name := range r.changedPaths() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		was, is := r.before[name], r.after[name]
		c := Change{Path: r.shown(name), Status: statusOf(was, is)}
		stays := is.closed() || is.kind == skipped || is.size > maxDisplaced || is.has(movedIn)
		c.Unrestorable = r.isTask() && (was.beyondSaving() && !comesBack[name] || stays && !goesBack[name])
		old, current, isText := a.texts(was, is)
		if isText {
			c.Added, c.Deleted = countLines(old, current)
		}
		c.Binary = !isText
		changes = append(changes, c)
	}
	return changes, nil
}
