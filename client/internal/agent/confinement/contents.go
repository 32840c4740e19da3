package confinement

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// largestSecret is the size past which a file counts by its name alone. Keys and logins are small.
const largestSecret = 64 << 10

// contents remembers what files hold, for as long as they do not change.
type contents struct {
	// secret has the verdict on each file that was read, and inHistory that on each that git was asked about.
	secret, inHistory map[string]verdict
	// indexes goes by the work tree.
	indexes map[string]*index
}

type verdict struct {
	version version
	yes     bool
}

type index struct {
	version version
	// checked says that it has been compared with its file since forgetIndexes.
	checked bool
	files   map[string]workspace.Recorded
}

// mayHoldSecret leaves out source code, in which a key is masked, and the kinds of file that are no text.
func mayHoldSecret(name string) bool {
	const others = ".png .jpg .jpeg .gif .webp .svg .ico .woff .woff2 .ttf .css .map .o .a .so .pyc .class .jar .gz .zip .pdf .wasm "
	extension := strings.ToLower(filepath.Ext(name))
	return !secret.IsSourceCode(name) && (extension == "" || !strings.Contains(others, extension+" "))
}

// holdSecret takes a file in a closed folder for one that does.
func (c *contents) holdSecret(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Size() > largestSecret && !secret.MayBeSecretFile(path) {
		return errors.Is(err, fs.ErrPermission)
	}
	if known, found := c.secret[path]; !found || known.version != versionOf(info) {
		c.secret[path] = verdict{versionOf(info), secret.FileHolds(path)}
	}
	return c.secret[path].yes
}

// forgetIndexes begins a search.
func (c *contents) forgetIndexes() {
	if c.indexes == nil {
		c.secret, c.inHistory, c.indexes = map[string]verdict{}, map[string]verdict{}, map[string]*index{}
	}
	for _, known := range c.indexes {
		known.checked = false
	}
}

// asTracked reports whether git's index has a file as it is. Commands can read that from the repository anyway.
func (c *contents) asTracked(top, path string, info fs.FileInfo) bool {
	recorded, tracked := c.tracked(top, path)
	return tracked && recorded.Matches(info)
}

func (c *contents) tracked(top, path string) (recorded workspace.Recorded, found bool) {
	if top == "" {
		return recorded, false
	}
	known := c.indexes[top]
	if known == nil || !known.checked {
		var now version
		if info, err := os.Stat(filepath.Join(workspace.GitFolder(top), "index")); err == nil {
			now = versionOf(info)
		}
		if known == nil || known.version != now {
			known = &index{version: now, files: workspace.TrackedAs(top)}
		}
		known.checked, c.indexes[top] = true, known
	}
	name, _ := workspace.Within(top, path)
	recorded, found = known.files[filepath.ToSlash(name)]
	return recorded, found
}
