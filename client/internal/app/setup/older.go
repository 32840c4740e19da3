package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const olderChatFile = "chats/current.json"

// olderSkills are the Python skills in ./skills, where the older Agent Code kept them.
func (p *Project) olderSkills() []library.Found {
	return slices.DeleteFunc(library.Find([]library.Place{{Dir: filepath.Join(p.Dir, "skills")}}), func(f library.Found) bool { return !f.HasCode() })
}

// AdoptOlderSkills copies a trusted project's older skills to the global folder, each once,
// so that one which the person removes there stays removed.
func (p *Project) AdoptOlderSkills(ctx context.Context, global *library.Library) {
	waiting := slices.DeleteFunc(p.olderSkills(), func(f library.Found) bool { return p.adopted("skills/" + f.Name) })
	if len(waiting) == 0 || !p.Trusted() {
		return
	}
	for _, found := range waiting {
		before, err := global.Copy(ctx, found.Name, os.DirFS(found.Dir), workspace.Resolve(p.Dir, found.Dir))
		if err == nil {
			err = p.adopt(ctx, "skills/"+found.Name)
		}
		switch {
		case err != nil:
			p.settings.Warn("", fmt.Sprintf("%s could not be copied: %v", found.Dir, err))
		case before == library.Absent:
			p.settings.Warn("", fmt.Sprintf("copied %s to %s, where skills are kept now", found.Dir, global.Dir()))
		case before == library.Different:
			p.settings.Warn("", fmt.Sprintf("%s was not copied: %s has another skill of that name", found.Dir, global.Dir()))
		}
	}
}

// OfferOlderChat calls offer with the older Agent Code's chat, if this folder has one that
// was not offered before.
func (p *Project) OfferOlderChat(ctx context.Context, offer func(path string) error) error {
	path := filepath.Join(p.Dir, olderChatFile)
	if !workspace.IsOlderLayout(p.Dir) || !isThere(path) || p.adopted(olderChatFile) {
		return nil
	}
	err := offer(path)
	if ctx.Err() != nil {
		return err
	}
	return errors.Join(err, p.adopt(ctx, olderChatFile))
}
