package boundary

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is what a sandbox needs to know of the git repository around a workspace. The
// zero value stands for none.
type Repository struct {
	// Top is the work tree, and Common the folder with the objects, which must be writable.
	Top, Common string
	// Guarded must be read-only, because git runs what they say. Each folder between a writable
	// mount and one of them must be a mount too, or it could be renamed and replaced.
	Guarded []string
	// Writable are git's folders for the worktrees that the workspace works in. They lie in a guarded
	// folder, and have guarded files in them.
	Writable []string

	// unwanted would redirect git, and cannot be mounted over because they do not exist.
	unwanted []string
}

// FindRepository takes a path without links. It creates the guarded files that a repository
// lacks, empty. A repository that contains home, as one of dotfiles does, counts as none.
func FindRepository(workspace, home string) Repository {
	for top := workspace; top != filepath.Dir(top) && (top == workspace || !Within(home, top)); top = filepath.Dir(top) {
		dotGit := filepath.Join(top, ".git")
		info, err := os.Lstat(dotGit)
		if err != nil {
			continue
		}
		r := Repository{Top: top, Common: dotGit}
		if !info.IsDir() {
			r.guard(dotGit)
			r.Common = commonFolder(dotGit, workspace)
		}
		reopen(r.Common)
		if !isGitFolder(r.Common) {
			return Repository{Guarded: r.Guarded}
		}
		r.MakeWorktreesFolder()
		r.guardFolder(r.Common, workspace)
		return r
	}
	return Repository{}
}

// WorktreesFolder is where git lists the repository's linked worktrees, or "".
func (r Repository) WorktreesFolder() string {
	if r.Common == "" {
		return ""
	}
	return filepath.Join(r.Common, "worktrees")
}

// MakeWorktreesFolder gives the guard something to hold on to. Git removes that folder when it is empty.
func (r Repository) MakeWorktreesFolder() {
	if r.Common != "" && Direct(r.Common) {
		_ = os.Mkdir(r.WorktreesFolder(), 0o755) // Then a confined command cannot make it either.
	}
}

// commonFolder follows a .git file, but only to a repository that points back at it.
func commonFolder(dotGit, workspace string) string {
	top := filepath.Dir(dotGit)
	dir := follow(top, strings.TrimPrefix(read(dotGit), "gitdir: "))
	if filepath.Base(filepath.Dir(dir)) == "worktrees" && follow(dir, read(filepath.Join(dir, "gitdir"))) == dotGit && !Within(dir, workspace) {
		return filepath.Dir(filepath.Dir(dir))
	}
	for line := range strings.Lines(read(filepath.Join(dir, "config"))) {
		if back, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); ok && follow(dir, back) == top {
			return dir
		}
	}
	if Within(dir, workspace) {
		return dir
	}
	return ""
}

func (r *Repository) guardFolder(dir, workspace string) {
	// What cannot be created here cannot be created by a confined command either.
	_ = os.Mkdir(filepath.Join(dir, "hooks"), 0o755)
	create(filepath.Join(dir, "config"))
	r.guard(filepath.Join(dir, "hooks"), filepath.Join(dir, "config"))
	r.unwanted = append(r.unwanted, filepath.Join(dir, "commondir"))

	perWorktree := strings.Contains(strings.ToLower(read(filepath.Join(dir, "config"))), "worktreeconfig")
	guardSettings := func(dir string) {
		if perWorktree {
			create(filepath.Join(dir, "config.worktree"))
		}
		r.guard(filepath.Join(dir, "config.worktree"))
	}
	guardSettings(dir)
	// As a whole, so that it holds for worktrees that are added while a command runs too. Their files
	// are out of sight, so git would otherwise prune them.
	r.guard(filepath.Join(dir, "worktrees"))
	worktrees, _ := os.ReadDir(filepath.Join(dir, "worktrees"))
	for _, entry := range worktrees {
		own := filepath.Join(dir, "worktrees", entry.Name())
		reopen(own)
		dotGit := follow(own, read(filepath.Join(own, "gitdir")))
		inSight := Within(dotGit, workspace) || dotGit == filepath.Join(r.Top, ".git")
		if inSight && Direct(own) {
			r.Writable = append(r.Writable, own)
			r.guard(filepath.Join(own, "commondir"), filepath.Join(own, "gitdir"), dotGit)
			guardSettings(own)
			r.guardSubmodules(own, workspace)
		}
	}
	r.guardSubmodules(dir, workspace)
}

func (r *Repository) guardSubmodules(dir, workspace string) {
	_ = filepath.WalkDir(filepath.Join(dir, "modules"), func(path string, _ fs.DirEntry, _ error) error {
		reopen(path)
		if !isGitFolder(path) {
			return nil
		}
		r.guardFolder(path, workspace)
		return fs.SkipDir
	})
}

func (r *Repository) guard(paths ...string) {
	for _, path := range paths {
		if Direct(path) && !slices.Contains(r.Guarded, path) {
			r.Guarded = append(r.Guarded, path)
		}
	}
}

// Sweep removes any "commondir" from the repository's main folders. Git never writes one
// there, but would take its hooks and settings from wherever that file says.
func (r Repository) Sweep() {
	for _, path := range r.unwanted {
		if _, err := os.Lstat(path); err == nil && Direct(filepath.Dir(path)) {
			_ = os.Remove(path) // The next sweep tries again.
		}
	}
}

// reopen gives the owner back the use of a folder of git's. A command could close it, so that what it holds
// is not found and guarded, and the next command open it again.
func reopen(dir string) {
	const owners = 0o700
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o500 != 0o500 {
		_ = os.Chmod(dir, info.Mode()|owners) // It is somebody else's then.
	}
}

// RemoveWorktreesIn takes the linked worktrees that lie in a folder off git's list, and returns how many there were.
func (r Repository) RemoveWorktreesIn(dir string) (count int) {
	if r.Common == "" || !Direct(r.WorktreesFolder()) {
		return 0
	}
	worktrees, _ := os.ReadDir(r.WorktreesFolder()) // Then there are none.
	for _, entry := range worktrees {
		own := filepath.Join(r.WorktreesFolder(), entry.Name())
		if entry.IsDir() && Within(follow(own, read(filepath.Join(own, "gitdir"))), dir) && os.RemoveAll(own) == nil {
			count++
		}
	}
	return count
}

// isGitFolder asks for no more than a command is unable to take away from a guarded one.
func isGitFolder(dir string) bool {
	exists := func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	}
	return filepath.IsAbs(dir) && Direct(dir) && (exists("HEAD") || exists("config"))
}

func follow(from, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(from, path)
	}
	return resolve(filepath.Clean(path))
}

func create(path string) {
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644); err == nil {
		file.Close()
	}
}

// read returns the start of a plain file, and "" for anything else, such as a pipe that would block.
func read(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimSpace(string(data))
}
