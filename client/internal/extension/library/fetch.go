package library

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/trust"
)

// Fetch downloads a release into the new folder dir, checking every file against what was
// signed. After an error, dir must be discarded.
func Fetch(ctx context.Context, registry *remote.Client, release trust.Release, why remote.Purpose, dir string) (bundle.Manifest, error) {
	manifest, err := registry.Manifest(ctx, release)
	if err != nil {
		return nil, err
	}
	download, err := os.Create(dir + ".zip")
	if err != nil {
		return nil, err
	}
	defer os.Remove(download.Name())
	defer download.Close()
	size, err := registry.Download(ctx, release, why, download)
	if err != nil {
		return nil, err
	}
	return manifest, unpack(io.NewSectionReader(download, 0, size), release, manifest, dir)
}

func unpack(download *io.SectionReader, release trust.Release, manifest bundle.Manifest, dir string) error {
	archive, err := bundle.OpenArchive(download, download.Size())
	if err != nil {
		return remote.Damaged(release, err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = archive.Unpack(root, manifest)
	if difference, ok := errors.AsType[bundle.Difference](err); ok {
		return remote.Damaged(release, difference)
	}
	return err
}

// copyLocal fills dir through an archive, so that a folder is held to the same rules as a release.
func copyLocal(files fs.FS, manifest bundle.Manifest, dir string) error {
	var packed bytes.Buffer
	if err := bundle.Pack(&packed, files, manifest); err != nil {
		return err
	}
	return unpack(io.NewSectionReader(bytes.NewReader(packed.Bytes()), 0, int64(packed.Len())), trust.Release{}, manifest, dir)
}
