package confinement

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// alias is a guarded or denied file or folder, with the path that makes it so.
type alias struct {
	path, from string
	// file, if it is known, tells it wherever its folder has been moved.
	file fs.FileInfo
}

// HiddenAs returns the path by which a file is guarded or denied, or "" if the chat knows of none. That is
// another than its own if a command has moved its folder, or if it is what a link such as .env leads to.
// The gate goes by it, so that the file tools do not open what commands cannot.
func (c *Chat) HiddenAs(abs string) string {
	aliases := c.finder.follower.aliases.Load()
	if aliases == nil {
		aliases = new(c.firstAliases())
		c.finder.follower.aliases.CompareAndSwap(nil, aliases)
	}
	for _, a := range *aliases {
		if from := a.judges(abs); from != "" {
			return from
		}
	}
	return ""
}

// judges needs to look at the disk only for a path with the file's own name in it, since no command can change that.
func (a alias) judges(abs string) string {
	const separator = string(filepath.Separator)
	name := separator + filepath.Base(a.path) + separator
	for end := 0; ; {
		at := strings.Index(abs[end:]+separator, name)
		if at < 0 {
			return ""
		}
		end += at + len(name) - 1
		info, err := os.Lstat(abs[:end])
		if abs[:end] == a.path || err == nil && a.file != nil && os.SameFile(info, a.file) {
			return a.from + abs[end:]
		}
	}
}

// firstAliases are those that are known before any search: what is on record, and the links at the workspace's top.
func (c *Chat) firstAliases() (aliases []alias) {
	recorded, _ := c.finder.follower.record.Read() // The first command reports a record that cannot be read.
	for _, file := range recorded {
		aliases = append(aliases, alias{path: file.Path, from: file.From})
	}
	entries, _ := os.ReadDir(c.options.Root) // Then there is no link to follow either.
	for _, entry := range entries {
		link := filepath.Join(c.options.Root, entry.Name())
		if target := secretBehind(link, entry); target != "" {
			aliases = append(aliases, alias{path: target, from: link})
		}
	}
	return aliases
}

// secretBehind returns the file that a link with a guarded name leads to, or "".
func secretBehind(path string, entry fs.DirEntry) string {
	if entry.Type()&fs.ModeSymlink == 0 || !secret.IsSecretFile(path) {
		return ""
	}
	target := workspace.Resolve(filepath.Dir(path), path)
	if info, err := os.Lstat(target); err != nil || !info.Mode().IsRegular() || secret.IsSecretFile(target) {
		return ""
	}
	return target
}
