package personal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/savefile"
	"github.com/agent-code/agent-code/shared/bundle"
)

var errChangedMeanwhile = errors.New("it has just changed here; the next sync looks again")

// instructionsFile is the AGENTS.md in the settings folder. One that is a link is read and written through it.
type instructionsFile struct {
	machine *Machine
	file    string
}

// findInstructions takes any letter case, as the agent does.
func (m *Machine) findInstructions() *instructionsFile {
	name := Instructions
	entries, _ := os.ReadDir(m.Paths.Config) // Then the usual name is tried, and says what is wrong.
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), Instructions) {
			name = entry.Name()
			break
		}
	}
	return &instructionsFile{m, filepath.Join(m.Paths.Config, name)}
}

func (f *instructionsFile) path() string { return f.file }

func (f *instructionsFile) taken() error { return nil }

// name counts a file that cannot be looked at as there, so that it is never taken for one that was removed.
func (f *instructionsFile) name() string {
	if _, err := os.Lstat(f.file); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return Instructions
}

// Open implements fs.FS, for the one name that the manifest has.
func (f *instructionsFile) Open(string) (fs.File, error) { return os.Open(f.file) }

func (f *instructionsFile) open() (listing, error) {
	info, err := os.Stat(f.file)
	switch {
	case err != nil:
		return listing{}, err
	case !info.Mode().IsRegular():
		return listing{}, fmt.Errorf("%s is not a regular file", f.file)
	case info.Size() > maxSize:
		return listing{}, errTooLarge
	}
	return listing{files: f, paths: []string{"."}, scan: func() (bundle.Manifest, error) {
		content, err := os.ReadFile(f.file)
		return bundle.Manifest{{Path: Instructions, Size: int64(len(content)), SHA256: sha256.Sum256(content)}}, err
	}}, nil
}

func (f *instructionsFile) write(_ context.Context, now, next contents, keep bool) (keptAt string, err error) {
	content, err := fs.ReadFile(next.files, Instructions)
	if err != nil {
		return "", err
	}
	old, err := os.ReadFile(f.file)
	unchanged := errors.Is(err, fs.ErrNotExist)
	if now.exists() {
		unchanged = err == nil && sha256.Sum256(old) == now.manifest[0].SHA256
	}
	if !unchanged {
		return "", errChangedMeanwhile
	}
	if keep {
		keptAt, err = f.machine.keepFile(Instructions, old)
		if err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(filepath.Dir(f.file), 0o700); err != nil {
		return keptAt, err
	}
	return keptAt, savefile.Write(f.file, content)
}

// setAside removes a link, and not the file that it leads to.
func (f *instructionsFile) setAside(context.Context) (keptAt string, err error) {
	content, err := os.ReadFile(f.file)
	if err != nil {
		return "", err
	}
	keptAt, err = f.machine.keepFile(Instructions, content)
	if err != nil {
		return "", err
	}
	return keptAt, os.Remove(f.file)
}
