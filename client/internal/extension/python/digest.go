package python

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// digests tells one state of a skill's folder from another.
type digests struct {
	// code covers the names and content of the Python files. A child is replaced when it changes.
	code string
	// data covers the names, sizes and times of the files that a list of tools or hooks may be read
	// from, and is empty if there are none. It ends no child, which may itself be writing them.
	data string
}

func digestOf(dir string) (digests, error) {
	var stamps []byte
	code, buffer := sha256.New(), make([]byte, 8<<10)
	err := eachFile(dir, []string{".py", ".json", ".yaml", ".yml", ".toml"}, func(path string, info fs.FileInfo) error {
		if !strings.EqualFold(filepath.Ext(path), ".py") {
			stamps = fmt.Appendf(stamps, "%q %d %d\n", path, info.Size(), info.ModTime().UnixNano())
			return nil
		}
		file, err := os.Open(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintf(code, "%q %d\n", path, info.Size())
		_, err = io.CopyBuffer(code, io.LimitReader(file, info.Size()), buffer)
		return err
	})
	if err != nil {
		return digests{}, fmt.Errorf("read %s: %w", dir, err)
	}
	found := digests{code: hex.EncodeToString(code.Sum(nil))}
	if stamps != nil {
		found.data = fmt.Sprintf("%x", sha256.Sum256(stamps))
	}
	return found, nil
}

// Mentions reports whether text is in one of the Python files in dir that can be read.
func Mentions(dir, text string) (found bool) {
	// A folder that is gone mentions nothing.
	_ = eachFile(dir, []string{".py"}, func(path string, _ fs.FileInfo) error {
		source, _ := os.ReadFile(filepath.Join(dir, path))
		found = found || bytes.Contains(source, []byte(text))
		return nil
	})
	return found
}

// eachFile visits the files in dir with one of the extensions, outside hidden folders and those of package managers.
func eachFile(dir string, extensions []string, visit func(path string, info fs.FileInfo) error) error {
	folder := os.DirFS(dir)
	return fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.ToLower(entry.Name())
		if entry.IsDir() && path != "." && (name[0] == '.' || name == "node_modules" || name == "venv") {
			return fs.SkipDir
		}
		if !slices.Contains(extensions, filepath.Ext(name)) {
			return nil
		}
		// An editor's lock file may be a link that leads nowhere, and opening a FIFO would block.
		info, _ := fs.Stat(folder, path)
		if info == nil || !info.Mode().IsRegular() {
			return nil
		}
		return visit(path, info)
	})
}
