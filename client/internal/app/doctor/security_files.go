package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app"
)

// openFiles finds the private files and folders that other users can open. Those deeper down are
// behind these. Windows has no such modes, and keeps a profile private by itself.
func openFiles(_ context.Context, a *app.App) ([]weakness, error) {
	paths, err := pathsOf(a)
	if err != nil || runtime.GOOS == "windows" {
		return nil, err
	}
	var found []weakness
	examine := func(path string, forbidden fs.FileMode) {
		info, err := os.Stat(path)
		if err != nil || info.Mode()&forbidden == 0 {
			return
		}
		was, private := info.Mode().Perm(), info.Mode()&^forbidden
		found = append(found, weakness{
			detail: fmt.Sprintf("%s is open to other users, with the mode %o", path, was),
			fix:    fmt.Sprintf("Run %s, which makes it %o.", fixCommand, private.Perm()),
			mend:   func(context.Context) error { return os.Chmod(path, private) },
			done:   fmt.Sprintf("changed the mode of %s from %o to %o", path, was, private.Perm()),
		})
	}
	for _, dir := range []string{paths.Config, paths.Data} {
		examine(dir, 0o077)
		entries, _ := os.ReadDir(dir) // One that is not there yet has nothing to guard.
		for _, entry := range entries {
			// Of instructions, skills and the rest it matters only who can change them.
			forbidden := fs.FileMode(0o002)
			if strings.Contains(entry.Name(), ".json") || strings.Contains(entry.Name(), ".db") {
				forbidden = 0o077
			}
			if !strings.HasSuffix(entry.Name(), ".lock") {
				examine(filepath.Join(dir, entry.Name()), forbidden)
			}
		}
	}
	return found, nil
}

func plainKeys(_ context.Context, a *app.App) ([]weakness, error) {
	var found []weakness
	for _, plain := range a.Settings.PlainSecrets(a.Root) {
		w := weakness{
			detail: fmt.Sprintf("%s is written out in %s", plain.Key, plain.File),
			fix:    "Run " + fixCommand + ", which moves it to the secret store.",
			mend:   plain.Hide,
			done:   fmt.Sprintf("moved %s from %s to the secret store", plain.Key, plain.File),
		}
		if plain.Hide == nil {
			w.fix = "Take it out of that file. An MCP server's entry can name an environment variable as ${NAME}, " +
				"and `agent-code config set KEY --stdin` saves a setting."
		}
		found = append(found, w)
	}
	return found, nil
}
