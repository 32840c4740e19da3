// Package instructions reads what people have written for their agents, where it lies: AGENTS.md,
// CLAUDE.md, their relatives, and the files that those import.
//
// A project's files may be a stranger's. Neither a link nor an import in one leads to a guarded
// file, or out of the repository, unless the person allows that.
package instructions

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// File is one file of instructions.
type File struct {
	// Name is its path from the workspace, or from "~". Own says that it is the person's, and no project's.
	Name string
	Own  bool
	Text string

	// path has its links resolved.
	path string
	// scope is set for a rule that is only about some files.
	scope *scope
}

// ForModel is the text under a line that says where it is from.
func (f File) ForModel() string {
	if f.Own {
		return "Instructions from the person (" + f.Name + "):\n" + f.Text
	}
	return "Instructions from " + f.Name + ":\n" + f.Text
}

// Guard says what may be read unasked. Its paths have their links resolved.
type Guard interface {
	Denies(abs string) bool
	// Readable goes by a file's name, and Showable by its content too.
	Readable(abs string) bool
	Showable(abs string) bool
	// MayRead reports whether the model could read it unasked, as a rule lets it for a file elsewhere.
	MayRead(abs string) bool
}

// Options says where to look.
type Options struct {
	// Root is the workspace, with its links resolved.
	Root  string
	Paths config.Paths
	Guard func() Guard
	// Permit asks about an import that may not be read unasked. If it is nil, the answer is no.
	Permit func(ctx context.Context, importer, target string) bool
	// Warn hears of each file that does not reach the model whole.
	Warn func(text string)
}

// Set is the instructions of one workspace. Any goroutine may use it.
type Set struct {
	// Always has those that hold for every task: the person's, and then the project's from the
	// top of its repository down to the workspace.
	Always []File

	options  Options
	top      string
	worktree workspace.Worktree
	// scoped has the rules of those places that are only about some files.
	scoped []File

	mu sync.Mutex
	// below has what was found in each folder below the workspace that has been looked at.
	below map[string][]File
}

// Load reads the instructions that hold from the start.
func Load(ctx context.Context, o Options) *Set {
	s := &Set{options: o, top: workspace.TopOf(o.Root, o.Paths.Home), below: map[string][]File{}}
	s.worktree = workspace.WorktreeOf(s.top)
	r := s.newReading(ctx)
	for _, path := range ownFiles(o.Paths) {
		// A variable can put another agent's folder into the project, where anyone may have written it.
		_, inProject := workspace.Within(s.top, path)
		r.add(path, !inProject || !o.Paths.InProject(o.Paths.Claude, o.Root) && !o.Paths.InProject(o.Paths.Codex, o.Root))
	}
	for _, dir := range slices.Insert(foldersBetween(s.top, o.Root), 0, s.top) {
		for _, path := range s.projectFiles(dir) {
			r.add(path, false)
		}
	}
	for _, file := range r.files {
		if file.scope == nil {
			s.Always = append(s.Always, file)
		} else {
			s.scoped = append(s.scoped, file)
		}
	}
	return s
}

// For returns the further instructions that hold for a file or a folder, outermost first.
func (s *Set) For(ctx context.Context, abs string) []File {
	if _, inside := workspace.Within(s.top, abs); !inside {
		return nil
	}
	all := slices.Clone(s.scoped)
	for _, dir := range foldersBetween(s.top, abs) {
		if s.isAtOrAboveRoot(dir) {
			continue
		}
		if holdsOthersWork(filepath.Base(dir)) {
			break
		}
		all = append(all, s.in(ctx, dir)...)
	}
	return slices.DeleteFunc(all, func(file File) bool { return file.scope != nil && !file.scope.covers(abs) })
}

func (s *Set) isAtOrAboveRoot(dir string) bool {
	_, holds := workspace.Within(dir, s.options.Root)
	return holds
}

// holdsOthersWork reports whether a folder of this name has packages, whose authors give no orders here.
func holdsOthersWork(name string) bool {
	return slices.Contains([]string{"node_modules", "vendor", "site-packages", ".venv", "venv", ".git"}, strings.ToLower(name))
}

func (s *Set) in(ctx context.Context, dir string) []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	if files, known := s.below[dir]; known {
		return files
	}
	r := s.newReading(ctx)
	for _, path := range s.projectFiles(dir) {
		r.add(path, false)
	}
	// A question about an import that was cut short has not been answered.
	if ctx.Err() == nil {
		s.below[dir] = r.files
	}
	return r.files
}

// foldersBetween lists what leads from top down to path, without top and with path.
func foldersBetween(top, path string) (dirs []string) {
	for ; path != top && path != filepath.Dir(path); path = filepath.Dir(path) {
		dirs = append(dirs, path)
	}
	slices.Reverse(dirs)
	return dirs
}
