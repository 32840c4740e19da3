package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

// Project is what the person has decided about one folder. It is kept with their own
// settings, where nothing in the folder can change it.
type Project struct {
	// Trusted is the Fingerprint of the files that they saw when they trusted it.
	Trusted string `json:"trusted,omitempty"`
	// Allow holds the rules that they answered "always" to.
	Allow []string `json:"allow,omitempty"`
	// Adopted names what was taken over from the older Agent Code, or declined, so that it is not again.
	Adopted []string `json:"adopted,omitempty"`
}

// Projects holds those decisions, by folder.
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
	return all[dir], err
}

// All returns the decisions about every folder.
func (p Projects) All() (map[string]Project, error) { return p.file.Read() }

// Update changes the decisions about dir.
func (p Projects) Update(ctx context.Context, dir string, change func(*Project)) error {
	return p.file.Update(ctx, func(all *map[string]Project) error {
		if *all == nil {
			*all = map[string]Project{}
		}
		project := (*all)[dir]
		change(&project)
		(*all)[dir] = project
		return nil
	})
}

// Fingerprint changes when any of the files does, or the list of them.
func Fingerprint(files []string) string {
	all := sha256.New()
	for _, path := range files {
		one := sha256.New()
		// Whatever cannot be read cannot take effect either. A pipe or device would never end.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			if file, err := os.Open(path); err == nil {
				_, _ = io.Copy(one, file)
				file.Close()
			}
		}
		fmt.Fprintf(all, "%x %q\n", one.Sum(nil), path)
	}
	return fmt.Sprintf("%x", all.Sum(nil))
}
