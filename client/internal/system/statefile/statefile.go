// Package statefile keeps a small piece of the program's own state in a JSON file.
//
// Several processes share each file. Update locks, reads, changes and renames, so never
// save a value that was read outside it.
package statefile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// File holds a T as {"version": Version, "state": T}, readable by its owner only.
type File[T any] struct {
	Path    string
	Version int
}

type envelope struct {
	Version int             `json:"version"`
	State   json.RawMessage `json:"state"`
}

// Read returns the zero T when there is no file.
func (f File[T]) Read() (state T, err error) {
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	if err != nil {
		return state, err
	}
	var stored envelope
	if err = json.Unmarshal(data, &stored); err == nil {
		if stored.Version > f.Version {
			return state, fmt.Errorf("%s was written by a newer agent-code; upgrade this one", f.Path)
		}
		err = json.Unmarshal(stored.State, &state)
	}
	if err != nil {
		return state, fmt.Errorf("%s is damaged (%w); restore it, or move it away", f.Path, err)
	}
	return state, nil
}

// Write replaces the file. It is for a caller that holds a lock of its own.
func (f File[T]) Write(state T) error {
	data, err := f.encode(state)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(f.Path, bytes.NewReader(data))
}

func (f File[T]) encode(state T) ([]byte, error) {
	encoded, err := json.Marshal(state)
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(envelope{f.Version, encoded}, "", "  ")
	return append(data, '\n'), err
}

// Update saves what change makes of the state, unless it fails.
func (f File[T]) Update(ctx context.Context, change func(*T) error) error {
	unlock, err := Lock(ctx, f.Path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	state, err := f.Read()
	if err != nil {
		return err
	}
	if err := change(&state); err != nil {
		return err
	}
	data, err := f.encode(state)
	if err != nil {
		return err
	}
	return replace(f.Path, data)
}

// Lock waits for the lock that the file at path stands for. It ends with the process at the latest.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}
