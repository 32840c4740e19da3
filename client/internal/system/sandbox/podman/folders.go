package podman

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// A container with a filtered network has these, read-only.
const (
	programsInside = "/.agent-code-programs"
	socketsInside  = "/.agent-code-sockets"
)

// tempFor returns the folder that processes with these limits have as /tmp.
func (r *Runner) tempFor(limits sandbox.Limits) string {
	if limits.Apart != "" {
		return filepath.Join(r.options.StateDir, "apart", digest(limits.Apart), "tmp")
	}
	return filepath.Join(r.options.StateDir, "tmp")
}

// socketsFor returns the folder in which the helpers of a company find the agent. No other company sees it,
// so that none can pass for their helper.
func (r *Runner) socketsFor(company string) string {
	return filepath.Join(r.options.StateDir, "sockets", digest(company))
}

// addFolders makes the agent's own folders that a container has, and enters them in its plan.
func (r *Runner) addFolders(p *plan, limits sandbox.Limits) error {
	temp, sockets := r.tempFor(limits), r.socketsFor(limits.Company())
	// The container's other users need /tmp too. The folder around it keeps those of the machine out.
	err := errors.Join(os.MkdirAll(temp, 0o700), os.Chmod(temp, 0o777|fs.ModeSticky))
	if p.Filtered {
		err = errors.Join(err, os.MkdirAll(sockets, 0o700), os.MkdirAll(r.options.ProgramDir, 0o700))
		p.add(mount{resolve(r.options.ProgramDir), programsInside, false})
		p.add(mount{resolve(sockets), socketsInside, false})
	}
	made, madeErr := firstUse(r.options.StateDir)
	if err := errors.Join(err, madeErr); err != nil {
		return fmt.Errorf("make the sandbox's folders: %w", err)
	}
	p.Temp, p.State, p.Made = resolve(temp), r.options.StateDir, made
	return nil
}

// firstUse returns when a container first had the folder. If it is deleted and made again, a running
// container still has the old one.
func firstUse(dir string) (int64, error) {
	stamp, err := os.OpenFile(filepath.Join(dir, "container"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer stamp.Close()
	info, err := stamp.Stat()
	if err != nil {
		return 0, err
	}
	return info.ModTime().UnixNano(), nil
}
