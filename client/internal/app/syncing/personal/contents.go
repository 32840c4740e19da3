package personal

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// maxSize limits an item's files. Every change sends all of them again.
const maxSize = 16 << 20

var errTooLarge = errors.New("it is larger than 16 MiB")

// contents is an item's files. Its zero value is an item that is not there.
type contents struct {
	name     string
	files    fs.FS
	manifest bundle.Manifest
	// leftOut has the paths beside them that stay on this machine.
	leftOut []string
}

func (c contents) exists() bool { return c.files != nil }

func (c contents) digest() bundle.Digest {
	if !c.exists() {
		return bundle.Digest{}
	}
	return c.manifest.Digest()
}

func (c contents) pack() ([]byte, error) {
	var archive bytes.Buffer
	err := bundle.Pack(&archive, c.files, c.manifest)
	return archive.Bytes(), err
}

// listing is an item's files before they are read.
type listing struct {
	files   fs.FS
	leftOut []string
	// paths are those that a change to the item would touch.
	paths []string
	scan  func() (bundle.Manifest, error)
}

// listPaths gives all files and folders, unless they are too large.
func listPaths(files fs.FS) (paths []string, err error) {
	var size int64
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		paths = append(paths, name)
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if size > maxSize {
			return errTooLarge
		}
		return nil
	})
	return paths, err
}

// unpack checks an archive from another machine against its revision. It writes nothing.
func unpack(r revision, packed []byte) (contents, error) {
	archive, err := bundle.OpenArchive(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return contents{}, err
	}
	if _, err := listPaths(archive.FS()); err != nil {
		return contents{}, err
	}
	manifest, err := archive.Manifest()
	if err != nil {
		return contents{}, err
	}
	fits := slices.ContainsFunc(manifest, func(file bundle.File) bool { return skill.Marks(file.Path) })
	if r.Name == Instructions {
		fits = len(manifest) == 1 && manifest[0].Path == Instructions && !manifest[0].Executable
	}
	if !fits || manifest.Digest() != r.Digest {
		return contents{}, errors.New("it does not hold the files that it should")
	}
	return contents{name: r.Name, files: archive.FS(), manifest: manifest}, nil
}
