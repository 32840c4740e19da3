package library

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
	"github.com/agent-code/agent-code/shared/bundle"
)

// FromBundle is the source of a copy of a bundled skill. Any other source is a folder's path.
const FromBundle = "bundled"

// source is where a folder without a receipt was copied from.
type source struct {
	From string `json:"from"`
	// Files has the hashes of a bundled skill's files, as they were copied.
	Files map[string]string `json:"files,omitempty"`
}

func (l *Library) source(name string) statefile.File[source] {
	return statefile.File[source]{Path: filepath.Join(l.state, "sources", name+".json"), Version: 1}
}

// SourceOf says where Copy took the folder called name from, or is empty. The record outlives a
// folder that is deleted by hand, so one that has no file left of a bundled skill is not that skill.
func (l *Library) SourceOf(name string) string {
	recorded, _ := l.source(name).Read() // In doubt, the folder is the person's own.
	if recorded.From == FromBundle && !anyLeft(filepath.Join(l.dir, name), recorded.Files) {
		return ""
	}
	return recorded.From
}

// Replaced reports whether the folder has no file left of those that were installed. A receipt
// outlives a folder that is deleted by hand, and says nothing about the next to be put there.
func (i Installed) Replaced() bool {
	manifest, err := i.Manifest()
	return err != nil || !anyLeft(i.Path, hashesOf(manifest))
}

func hashesOf(manifest bundle.Manifest) map[string]string {
	hashes := map[string]string{}
	for _, file := range manifest {
		hashes[file.Path] = hex.EncodeToString(file.SHA256[:])
	}
	return hashes
}

// anyLeft reports whether one of the files is in dir, unchanged. Empty ones, such as __init__.py, prove nothing.
func anyLeft(dir string, hashes map[string]string) bool {
	return slices.ContainsFunc(slices.Sorted(maps.Keys(hashes)), func(path string) bool {
		file := filepath.Join(dir, filepath.FromSlash(path))
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return false
		}
		content, _ := os.ReadFile(file)
		return fmt.Sprintf("%x", sha256.Sum256(content)) == hashes[path]
	})
}

// RecordSource notes that the folder called name is a copy of files, which are at from.
func (l *Library) RecordSource(name string, files fs.FS, from string) error {
	recorded := source{From: from}
	if from == FromBundle {
		manifest, err := bundle.Scan(files)
		if err != nil {
			return err
		}
		recorded.Files = hashesOf(manifest)
	}
	return l.source(name).Write(recorded)
}
