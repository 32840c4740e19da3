package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"syscall"
)

// errNotSaved matches the error of a capture that could not write to the store. The tree is whole
// all the same, with the files that were new as unsaved. That does for the end of a task, since undo
// needs only the old contents.
var errNotSaved = errors.New("cannot save the files")

// capture durably stores the content of t's files and links, and fills in their objects.
// What has the same stamp in cache is not read again. A file that cannot be read becomes unsaved.
func (a *access) capture(ctx context.Context, t, cache tree) error {
	return a.captureFrom(ctx, func() (*os.Root, error) { return os.OpenRoot(a.root) }, t, cache)
}

// captureFrom is capture for the paths of any folder, which it opens only if it has to read.
func (a *access) captureFrom(ctx context.Context, open func() (*os.Root, error), t, cache tree) error {
	stale := tree{}
	for name, e := range t {
		if cached := cache[name]; e.sameStamp(cached) && a.objects.has(cached.object) {
			t[name] = cached
		} else if e.hasObject() {
			stale[name] = e
		}
	}
	if len(stale) == 0 {
		return nil
	}
	err := a.saveContents(ctx, open, t, stale)
	if err == nil || ctx.Err() != nil {
		return err
	}
	for name, e := range stale {
		e.kind = unsaved
		t[name] = e
	}
	return fmt.Errorf("%w: %w", errNotSaved, err)
}

// saveContents reads the paths of stale, and puts their entries into t.
func (a *access) saveContents(ctx context.Context, open func() (*os.Root, error), t, stale tree) error {
	root, err := open()
	if err != nil {
		return err
	}
	defer root.Close()
	defer a.objects.discard()
	in := contentReader{root: root}
	defer in.closeDir()
	for _, name := range stale.paths() {
		if err := ctx.Err(); err != nil {
			return err
		}
		e := stale[name]
		data, err := in.read(name, e)
		switch {
		case err == nil:
			if e.object, err = a.objects.put(data); err != nil {
				return err
			}
		case e.kind == file:
			e.kind = unsaved
		default:
			e = entry{kind: skipped}
		}
		t[name] = e
	}
	return a.objects.seal()
}

// contentReader reads many files in the order of their paths, reusing the open folder and the buffer.
type contentReader struct {
	root, dir *os.Root
	dirPath   string
	buffer    bytes.Buffer
}

func (r *contentReader) read(name string, e entry) ([]byte, error) {
	if r.dir == nil || r.dirPath != path.Dir(name) {
		r.closeDir()
		dir, err := r.root.OpenRoot(path.Dir(name))
		if err != nil {
			return nil, err
		}
		r.dir, r.dirPath = dir, path.Dir(name)
	}
	if e.kind == link {
		target, err := r.dir.Readlink(path.Base(name))
		return []byte(target), err
	}
	f, err := r.dir.OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r.buffer.Reset()
	r.buffer.Grow(int(e.size) + bytes.MinRead)
	// The limit is for a file that another program is still filling.
	limit := e.size + MaxFileSize
	if n, err := r.buffer.ReadFrom(io.LimitReader(f, limit)); err != nil || n == limit {
		return nil, errLost
	}
	return r.buffer.Bytes(), nil
}

func (r *contentReader) closeDir() {
	if r.dir != nil {
		r.dir.Close()
		r.dir = nil
	}
}
