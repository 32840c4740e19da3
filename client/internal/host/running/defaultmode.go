package running

import (
	"cmp"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/protocol"
)

// StartMode is the mode that the flags and the settings name, or else the default of whoever opened the chat.
func (c *Chat) StartMode() permission.Mode {
	return cmp.Or(permission.Mode(c.Settings.PermissionMode), permission.Mode(c.DefaultMode), permission.Ask)
}

// firstAfterPlan is where a chat goes that leaves plan mode and has been in no other: to the default
// mode, unless the settings files name a stricter one.
func (c *Chat) firstAfterPlan() protocol.Mode {
	inFiles := protocol.Mode(config.Merge(c.Settings.Files()...).PermissionMode)
	if inFiles == "" || inFiles == protocol.ModePlan {
		return cmp.Or(c.DefaultMode, protocol.ModeAsk)
	}
	return protocol.Stricter(inFiles, c.DefaultMode)
}

// InDefaultMode reports whether no flag, setting or command has named the mode. Any goroutine may call it.
func (c *Chat) InDefaultMode() bool {
	c.statusMu.Lock()
	defer c.statusMu.Unlock()
	return !c.modeChosen && !c.modeInSettings
}
