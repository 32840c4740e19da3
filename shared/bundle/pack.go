package bundle

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Scan reads every file of fsys and returns its manifest. Limits and paths are checked
// before any content is read.
func Scan(fsys fs.FS) (Manifest, error) {
	var m Manifest
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if len(m) == MaxFiles {
			return ErrTooManyFiles
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file, err := describe(name, info)
		m = append(m, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	m.sort()
	if err := m.check(); err != nil {
		return nil, err
	}
	return m, m.hash(fsys)
}

func describe(name string, info fs.FileInfo) (File, error) {
	if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%q is a link or a device, not a regular file", name)
	}
	return File{Path: name, Size: info.Size(), Executable: info.Mode()&0o100 != 0}, nil
}

func (m Manifest) hash(fsys fs.FS) (err error) {
	for i := range m {
		if m[i].SHA256, err = copyFile(io.Discard, fsys, m[i]); err != nil {
			return err
		}
	}
	return nil
}

// Pack writes the archive of the files that Scan found. The same files always give the same bytes.
func Pack(w io.Writer, fsys fs.FS, m Manifest) error {
	archive := zip.NewWriter(w)
	for _, file := range m {
		// The date is 1 January 1980, the first that a zip can hold. Setting Modified
		// instead would add a field to every header.
		header := &zip.FileHeader{Name: file.Path, Method: zip.Deflate, ModifiedDate: 1<<5 | 1}
		header.SetMode(file.mode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		sum, err := copyFile(entry, fsys, file)
		if err != nil && !errors.Is(err, errOtherSize) {
			return err
		}
		if sum != file.SHA256 {
			return fmt.Errorf("%s has changed since it was read; try again", file.Path)
		}
	}
	return archive.Close()
}

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

var errOtherSize = errors.New("does not have the size that was stated for it")

// copyFile returns the hash of what it copied. It reads at most one byte past the stated
// size, which is enough to tell that the file is longer.
func copyFile(w io.Writer, fsys fs.FS, file File) (sum [sha256.Size]byte, err error) {
	content, err := fsys.Open(file.Path)
	if err != nil {
		return sum, err
	}
	defer content.Close()
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(content, file.Size+1))
	if err != nil {
		return sum, fmt.Errorf("%s: %w", file.Path, err)
	}
	if n != file.Size {
		return sum, fmt.Errorf("%s %w", file.Path, errOtherSize)
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}
