package definition

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Agents returns the agents, the project's first. One goes by the name in its frontmatter, or else by its file's.
func (f Finder) Agents() (agents []File, problems []Problem) {
	files, problems := f.find(append(f.projectPlaces("agents"), f.ownPlace(f.Paths.Claude, "agents", User)...))
	for _, file := range files {
		file.Name = nameOf(file.WrittenName())
		nearer := slices.IndexFunc(agents, func(other File) bool { return other.Name == file.Name })
		switch {
		case !file.Document.Has("name") && !file.Document.Has("description"):
			// Such folders often have a README.
			problems = append(problems, Problem{file.Path, "it is no agent, since no frontmatter gives a name or a description"})
		case nearer >= 0:
			problems = append(problems, Problem{file.Path, "the agent " + file.Name + " is hidden by " + agents[nearer].Path})
		default:
			agents = append(agents, file)
		}
	}
	return agents, problems
}

// WrittenName is an agent's name as its author wrote it.
func (f File) WrittenName() string {
	stem := strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
	return cmp.Or(f.Document.Text("name"), stem)
}

// FindAgent takes a name as a model may write it.
func FindAgent(agents []File, name string) (File, bool) {
	at := slices.IndexFunc(agents, func(agent File) bool { return agent.Name == nameOf(name) })
	if at < 0 {
		return File{}, false
	}
	return agents[at], true
}
