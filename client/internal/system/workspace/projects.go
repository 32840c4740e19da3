package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

// Project is what the person has decided about one folder. It is kept with their own
// settings, where nothing in the folder can change it.
type Project struct {
	// Trusted is the Fingerprint of the files that they saw when they trusted it.
	Trusted string `json:"trusted,omitempty"`
	// AlsoTrusted holds the earlier fingerprints that other checkouts of the repository still had then.
	AlsoTrusted []string `json:"also_trusted,omitempty"`
	// Allow holds the rules that they answered "always" to.
	Allow []string `json:"allow,omitempty"`
	// HookFiles are those whose hooks have run, so that their loss can be told.
	HookFiles []string `json:"hook_files,omitempty"`
	// Adopted names what was taken over from the older Agent Code, or declined, so that it is not again.
	Adopted []string `json:"adopted,omitempty"`
}

// Fingerprints lists all that are trusted, the latest first.
func (p Project) Fingerprints() []string {
	if p.Trusted == "" {
		return nil
	}
	return append([]string{p.Trusted}, p.AlsoTrusted...)
}

// SetFingerprints replaces all that are trusted.
func (p *Project) SetFingerprints(all []string) {
	p.Trusted, p.AlsoTrusted = "", nil
	if len(all) > 0 {
		p.Trusted, p.AlsoTrusted = all[0], all[1:]
	}
}

// combine applies a set operation to each of the lists of two projects.
func combine(a, b Project, operation func(a, b []string) []string) Project {
	result := Project{Allow: operation(a.Allow, b.Allow), Adopted: operation(a.Adopted, b.Adopted)}
	result.HookFiles = operation(a.HookFiles, b.HookFiles)
	result.SetFingerprints(operation(a.Fingerprints(), b.Fingerprints()))
	return result
}

func union(a, b []string) []string { return slices.Concat(a, difference(b, a)) }

func intersection(a, b []string) []string { return difference(a, difference(a, b)) }

func difference(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
}

// Projects holds those decisions, by folder. A linked worktree's are kept under its main checkout,
// so that they hold in every checkout. What is found under a worktree's own path holds there alone.
type Projects struct {
	file statefile.File[map[string]Project]
}

// NewProjects reads nothing yet.
func NewProjects(configDir string) Projects {
	return Projects{statefile.File[map[string]Project]{Path: filepath.Join(configDir, "projects.json"), Version: 1}}
}

// Get returns the zero Project for a folder that nothing was decided about.
func (p Projects) Get(dir string) (Project, error) {
	all, err := p.file.Read()
	return combine(all[InMainCheckout(dir)], all[dir], union), err
}

// All returns the decisions about every folder.
func (p Projects) All() (map[string]Project, error) { return p.file.Read() }

// Update changes the decisions about dir.
func (p Projects) Update(ctx context.Context, dir string, change func(*Project)) error {
	return p.file.Update(ctx, func(all *map[string]Project) error {
		if *all == nil {
			*all = map[string]Project{}
		}
		main := InMainCheckout(dir)
		project := combine((*all)[main], (*all)[dir], union)
		change(&project)
		if own, found := (*all)[dir]; found && dir != main {
			// These stay where they are: a folder that was made to pass for a worktree must not lend them out.
			onlyOwn := combine(own, (*all)[main], difference)
			(*all)[dir] = combine(own, project, intersection)
			project = combine(project, onlyOwn, difference)
		}
		(*all)[main] = project
		return nil
	})
}

// Forget drops the decisions about dir, in every checkout of its repository.
func (p Projects) Forget(ctx context.Context, dir string) error {
	return p.file.Update(ctx, func(all *map[string]Project) error {
		for _, checkout := range append(InEveryCheckout(dir), dir) {
			delete(*all, checkout)
		}
		return nil
	})
}
