package checkpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// mainGit is what the history calls the git folder of the workspace's own repository, wherever that lies.
const mainGit = ".git"

var errLinked = errors.New("a link leads there, and undo follows none")

// gitFolder is where a repository keeps its refs and objects. The fields are stored.
type gitFolder struct {
	// Name starts the paths that the history has for it.
	Name string `json:"name"`
	// Path leads to it from the workspace, if Name does not.
	Path string `json:"path,omitempty"`
	// Own is the folder in it with the HEAD and the index of a linked worktree.
	Own string `json:"own,omitempty"`
}

func (f gitFolder) head() string  { return path.Join(f.Own, "HEAD") }
func (f gitFolder) index() string { return path.Join(f.Own, "index") }

// inner returns the git folder of a submodule.
func (f gitFolder) inner(rel string) gitFolder {
	inner := gitFolder{Name: f.Name + "/" + rel}
	if f.Path != "" {
		inner.Path = f.Path + "/" + rel
	}
	return inner
}

// holderOf returns the innermost of the folders that a path of the history lies in, and the path from there.
func holderOf(folders []gitFolder, name string) (holder gitFolder, rel string) {
	for _, f := range folders {
		if below(name, f.Name) && len(f.Name) > len(holder.Name) {
			holder, rel = f, name[len(f.Name)+1:]
		}
	}
	return holder, rel
}

// partOf returns those entries of t that belong to one of the folders, by their paths from there.
func (t tree) partOf(f gitFolder, folders []gitFolder) tree {
	part := tree{}
	for name, e := range t {
		if holder, rel := holderOf(folders, name); holder.Name == f.Name {
			part[rel] = e
		}
	}
	return part
}

// addPart is the reverse of partOf.
func (t tree) addPart(f gitFolder, part tree) {
	for rel, e := range part {
		t[f.Name+"/"+rel] = e
	}
}

// mainGitFolder finds the git folder of the repository around the workspace.
func (a *access) mainGitFolder() (f gitFolder, found bool) {
	top := git.Top(a.root)
	if top == "" {
		return f, false
	}
	own := workspace.Resolve(workspace.GitFolder(top), ".")
	if _, inside := workspace.Within(top, own); !inside && !git.PointsBack(own, top) {
		return f, false
	}
	f.Name = mainGit
	common := own
	if filepath.Base(filepath.Dir(own)) == "worktrees" {
		common, f.Own = filepath.Dir(filepath.Dir(own)), "worktrees/"+filepath.Base(own)
	}
	rel, err := filepath.Rel(a.root, common)
	if err != nil {
		rel = common
	}
	if rel != mainGit {
		f.Path = filepath.ToSlash(rel)
	}
	// Under another name, a git folder in the workspace is saved as any other folder is.
	isPlain := filepath.IsLocal(rel) && !strings.Contains("/"+filepath.ToSlash(rel)+"/", "/.git/")
	return f, !isPlain && a.isRepository(f)
}

func (a *access) isRepository(f gitFolder) bool {
	return !isGone(filepath.Join(a.placeOf(f), "HEAD")) || !isGone(filepath.Join(a.placeOf(f), "objects"))
}

// placeOf returns a git folder's absolute path.
func (a *access) placeOf(f gitFolder) string {
	place := filepath.FromSlash(cmp.Or(f.Path, f.Name))
	if filepath.IsAbs(place) {
		return place
	}
	return filepath.Join(a.root, place)
}

// openGit opens a git folder so that no link leads out of it, and with create makes it if need be.
// It goes down one folder at a time, since a command may put a link in the place of any.
func (a *access) openGit(f gitFolder, create bool) (*os.Root, error) {
	place, start := a.placeOf(f), a.root
	rel, inside := workspace.Within(start, place)
	for !inside && start != filepath.Dir(start) {
		start = filepath.Dir(start)
		rel, inside = workspace.Within(start, place)
	}
	if !inside {
		start, rel = filepath.Dir(place), filepath.Base(place)
	}
	dir, err := os.OpenRoot(start)
	for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		if err != nil {
			break
		}
		parent := dir
		dir, err = openChild(parent, name, create)
		parent.Close()
	}
	return dir, err
}

// openChild opens a folder that is no link.
func openChild(parent *os.Root, name string, create bool) (*os.Root, error) {
	if create {
		_ = parent.Mkdir(name, 0o777) // If it is not there afterwards, the next line says so.
	}
	seen, err := parent.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, errLinked
	case !seen.IsDir():
		return nil, errors.New("a file is in the place of its folder")
	}
	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(seen, opened) {
		child.Close()
		return nil, errChangedMeanwhile
	}
	return child, nil
}
