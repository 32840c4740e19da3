package library

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/shared/bundle"
)

// ChangedError lists how an installed skill differs from what was signed.
type ChangedError struct{ Problems []string }

func (e *ChangedError) Error() string { return strings.Join(e.Problems, "\n") }

// Manifest lists the files that were signed.
func (i Installed) Manifest() (bundle.Manifest, error) {
	return bundle.ParseManifest(i.manifest, i.Digest)
}

// Check reads every file. It returns nil or a *ChangedError.
func (i Installed) Check() error {
	if i.Damaged != "" {
		return &ChangedError{[]string{i.Damaged}}
	}
	if i.manifest == nil {
		if i.pristine(func(found bundle.Digest) bool { return found == i.Digest }) {
			return nil
		}
		return &ChangedError{[]string{"its files are not those of " + i.String()}}
	}
	want, err := i.Manifest()
	if err != nil {
		return &ChangedError{[]string{err.Error()}}
	}
	var problems []string
	found, err := bundle.Scan(onlyFiles{withoutLitter{os.DirFS(i.Path), want}, &problems})
	if err != nil {
		return &ChangedError{append(problems, err.Error())}
	}
	for _, difference := range want.Diff(found) {
		// Windows has no executable bit.
		modeOnWindows := difference.Change == bundle.ModeChanged && runtime.GOOS == "windows"
		if !modeOnWindows && !isBytecodeLitter(difference) {
			problems = append(problems, difference.Error())
		}
	}
	if problems != nil {
		return &ChangedError{problems}
	}
	return nil
}

// Present reports whether anything is at its path. A project's skill can be pinned and not be there.
func (i Installed) Present() bool {
	_, err := os.Lstat(i.Path)
	return err == nil
}

// Files is the skill's folder, without what running it leaves behind.
func (i Installed) Files() fs.FS {
	signed, _ := i.Manifest() // Without one, all litter is hidden.
	return withoutLitter{os.DirFS(i.Path), signed}
}

// intactManifest is the manifest of a skill that has passed Check, even if it came with no receipt.
func (i Installed) intactManifest() []byte {
	if i.manifest == nil {
		if found, err := bundle.Scan(i.Files()); err == nil && found.Digest() == i.Digest {
			return found.Bytes()
		}
	}
	return i.manifest
}

// pristine reports whether the folder's files, whatever the receipt says, have a digest that is signed.
func (i Installed) pristine(signed func(bundle.Digest) bool) bool {
	if signed == nil {
		return false
	}
	found, err := bundle.Scan(withoutLitter{os.DirFS(i.Path), nil})
	return err == nil && signed(found.Digest())
}

// convertedFrom reports whether the folder dir is what git may make of the folder original
// at a checkout: the same but for line ends and executable bits.
func convertedFrom(dir, original string) bool {
	want, wantErr := bundle.Scan(os.DirFS(original))
	found, foundErr := bundle.Scan(withoutLitter{os.DirFS(dir), want})
	if wantErr != nil || foundErr != nil {
		return false
	}
	unixLines := func(dir, path string) []byte {
		data, _ := os.ReadFile(filepath.Join(dir, path)) // Scan has just read it.
		return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return !slices.ContainsFunc(slices.DeleteFunc(want.Diff(found), isBytecodeLitter), func(d bundle.Difference) bool {
		return d.Change == bundle.Added || d.Change == bundle.Missing || !bytes.Equal(unixLines(dir, d.Path), unixLines(original, d.Path))
	})
}

// Describe returns the skill that a lock file pins, as it is in the library. Without a
// receipt for that release, Check can tell only whether the folder as a whole is right.
func (l *Library) Describe(pin Pin) (_ Installed, present bool) {
	if installed, err := l.Get(pin.Name); err == nil && installed.SameRelease(pin) {
		installed.Range = pin.Range
		return installed, true
	}
	return l.locate(&record{Installed: Installed{Pin: pin}})
}

// onlyFiles hides and reports links and devices, the first of which would end a scan.
type onlyFiles struct {
	fs.FS
	problems *[]string
}

func (o onlyFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		odd := !entry.IsDir() && !entry.Type().IsRegular()
		if odd {
			*o.problems = append(*o.problems, path.Join(name, entry.Name())+" is a link or a device, not a regular file")
		}
		return odd
	}), err
}

// withoutLitter hides what running a skill's scripts or opening its folder leaves behind,
// unless it was signed.
type withoutLitter struct {
	fs.FS
	signed bundle.Manifest
}

func (w withoutLitter) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return (entry.Name() == cacheFolder || entry.Name() == ".DS_Store") &&
			!slices.ContainsFunc(w.signed, func(file bundle.File) bool { return strings.Contains(file.Path, entry.Name()) })
	}), err
}
