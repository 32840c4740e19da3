package setup

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/skill"
)

// claimPermissions makes what a project's Python skill declares a part of what is trusted, since a
// pull or an edit could otherwise give trusted code new hosts. The rest of its document may change freely.
func claimPermissions(c *claims, found library.Found) {
	declared := skill.ReadDeclaration(os.DirFS(found.Dir))
	if !declared.IsDeclared() {
		return
	}
	path := filepath.Join(found.Dir, skill.DocumentFile)
	excerpt, _ := json.Marshal(declared.Permissions)
	c.files = append(c.files, path)
	c.excerpts[path] = string(excerpt)
	for _, term := range declared.Terms() {
		c.shown[len(c.shown)-1] += "\n    " + term.Label + ": " + term.Text
	}
}
