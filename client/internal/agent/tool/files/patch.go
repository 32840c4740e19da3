package files

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

type patchArgs struct {
	Patch string `json:"patch"`
}

func (t *toolset) patch(_ context.Context, args patchArgs) (tool.Action, error) {
	patches, err := parsePatch(args.Patch)
	if err != nil {
		return tool.Action{}, err
	}
	var paths []string
	for _, p := range patches {
		if p.from != "" && p.from != p.to && t.isLink(p.from) {
			return tool.Action{}, fmt.Errorf("%s is a symbolic link; delete or move it with a shell command", p.from)
		}
		for _, path := range []*string{&p.from, &p.to} {
			if *path == "" {
				continue
			}
			if *path, err = t.resolve(*path); err != nil {
				return tool.Action{}, err
			}
			if !slices.Contains(paths, *path) {
				paths = append(paths, *path)
			}
		}
	}
	return t.change(paths, func(d *draft) (string, error) {
		var done []string
		for _, p := range patches {
			line, err := d.patch(p)
			if err != nil {
				return "", fmt.Errorf("nothing was changed: %w", err)
			}
			done = append(done, line)
		}
		return strings.Join(done, "\n"), nil
	}), nil
}

// isLink matters because a resolved path names the link's target, which is not the thing to delete.
func (t *toolset) isLink(path string) bool {
	dir, name := filepath.Split(path)
	info, err := os.Lstat(filepath.Join(t.resolveFrom(t.Root, dir), name))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// patch drafts one file's part of a patch, and says what that does.
func (d *draft) patch(p *filePatch) (string, error) {
	if p.from == "" {
		f, err := d.file(p.to)
		if err != nil {
			return "", err
		}
		if err := f.write(p.content()); err != nil {
			return "", err
		}
		f.after.executable = p.executable
		return "Added " + f.shown, nil
	}
	f, err := d.file(p.from)
	if err != nil {
		return "", err
	}
	if !f.after.exists {
		return "", f.explain(fs.ErrNotExist)
	}
	if p.to == "" {
		f.after = version{origin: f.after.origin}
		return "Deleted " + f.shown, nil
	}
	if len(p.hunks) > 0 {
		doc, err := f.document()
		if err != nil {
			return "", err
		}
		if err := f.accepts(f.after.data, addedLines(p.hunks)...); err != nil {
			return "", err
		}
		if f.after.data, err = applyHunks(doc, p.hunks); err != nil {
			return "", fmt.Errorf("%s: %w", f.shown, err)
		}
	}
	if p.executable != nil {
		f.after.executable = p.executable
	}
	if p.to == p.from {
		return "Updated " + f.shown, nil
	}
	moved, err := d.file(p.to)
	if err != nil {
		return "", err
	}
	if moved.after.exists {
		return "", fmt.Errorf("%s exists already; delete it earlier in the patch to move a file there", moved.shown)
	}
	moved.after, f.after = f.after, version{}
	return fmt.Sprintf("Moved %s to %s", f.shown, moved.shown), nil
}
