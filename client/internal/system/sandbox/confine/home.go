package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// standInHome returns a folder of links to what the entries show of the home folder, for a backend that
// cannot put anything in the real one's place. It is named by its content, and commands cannot change it.
func (s *state) standInHome(entries []Entry) (string, error) {
	var links [][2]string
	var linked []string
	for _, e := range entries {
		shown := e.Kind == Readable || e.Kind == Writable || e.Kind == Link
		if !shown || !boundary.Within(e.Path, s.home) || withinAny(e.Path, linked) || boundary.Within(e.Path, s.dir) {
			continue
		}
		name, _ := filepath.Rel(s.home, e.Path) // It lies there.
		target := e.Path
		if e.Kind == Link && filepath.IsAbs(e.Source) {
			target = e.Source
		}
		links, linked = append(links, [2]string{name, target}), append(linked, e.Path)
	}
	home := filepath.Join(s.settings, digest(fmt.Sprintf("%q", links))+"-home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	for _, link := range links {
		path := filepath.Join(home, link[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.Symlink(link[1], path); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return home, nil
}
