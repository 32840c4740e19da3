//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
)

// useSandboxOf does to a workspace's folders what a sandbox does, and leaves 1 KiB in tmp and in the cache.
func (c *coder) useSandboxOf(root string) (folders storage.Folders, release func()) {
	folders = storage.Of(c.Data, root)
	release, err := folders.Use()
	rig.Check(c.t, err)
	c.t.Cleanup(release)
	c.Write(folders.State+"/tmp/file", strings.Repeat("x", 1024))
	c.Write(folders.Cache+"/file", strings.Repeat("x", 1024))
	return folders, release
}

// deleteAWorkspace returns the folder that its sandbox has left.
func (c *coder) deleteAWorkspace() string {
	root := c.Path("../deleted")
	rig.Check(c.t, os.Mkdir(root, 0o700))
	folders, release := c.useSandboxOf(root)
	release()
	rig.Check(c.t, os.Remove(root))
	return folders.State
}

func TestSandboxRemoveNeedsNoPodman(t *testing.T) {
	c := newCoder(t)
	c.Setenv("PATH", filepath.Dir(rig.Binary("agent-code")))
	// Podman's socket is looked for here, and this host's own is no part of a test.
	c.Setenv("XDG_RUNTIME_DIR", c.Home)
	folders, release := c.useSandboxOf(c.Dir)
	c.Run("sandbox", "remove").Want(t, 1, "in use", "daemon stop")
	c.equal(c.has(folders.State+"/tmp/file"), true)

	release()
	left := c.deleteAWorkspace()
	c.OK("sandbox", "remove").Want(t, 0, "Freed 2.0 KiB of temporary files", "workspaces that are gone")
	c.equal([]bool{c.has(folders.State + "/tmp"), c.has(folders.Cache), c.has(left)}, "[false false false]")

	c.OK("config", "set", "sandbox.kind", "podman")
	_, release = c.useSandboxOf(c.Dir)
	release()
	removed := rig.JSON[settings](c.Machine, "sandbox", "remove")
	c.equal([]any{removed["state"], removed["workspace"], removed["freed_bytes"]}, []any{"absent", c.Dir, 2048})
}

func TestADeletedWorkspacesSandboxIsReclaimed(t *testing.T) {
	c := newCoder(t, modelSays("Done."))
	own, release := c.useSandboxOf(c.Dir)
	release()
	left := c.deleteAWorkspace()
	c.OK("sandbox", "status").Want(t, 0, "Freed 2.")
	c.equal(c.has(left), false)

	left = c.deleteAWorkspace()
	c.startTask("go")
	rig.Eventually(t, "the reclaiming", func() bool { return !c.has(left) })
	c.equal(c.has(own.State+"/tmp/file"), true)
}

func TestAWorktreesSandboxGoesWithIt(t *testing.T) {
	c := newCoder(t)
	c.newRepository()
	for _, command := range []string{"merge", "discard"} {
		c.model.Append(modelSays("Done."))
		task := c.startTask("go", "--worktree")
		c.awaitTask(task.ChatID, "done")
		folders, release := c.useSandboxOf(task.Workspace)
		release()
		c.OK("task", command, task.ChatID, "--yes")
		c.equal([]bool{c.has(folders.State), c.has(folders.Cache + "/file")}, "[false true]")
	}
}
