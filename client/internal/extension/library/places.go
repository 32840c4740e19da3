package library

import (
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Scope says where a skill was found.
type Scope string

// The scopes, nearest first.
const (
	Project Scope = "project"
	Global  Scope = "global"
	// Shared is a folder of the person's that other agents read too.
	Shared Scope = "shared"
)

// Place is a folder of skills.
type Place struct {
	Dir   string
	Scope Scope

	// dataDir has the receipts of the skills that were installed there.
	dataDir string
}

// Places lists where skills are looked for from the workspace root, nearest first.
func Places(root string, paths config.Paths) []Place {
	places := append(ProjectPlaces(root, paths), Place{New(paths.Data).Dir(), Global, paths.Data})
	for _, dir := range []string{filepath.Join(paths.Home, ".agents"), paths.Claude, paths.Codex} {
		skills := filepath.Join(dir, "skills")
		if dir != "" && !slices.Contains(places, Place{skills, Project, paths.Data}) {
			places = append(places, Place{skills, Shared, paths.Data})
		}
	}
	return places
}

// ProjectPlaces are the places in the workspace root and in each folder above it in its repository.
func ProjectPlaces(root string, paths config.Paths) (places []Place) {
	for _, dir := range workspace.AndAbove(root, paths.Home) {
		for _, agent := range []string{".agents", ".claude", ".codex"} {
			places = append(places, Place{filepath.Join(dir, agent, "skills"), Project, paths.Data})
		}
	}
	for _, dir := range []string{paths.Claude, paths.Codex} {
		place := Place{filepath.Join(dir, "skills"), Project, paths.Data}
		if paths.InProject(dir, root) && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// ProjectFolder is the folder whose .agents, .claude or .codex has a project's skill.
func (f Found) ProjectFolder() string { return filepath.Dir(filepath.Dir(filepath.Dir(f.Dir))) }
