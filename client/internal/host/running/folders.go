package running

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// AddedFolders lists those that the chat works in besides its workspace. Any goroutine may call it.
func (c *Chat) AddedFolders() []string { return c.Gate.Policy().Added }

// AddFolder has a folder count as the workspace does, and returns its path.
func (c *Chat) AddFolder(name string) (string, error) {
	dir := workspace.Resolve(c.Dir, name)
	if err := c.checkFolder(dir); err != nil {
		return "", err
	}
	if !slices.Contains(c.AddedFolders(), dir) {
		c.setFolders(append(slices.Clone(c.AddedFolders()), dir))
	}
	return dir, nil
}

// RemoveFolder takes one back, with this chat's answer for its edits. Commands that are running keep their view.
func (c *Chat) RemoveFolder(dir string) {
	c.Gate.Forget(c.Gate.Policy().AllEdits(dir).String())
	c.setFolders(slices.DeleteFunc(slices.Clone(c.AddedFolders()), func(added string) bool { return added == dir }))
}

func (c *Chat) setFolders(dirs []string) {
	c.Gate.Change(func(p *permission.Policy) { p.Added = dirs })
	c.system = ""
}

// restoreFolders adds those that the chat was opened with. One that has become a link since is not the same.
func (c *Chat) restoreFolders() {
	for _, dir := range c.Folders {
		if !filepath.IsAbs(dir) || workspace.Resolve(c.Root, dir) != dir {
			c.Settings.Warn("", "the added folder "+dir+" is left out: it is no full path without links")
		} else if _, err := c.AddFolder(dir); err != nil {
			c.Settings.Warn("", "an added folder is left out: "+err.Error())
		}
	}
}

func (c *Chat) checkFolder(dir string) error {
	holds := func(outer, inner string) bool {
		_, inside := workspace.Within(workspace.Resolve(c.Root, outer), workspace.Resolve(c.Root, inner))
		return inside
	}
	paths := c.Settings.Paths
	info, err := os.Stat(dir)
	switch {
	case err != nil || !info.IsDir():
		return fmt.Errorf("there is no folder %s", dir)
	case holds(c.Root, dir):
		return fmt.Errorf("%s is in the workspace already", dir)
	case holds(dir, paths.Home), holds(dir, "~"):
		return fmt.Errorf("%s holds your whole home folder, with its keys; add a folder inside it", dir)
	case slices.ContainsFunc([]string{".ssh", ".gnupg", ".aws", ".kube"}, func(name string) bool { return holds(filepath.Join(paths.Home, name), dir) }):
		return fmt.Errorf("%s holds your keys, which every command could then read", dir)
	case holds(paths.Config, dir), holds(paths.Data, dir), holds(dir, paths.Config), holds(dir, paths.Data):
		return fmt.Errorf("%s has the agent's own settings or data; add another folder", dir)
	}
	return nil
}
