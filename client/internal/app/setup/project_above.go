package setup

import (
	"slices"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// trustedAbove lists the folders above this one, in its repository, that the person has trusted
// with every one of these files as it is now. They need not trust the same again in each subfolder.
func (p *Project) trustedAbove(c claims) (dirs []string) {
	for _, dir := range workspace.AndAbove(p.Dir, p.settings.Paths.Home)[1:] {
		above := &Project{Dir: dir, settings: p.settings, store: p.store, fixedRoot: p.fixedRoot}
		theirs := above.claims()
		hasMore := slices.ContainsFunc(c.files, func(file string) bool { return !slices.Contains(theirs.files, file) })
		if len(c.files) == 0 || hasMore {
			continue
		}
		if trusted, _ := above.isRecorded(theirs); trusted { // What cannot be read was not trusted.
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
