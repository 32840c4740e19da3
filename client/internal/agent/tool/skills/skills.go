// Package skills puts the skills on this machine before the model: a list in the prompt,
// the skill tool, and the tools and commands of each skill.py.
//
// Reading a skill needs no permission, but importing its skill.py runs its code. Until that
// has once been permitted, its tools are known only by the names that its source spells out.
//
// A skill that is manual, or needs what the machine lacks, is in no list. It neither loads nor runs
// for the model until the person starts it.
package skills

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// Options says which skills there are and how their code runs.
type Options struct {
	// Found are the enabled skills, nearest first.
	Found []library.Found
	// Changes says how a skill differs from what was signed.
	Changes func(library.Found) error
	// ClearBytecode leaves nothing in a skill's folder that could run in place of its source.
	ClearBytecode func(library.Found) error
	Hosts         *python.Hosts
	// ProjectTrusted lets the code of the project's own skills run.
	ProjectTrusted bool
	// Reserved are the names of other tools, which no skill's tool may take.
	Reserved []string
	// Origin says whose code a skill is now, for the gate.
	Origin func(ctx context.Context, found library.Found) string
	// Hosted returns a skill with the settings and the data folder that are its own.
	Hosted func(ctx context.Context, found library.Found) (python.Skill, error)
	// PermitImport asks whether a skill that declares these tools may be imported.
	PermitImport func(ctx context.Context, need tool.Need, tools []string) error
	// Permit is the gate, for what only shows once a call has begun.
	Permit func(ctx context.Context, name string, action tool.Action) error
	// Began hears that the person has typed /NAME, where that is a command of the skill NAME and so sends no message.
	Began func(name string)
	// Path gives the name that commands have for a folder.
	Path func(dir string) string
	// Root is the workspace, and Machine where commands run.
	Root    string
	Machine library.Machine
}

// Set is the skills of one chat, as they were when it was made. It reads each only when it must.
type Set struct {
	*shared
	// started reports whether the person has started a skill. Without it, they have started none.
	started func(name string) bool
}

// shared is what a Set has in common with those that InChat makes of it.
type shared struct {
	Options
	folders func() []folder
	// standings holds the standing of each skill that was listed, as it was then.
	standings sync.Map

	mu   sync.Mutex
	code []*codeSkill
	// offered is made from code, and again when that changes.
	offered []offer
}

// folder is where a skill really is.
type folder struct {
	library.Found
	resolved string
}

// New reads nothing yet.
func New(options Options) *Set {
	s := &Set{shared: &shared{Options: options}}
	s.folders = sync.OnceValue(s.resolveFolders)
	return s
}

// Lookup finds a skill by its folder's name, or else by the name that it gives itself.
func (s *Set) Lookup(name string) (library.Found, skill.Info, error) {
	slug := skill.Slug(filepath.Base(name))
	if at := slices.IndexFunc(s.Found, func(f library.Found) bool { return f.Is(name, string(slug)) }); at >= 0 {
		info, err := s.Found[at].Read()
		return s.Found[at], info, err
	}
	for _, found := range s.Found {
		if info, err := found.Read(); err == nil && slug != "" && info.Name.Key() == slug.Key() {
			return found, info, nil
		}
	}
	return library.Found{}, skill.Info{}, skill.ErrNotASkill
}

// Holds reports whether the resolved path abs is in the folder of a skill that the model may read.
func (s *Set) Holds(abs string) bool {
	return slices.ContainsFunc(s.folders(), func(f folder) bool {
		_, inside := workspace.Within(f.resolved, abs)
		return inside && s.Withheld(f.Found) == nil
	})
}

// Folders returns the skills' folders, with their links resolved.
func (s *Set) Folders() (dirs []string) {
	for _, f := range s.folders() {
		dirs = append(dirs, f.resolved)
	}
	return dirs
}

// resolveFolders leaves out what is no skill: a project could link any folder into its skills.
func (s *Set) resolveFolders() (all []folder) {
	for _, found := range s.Found {
		if found.IsSkill() {
			all = append(all, folder{found, workspace.Resolve(found.Dir, found.Dir)})
		}
	}
	return all
}
