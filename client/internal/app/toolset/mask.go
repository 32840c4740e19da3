package toolset

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
)

// largestKeyFile is the size up to which a file is searched for the key that a line belongs to.
const largestKeyFile = 1 << 20

// MaskByFiles masks what only files reveal as secret: the logins in git's settings, and the lines
// of the workspace's private keys, which a search or a diff may print one by one.
func (ts *Set) MaskByFiles(ctx context.Context, text string) string {
	home := ts.Settings.Paths.Home
	configs := []string{filepath.Join(home, ".gitconfig"), filepath.Join(home, ".config", "git", "config")}
	if top := git.Top(ts.Root); top != "" {
		configs = append(configs, filepath.Join(workspace.CommonGitFolder(top), "config"))
	}
	text = secret.MaskGitLogins(text, configs...)
	return scan.MaskKeyLines(text, func(yield func(string) bool) {
		// What was printed before a task was stopped is kept too. A file that cannot be read was not printed.
		_ = workspace.WalkAll(context.WithoutCancel(ctx), ts.Root, ".", func(entry workspace.Entry) error {
			if entry.IsDependencies() {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() && !yield(ts.withKeys(entry)) {
				return fs.SkipAll
			}
			return nil
		})
	})
}

type fileVersion struct{ size, modified int64 }

// withKeys returns a file's content if it may have a private key.
func (ts *Set) withKeys(entry workspace.Entry) string {
	info, err := entry.Info()
	if err != nil || info.Size() > largestKeyFile {
		return ""
	}
	version := fileVersion{info.Size(), info.ModTime().UnixNano()}
	if known, _ := ts.keyless.Load(entry.Path); known == version {
		return ""
	}
	file, err := entry.Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	content := make([]byte, info.Size())
	size, _ := io.ReadFull(file, content) // It may have shrunk.
	if !bytes.Contains(content, []byte("PRIVATE KEY")) {
		ts.keyless.Store(entry.Path, version)
		return ""
	}
	return string(content[:size])
}

// withMask passes the results of t through mask.
func withMask(t tool.Tool, mask func(context.Context, string) string) tool.Tool {
	prepare := t.Prepare
	t.Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
		action, err := prepare(ctx, arguments)
		run := action.Run
		action.Run = func(ctx context.Context) (tool.Result, error) {
			result, err := run(ctx)
			if !result.Verbatim {
				result.Text = mask(ctx, result.Masked().Text)
			}
			return result, err
		}
		return action, err
	}
	return t
}
