package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

// forgottenTitle stands for the start of a message that has been deleted.
const forgottenTitle = "(a deleted chat)"

// ForgetTitles takes the words of these chats out of every workspace's history, in any version of
// the format. Their tasks can still be undone.
func ForgetTitles(ctx context.Context, dataDir string, chats []string) error {
	dir := filepath.Join(dataDir, "checkpoints")
	stores := os.DirFS(dir)
	records, failures := fs.Glob(stores, "v*/*/*"+recordSuffix)
	for _, name := range records {
		header, err := headerOf(stores, name)
		if header.Title != "" && header.Title != forgottenTitle && slices.Contains(chats, header.Chat) {
			err = forgetTitle(ctx, filepath.Join(dir, name), header.Chat)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func forgetTitle(ctx context.Context, path, chat string) error {
	unlock, err := statefile.Lock(ctx, filepath.Dir(path)+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	data, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	header, trees, _ := bytes.Cut(data, []byte("\n"))
	// The record may have been replaced while the lock was another's.
	if err := errors.Join(readErr, statErr); err != nil || gjson.GetBytes(header, "chat").Str != chat {
		return err
	}
	header, err = sjson.SetBytes(header, "title", forgottenTitle)
	if err != nil {
		return err
	}
	if err := writeFile(path, slices.Concat(header, []byte("\n"), trees)); err != nil {
		return err
	}
	// Pruning goes by this time.
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}
