package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

func (p Paths) settingsLock() string { return filepath.Join(p.Config, FileName+".lock") }

// removeDrafts removes what killed saves left beside the settings file at path, since those copies
// may hold a key. A file that is a link was saved beside its target.
func (p Paths) removeDrafts(path string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir) // Reading the settings reports a folder that cannot be read.
	for _, entry := range entries {
		draft := filepath.Join(dir, entry.Name())
		if draft == path+statefile.DraftSuffix || entry.Type().IsRegular() && isNumberedDraft(draft) {
			statefile.RemoveUnlessLocked(draft, p.settingsLock())
		}
	}
}

// isNumberedDraft knows the drafts of earlier releases. An export's has such a name too, but no settings.
func isNumberedDraft(path string) bool {
	number, found := strings.CutPrefix(filepath.Base(path), ".agent-code-")
	if !found || number == "" || strings.Trim(number, "0123456789") != "" {
		return false
	}
	file, _ := ReadFile(path)
	return file != nil && len(file.Sets()) > 0
}
