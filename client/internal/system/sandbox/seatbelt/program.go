package seatbelt

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// keepCopies is how long a copy stays after its last use. Another version of the agent may still be running.
const keepCopies = 7 * 24 * time.Hour

// Program is the agent's own program, as it was when this process started.
//
// macOS runs a program only by its path, and a command may be able to write the agent's, as in a workspace
// that builds it. What it put there would answer the canary, and be given the secrets of skills. So the helper
// runs from a copy, which is made before the first command, of a file that has not changed since the start.
//
// The zero value is ready, and it is safe for concurrent use.
type Program struct {
	// source and since stand in for this process's file and its start in tests.
	source string
	since  time.Time

	mu   sync.Mutex
	copy string
}

// copyIn returns the path of the copy, and makes it in dir if there is none.
func (p *Program) copyIn(dir string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.copy != "" && os.Chtimes(p.copy, now, now) == nil {
		return p.copy, nil
	}
	path, err := p.makeCopy(dir)
	if err != nil {
		return "", fmt.Errorf("copy the agent's program for the sandbox: %w", err)
	}
	p.copy = path
	removeUnused(filepath.Dir(path))
	return path, nil
}

// makeCopy names the copy by its content, so that the processes of one version share theirs.
func (p *Program) makeCopy(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(dir, "draft")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	sum := sha256.New()
	if err := p.writeTo(io.MultiWriter(draft, sum)); err != nil {
		return "", err
	}
	if err := errors.Join(draft.Chmod(0o500), draft.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, fmt.Sprintf("helper-%x", sum.Sum(nil)[:8]))
	return path, os.Rename(draft.Name(), path)
}

// writeTo fails if the file has changed. It looks after reading, so that a change meanwhile counts too.
func (p *Program) writeTo(w io.Writer) (err error) {
	source, since := p.source, p.since
	if source == "" {
		source, since, err = thisProcess()
		if err != nil {
			return err
		}
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(w, file); err != nil {
		return err
	}
	changed, err := changedAt(file)
	if err == nil && changed.After(since) {
		return fmt.Errorf("%s has changed since the agent started\nStart the agent again.", source)
	}
	return err
}

// removeUnused leaves what it cannot remove, which costs only space.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > keepCopies {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
