package podman

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	// ownProgram is right even if the file has been replaced since the agent started.
	ownProgram  = "/proc/self/exe"
	programName = "agent-code"
	// programKept is how long a copy stays that no helper is started from. A running helper does not need it.
	programKept = 24 * time.Hour
)

// copyProgram puts the agent's program in dir unless it is there, and returns the command that starts it in a
// container. Containers have the folder and not the file, so a new version does not make them start again.
func copyProgram(dir string) (command []string, err error) {
	info, err := os.Stat(ownProgram)
	if err != nil {
		return nil, err
	}
	files, loader, err := programFiles()
	if err != nil {
		return nil, err
	}
	version := digest(fmt.Sprint(info.Size(), info.ModTime().UnixNano(), files))
	if now := time.Now(); os.Chtimes(filepath.Join(dir, version), now, now) != nil {
		if err := copyAll(files, filepath.Join(dir, version)); err != nil {
			return nil, err
		}
	}
	removeUnused(dir)
	inside := path.Join(programsInside, version)
	if loader != "" {
		command = []string{path.Join(inside, loader), "--library-path", inside}
	}
	return append(command, path.Join(inside, programName)), nil
}

// programFiles returns the paths of what the program needs, by the names that they are looked for under.
// A release is static. A build with cgo also needs the libraries that it has loaded, one of which is its loader.
func programFiles() (files map[string]string, loader string, err error) {
	mapped, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, "", err
	}
	files = map[string]string{programName: ownProgram}
	for line := range strings.Lines(string(mapped)) {
		_, file, isFile := strings.Cut(strings.TrimSpace(line), " /")
		if !isFile || !strings.Contains(path.Base(file), ".so") {
			continue
		}
		if name := libraryName("/" + file); name != "" {
			files[name] = "/" + file
			if strings.HasPrefix(path.Base(file), "ld-") {
				loader = name
			}
		}
	}
	return files, loader, nil
}

// libraryName returns "" for a file that is no library.
func libraryName(file string) string {
	library, err := elf.Open(file)
	if err != nil {
		return ""
	}
	defer library.Close()
	names, _ := library.DynString(elf.DT_SONAME) // Then there is none.
	if len(names) == 0 {
		return ""
	}
	return path.Base(names[0])
}

// copyAll makes a folder of the files, which no one sees half full.
func copyAll(files map[string]string, dir string) error {
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	for name, source := range files {
		if err := copyFile(source, filepath.Join(partial, name)); err != nil {
			return err
		}
	}
	// Another agent may have been quicker.
	if err := os.Rename(partial, dir); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func copyFile(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}

// removeUnused leaves what it cannot remove to the next time.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > programKept {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
