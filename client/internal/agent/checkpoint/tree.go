package checkpoint

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// kind is what a path is. The values are stored.
type kind byte

const (
	absent kind = iota
	file
	link
	folder
	// unsaved is a file that is too large or cannot be read. Only its stamp is known.
	unsaved
	// skipped is something that was not looked at.
	skipped
	// bulk is a folder that is not looked into, because it holds too much or is a repository's own.
	bulk
	// generated is bulk that a tool can make again, such as node_modules.
	generated
	// gitValue is a ref, a stash or the like of a repository, and gitNone is one that does not exist.
	gitValue
	gitNone
)

// mark is a remark on the state that a record gives a path. The values are stored.
type mark byte

const (
	// doubtful says that someone other than the task may have made the change.
	doubtful mark = 0x10 << iota
	// movedIn is a file that is older than the task, and came from a place that is not recorded.
	movedIn
	// failed says that an undo or a redo could not bring the path to where it should be.
	failed
)

type digest [sha256.Size]byte

// entry is the state of one path. Its zero value is a path that does not exist.
type entry struct {
	kind     kind
	marks    mark
	mode     fs.FileMode
	size     int64
	modified int64
	// changed and inode complete the stamp by which a file is known again without reading it.
	// changed is zero if the file was so fresh that another write could leave the same stamp.
	// For a closed folder it is the time of its creation, since inodes are used again.
	changed int64
	inode   uint64
	// object holds a file's content, a link's target, or the fingerprint of bulk.
	object digest
}

func (e entry) isFile() bool    { return e.kind == file || e.kind == unsaved }
func (e entry) isFolder() bool  { return e.kind == folder || e.closed() }
func (e entry) hasObject() bool { return e.kind == file || e.kind == link || e.kind == gitValue }
func (e entry) has(m mark) bool { return e.marks&m != 0 }

// isGitValue reports whether the path stands for something in a repository, and not for a file.
func (e entry) isGitValue() bool { return e.kind == gitValue || e.kind == gitNone }

// exists reports whether there is anything at the path.
func (e entry) exists() bool { return e.kind != absent && e.kind != gitNone }

// closed reports whether e is a folder whose content is not known.
func (e entry) closed() bool { return e.kind == bulk || e.kind == generated }

// beyondSaving reports whether the store has no copy of e, so that only moving it can bring it back.
func (e entry) beyondSaving() bool { return e.kind == unsaved || e.closed() }

// same reports whether a person would see no difference, as far as that is known.
func (e entry) same(other entry) bool {
	switch {
	case e.closed() || other.closed():
		return e.isFolder() && other.isFolder()
	case e.kind == unsaved || other.kind == unsaved:
		return e.isFile() && other.isFile() && e.mode == other.mode && e.size == other.size && e.modified == other.modified
	}
	return e.kind == other.kind && e.mode == other.mode && e.object == other.object
}

// sameStamp reports whether e is the file that saved was when it was read.
func (e entry) sameStamp(saved entry) bool {
	return e.isFile() && saved.kind == file && e.changed != 0 && e.changed == saved.changed &&
		e.identity() == saved.identity() && e.mode == saved.mode
}

// identity tells a file or a closed folder from all others, and stays the same when it is moved.
type identity struct {
	inode      uint64
	size, time int64
}

// identity is the zero value for what has none.
func (e entry) identity() identity {
	switch {
	case e.inode == 0:
	case e.isFile():
		return identity{e.inode, e.size, e.modified}
	case e.closed():
		return identity{e.inode, -1, e.changed}
	}
	return identity{}
}

// differs compares what two scans found at one path. It is stricter than same, since what
// has no saved content can only be told apart by its identity.
func differs(was, is entry) bool {
	switch {
	case was.closed():
		return was.identity() != is.identity() || was.modified != is.modified || was.object != is.object
	case is.closed():
		// A folder that has grown too large is still the same folder.
		return was.kind != folder || was.inode != is.inode
	case was.kind == unsaved || is.kind == unsaved:
		return !was.same(is) || was.inode != is.inode
	}
	return !was.same(is)
}

// tree maps slash paths to their state.
type tree map[string]entry

// knows reports whether the tree can say what was at name.
func (t tree) knows(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if e, ok := t[name]; ok {
			return e.kind != skipped
		}
	}
	return true
}

// at returns the state of a path, which is skipped if that is not known.
func (t tree) at(name string) entry {
	if !t.knows(name) {
		return entry{kind: skipped}
	}
	return t[name]
}

// differences lists the paths whose earlier state is known, and that differ now or can no longer be looked at.
func differences(before, after tree) (names []string) {
	compare := func(name string) {
		if differs(before[name], after[name]) && before.knows(name) && (before[name].kind != absent || after.knows(name)) {
			names = append(names, name)
		}
	}
	for name := range before {
		compare(name)
	}
	for name := range after {
		if _, compared := before[name]; !compared {
			compare(name)
		}
	}
	return names
}

// paths lists the tree with every folder before its content.
func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

// pathSet is a set of slash paths.
type pathSet map[string]bool

// addWithFolders adds name and the folders above it.
func (s pathSet) addWithFolders(name string) {
	for ; name != "." && !s[name]; name = path.Dir(name) {
		s[name] = true
	}
}

// above returns the member that is a folder above name, or "".
func (s pathSet) above(name string) string {
	for dir := path.Dir(name); dir != "." && len(s) > 0; dir = path.Dir(dir) {
		if s[dir] {
			return dir
		}
	}
	return ""
}

// covers reports whether name is a member or lies below one.
func (s pathSet) covers(name string) bool { return s[name] || s.above(name) != "" }

// below reports whether name lies inside the folder dir.
func below(name, dir string) bool {
	return dir == "." || len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}
