package python

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// digestOf covers the names and content of the Python files in dir.
func digestOf(dir string) (string, error) {
	digest, buffer := sha256.New(), make([]byte, 8<<10)
	err := eachSource(dir, func(path string, size int64, content io.Reader) error {
		fmt.Fprintf(digest, "%q %d\n", path, size)
		_, err := io.CopyBuffer(digest, content, buffer)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("read %s: %w", dir, err)
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// Mentions reports whether text is in one of the Python files in dir that can be read.
func Mentions(dir, text string) (found bool) {
	_ = eachSource(dir, func(_ string, _ int64, content io.Reader) error { // A folder that is gone mentions nothing.
		source, _ := io.ReadAll(content)
		found = found || bytes.Contains(source, []byte(text))
		return nil
	})
	return found
}

// eachSource visits the Python files in dir, outside hidden folders and those of package managers.
func eachSource(dir string, visit func(path string, size int64, content io.Reader) error) error {
	folder := os.DirFS(dir)
	return fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.ToLower(entry.Name())
		if entry.IsDir() && path != "." && (name[0] == '.' || name == "node_modules" || name == "venv") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".py") {
			return nil
		}
		// An editor's lock file may be a link that leads nowhere, and opening a FIFO would block.
		info, _ := fs.Stat(folder, path)
		if info == nil || !info.Mode().IsRegular() {
			return nil
		}
		file, err := folder.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return visit(path, info.Size(), io.LimitReader(file, info.Size()))
	})
}
