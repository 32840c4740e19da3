package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// place is a path that the gate allowed, held so that no link can lead away from it.
type place struct {
	root *os.Root
	name string
	// shown is the path as results name it.
	shown string
}

// resolve turns a path argument into the target of a need.
func (t *toolset) resolve(path string) (string, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("%q is not a path; give one that is absolute or relative to the workspace", path)
	}
	return t.resolveFrom(t.Root, path), nil
}

// resolveFrom is workspace.Resolve for a path as commands have it.
func (t *toolset) resolveFrom(dir, path string) string {
	if t.AsInSandbox != nil {
		path = t.AsInSandbox(path)
	}
	return workspace.Resolve(dir, path)
}

// locate anchors abs in the workspace, or else in the nearest folder above it that exists.
func (t *toolset) locate(abs string) (place, error) {
	p := place{shown: t.display(abs)}
	anchor := t.Root
	if _, inside := workspace.Within(t.Root, abs); !inside {
		for anchor = filepath.Dir(abs); anchor != filepath.Dir(anchor); anchor = filepath.Dir(anchor) {
			if info, err := os.Stat(anchor); err == nil && info.IsDir() {
				break
			}
		}
	}
	root, err := os.OpenRoot(anchor)
	if err != nil {
		return place{}, p.explain(err)
	}
	// os.Root follows links that stay inside it, but the gate has not judged their targets.
	if workspace.Resolve(t.Root, abs) != abs {
		root.Close()
		return place{}, fmt.Errorf("%s now leads through a symbolic link that was not there when the call was allowed; call the tool again", p.shown)
	}
	p.root = root
	p.name, _ = workspace.Within(anchor, abs)
	return p, nil
}

// existing locates a file or folder that must be there.
func (t *toolset) existing(abs string) (place, fs.FileInfo, error) {
	p, err := t.locate(abs)
	if err != nil {
		return place{}, nil, err
	}
	info, err := p.stat()
	if err != nil {
		p.root.Close()
	}
	return p, info, err
}

// stat describes a file or folder, and refuses anything else: opening a device can have
// effects, and reading one may never end.
func (p place) stat() (fs.FileInfo, error) {
	info, err := p.root.Stat(p.name)
	if err != nil {
		return nil, p.explain(err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a named pipe, socket or device, not a file", p.shown)
	}
	return info, nil
}

func (p place) open() (*os.File, error) {
	f, err := p.root.OpenFile(p.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, p.explain(err)
	}
	return f, nil
}

// explain names the path that the model knows, in place of a system call and a temporary file.
func (p place) explain(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%s: %w", p.shown, err)
}
