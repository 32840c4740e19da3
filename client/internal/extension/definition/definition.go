// Package definition finds the slash commands and the agents that people have written for Claude
// Code and Codex, and reads them where they lie.
//
// Each is one Markdown file. Nothing in it grants a permission or runs a program, so a project's
// need no trust. But their text goes to the model, so a project's must really be in its repository,
// and every one must pass the guards on reading.
package definition

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/parallel"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
)

const (
	maxFileSize = 100 << 10
	// maxEntries bounds the look at one place, with its subfolders.
	maxEntries = 2000
)

// Scope says whose a file is.
type Scope string

// The scopes. Each is also a prefix for a command's name.
const (
	Project Scope = "project"
	User    Scope = "user"
	// Codex is the person's prompts for that agent.
	Codex Scope = "prompts"
)

// Problem is something that was found and is not in effect.
type Problem struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Finder looks from one workspace.
type Finder struct {
	Root  string
	Paths config.Paths
	// Listable judges each file that is found. Showable, which may take longer, judges one whose text is to be used.
	Listable, Showable func(abs string) bool
}

// File is a command's or an agent's.
type File struct {
	// Name is in lower case, and has no space.
	Name  string
	Path  string
	Scope Scope
	// Document is what the file held when it was found.
	Document skill.Document

	place place
}

// Description is on one line, and holds no secret.
func (f File) Description(limit int) string {
	return skill.Shorten(scan.Mask(f.Document.Summary()), limit)
}

// place is a folder of such files.
type place struct {
	dir   string
	scope Scope
	// project is what ${CLAUDE_PROJECT_DIR} stands for in them.
	project string
	// top is the folder that they must be in, if they are a project's.
	top string
}

// projectPlaces lists .claude/KIND from the workspace up to the top of its repository. For one
// that git has not brought to a worktree, it lists the main checkout's.
func (f Finder) projectPlaces(kind string) (places []place) {
	dirs := workspace.AndAbove(f.Root, f.Paths.Home)
	for _, dir := range dirs {
		name := filepath.Join(".claude", kind)
		found := place{dir: workspace.ProjectFile(dir, name), scope: Project, project: dir, top: dirs[len(dirs)-1]}
		if found.dir != filepath.Join(dir, name) {
			found.top = workspace.InMainCheckout(found.top)
		}
		if filepath.Dir(found.dir) != f.Paths.Claude {
			places = append(places, found)
		}
	}
	return places
}

// ownPlace is one of the person's, whose files may be links to anywhere, unless a variable has put it in the project.
func (f Finder) ownPlace(agentDir, kind string, scope Scope) []place {
	if agentDir == "" {
		return nil
	}
	own := place{dir: filepath.Join(agentDir, kind), scope: scope, project: f.Root}
	if f.Paths.InProject(agentDir, f.Root) {
		own.top = workspace.TopOf(f.Root, f.Paths.Home)
	}
	return []place{own}
}

// find reads the files in places, and keeps their order. Each is named by its path below its place.
func (f Finder) find(places []place) (files []File, problems []Problem) {
	var w walk
	for _, w.place = range places {
		w.left, w.seen = maxEntries, nil
		w.enter(w.place.dir, "")
	}
	listable := f.inEitherCheckout(f.Listable)
	failures := make([]error, len(w.files))
	parallel.Each(len(w.files), func(i int) {
		w.files[i].Document, failures[i] = w.files[i].read(w.real[i], listable)
	})
	problems = w.problems
	for i, file := range w.files {
		if failures[i] != nil {
			problems = append(problems, Problem{file.Path, failures[i].Error()})
		} else {
			files = append(files, file)
		}
	}
	return files, problems
}

// Read returns the file's document as it is now.
func (f Finder) Read(file File) (skill.Document, error) {
	document, err := file.read(workspace.Resolve(f.Root, file.Path), f.inEitherCheckout(f.Showable))
	if err != nil {
		return document, fmt.Errorf("%s is not used: %w", file.Path, err)
	}
	return document, nil
}

// inEitherCheckout has a worktree's rules, which name its own paths, hold for the main checkout's files too.
func (f Finder) inEitherCheckout(allowed func(abs string) bool) func(abs string) bool {
	worktree := workspace.WorktreeOf(f.Root)
	return func(abs string) bool {
		here := worktree.FromMain(abs)
		return allowed(abs) && (here == abs || allowed(here))
	}
}

var errOutside = errors.New("it is a link that leads outside the repository")

func isOutside(top, real string) bool {
	_, inside := workspace.Within(top, real)
	return top != "" && !inside
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// read takes the file's path with its links resolved.
func (f File) read(real string, allowed func(abs string) bool) (skill.Document, error) {
	info, err := os.Stat(real)
	switch {
	case isOutside(f.place.top, real):
		err = errOutside
	case err != nil:
	case !isMarkdown(real) || !info.Mode().IsRegular():
		err = errors.New("it is not a Markdown file")
	case !allowed(real) || real != f.Path && !allowed(f.Path):
		err = errors.New("a rule denies reading it, or it may hold secrets")
	case info.Size() > maxFileSize:
		err = fmt.Errorf("it is larger than %d KiB", maxFileSize>>10)
	}
	if err != nil {
		return skill.Document{}, withoutPath(err)
	}
	data, err := os.ReadFile(real)
	document := skill.ParseDocument(data)
	if err == nil && strings.TrimSpace(document.Body+document.Summary()) == "" {
		err = errors.New("it has no text")
	}
	return document, withoutPath(err)
}

func withoutPath(err error) error {
	if failure, is := errors.AsType[*fs.PathError](err); is {
		return fmt.Errorf("it cannot be read: %w", failure.Err)
	}
	return err
}

// walk lists the Markdown files of places.
type walk struct {
	place place
	// left is how many more entries of the place are looked at, and seen has its folders, against links in a circle.
	left int
	seen []string

	files []File
	// real has each file's path with its links resolved.
	real     []string
	problems []Problem
}

func (w *walk) enter(dir, prefix string) {
	if !workspace.IsFolder(dir) {
		return
	}
	realDir := workspace.Resolve(dir, dir)
	if slices.Contains(w.seen, realDir) {
		return
	}
	w.seen = append(w.seen, realDir)
	if isOutside(w.place.top, realDir) {
		w.problems = append(w.problems, Problem{dir, errOutside.Error()})
		return
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > w.left {
		entries, err = entries[:w.left], fmt.Errorf("only the first %d files of %s are looked at", maxEntries, w.place.dir)
	}
	if err != nil {
		w.problems = append(w.problems, Problem{dir, withoutPath(err).Error()})
	}
	w.left -= len(entries)
	for _, entry := range entries {
		name := entry.Name()
		path, real := filepath.Join(dir, name), filepath.Join(realDir, name)
		isLink := entry.Type()&fs.ModeSymlink != 0
		if isLink {
			real = workspace.Resolve(dir, path)
		}
		switch {
		case strings.HasPrefix(name, "."):
		case entry.IsDir(), isLink && workspace.IsFolder(path):
			w.enter(path, prefix+name+":")
		case isMarkdown(name):
			name = nameOf(prefix + strings.TrimSuffix(name, filepath.Ext(name)))
			w.files = append(w.files, File{Name: name, Path: path, Scope: w.place.scope, place: w.place})
			w.real = append(w.real, real)
		}
	}
}

// nameOf makes one word that can be typed after a slash.
func nameOf(written string) string {
	parts := strings.FieldsFunc(strings.ToLower(written), func(r rune) bool { return r <= ' ' || r == '/' || r == '*' })
	return cmp.Or(strings.Join(parts, "-"), "-")
}
