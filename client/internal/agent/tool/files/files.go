// Package files gives the agent its tools for reading, searching and changing files.
//
// Prepare runs before the permission gate, so it never opens a file: even "no match" would
// tell the model something about a file that it may not read. Preview and Run do that.
package files

import (
	"context"
	"embed"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

//go:embed *.json
var specs embed.FS

// maxOutput bounds the text of one result, not counting a closing note.
const maxOutput = 50_000

// Options says where the tools work.
type Options struct {
	// Root is the workspace, with its links resolved.
	Root string
	// AsInSandbox returns the file that commands have at a path, and Temp is the folder that they have as /tmp.
	// Both or neither are set.
	AsInSandbox func(path string) string
	Temp        string
	// DataDir is the program's data folder, for locks and for the journal that filechange.Recover reads.
	// If it is empty, a change that is killed halfway stays so.
	DataDir string
	// Readable says whether grep may search a file that it comes across in a folder.
	// It is called concurrently. Nil allows every file.
	Readable func(abs string) bool
	// Showable says whether grep or a diff may show a file's lines. It is asked only about files that
	// matched or change, since it may read them. It is called concurrently. Nil allows every file.
	Showable func(abs string) bool
	// Record runs change, which alters nothing but the files at paths and the folders above
	// them, so that it can be undone. It is called while no other agent can change those files.
	// If it is nil, nothing is recorded.
	Record func(ctx context.Context, paths []string, change func() error) error
}

// Tools returns read, write, edit, glob, grep, patch and new_project. They share a record of
// what the model has read, so each chat needs a set of its own.
func Tools(o Options) []tool.Tool {
	if o.Record == nil {
		o.Record = func(_ context.Context, _ []string, change func() error) error { return change() }
	}
	t := &toolset{Options: o}
	return []tool.Tool{
		tool.Define(specs, "read", t.read),
		tool.Define(specs, "write", t.write),
		tool.Define(specs, "edit", t.edit),
		tool.Define(specs, "glob", t.glob),
		tool.Define(specs, "grep", t.grep),
		tool.Define(specs, "patch", t.patch),
		tool.Define(specs, "new_project", t.newProject),
	}
}

type toolset struct {
	Options
	seen seen
}

// display is how results name a resolved path.
func (t *toolset) display(abs string) string {
	if rel, ok := workspace.Within(t.Root, abs); ok {
		return filepath.ToSlash(rel)
	}
	if rel, ok := workspace.Within(t.Temp, abs); ok && t.Temp != "" && t.AsInSandbox("/tmp") != "/tmp" {
		return filepath.Join("/tmp", rel)
	}
	return abs
}

// isUnknown reports whether the model has no leave yet to learn even whether a file is there.
func (t *toolset) isUnknown(abs string) bool {
	_, inside := workspace.Within(t.Root, abs)
	return !inside && !t.seen.has(abs)
}
