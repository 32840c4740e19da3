package personal

import (
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// grant is what taking c in place of here would let a skill do.
func (c contents) grant(here contents) (grant library.Grant) {
	if c.name == Instructions || !c.exists() {
		return grant
	}
	grant.Declaration = skill.ReadDeclaration(c.files)
	if here.exists() {
		grant.Replaces = true
		grant.Change = grant.Since(skill.ReadDeclaration(here.files).Permissions)
	}
	return grant
}

// guarded lists the files of c that arrive only after a yes: its code, and a document that widens its permissions.
func (c contents) guarded(here contents) bundle.Manifest {
	code := c.code()
	if len(c.grant(here).Change.Wider) == 0 {
		return code
	}
	return slices.DeleteFunc(slices.Clone(c.manifest), func(file bundle.File) bool {
		return !slices.Contains(code, file) && !strings.EqualFold(file.Path, skill.DocumentFile)
	})
}
