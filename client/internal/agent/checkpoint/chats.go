package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Chats lists the chats that have a recorded task in the workspace, in any version of the format.
// It takes no lock and writes nothing. The store's root must have its links resolved.
func (s *Store) Chats(ctx context.Context) ([]string, error) {
	stores := os.DirFS(filepath.Join(s.dataDir, "checkpoints"))
	records, err := fs.Glob(stores, "v*/"+storeName(s.root)+"/*"+recordSuffix)
	if err != nil {
		return nil, err
	}
	var chats []string
	for _, name := range records {
		header, err := headerOf(stores, name)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if header.Chat != "" {
			chats = append(chats, header.Chat)
		}
	}
	slices.Sort(chats)
	return slices.Compact(chats), nil
}

// headerOf returns nothing for a record that is damaged, or was pruned just now.
func headerOf(stores fs.FS, name string) (header About, err error) {
	file, err := stores.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return header, nil
	}
	if err != nil {
		return header, err
	}
	defer file.Close()
	_ = json.NewDecoder(file).Decode(&header)
	return header, nil
}
