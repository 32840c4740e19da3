package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
)

// UnknownState is that of a container whose Podman is installed and does not answer.
const UnknownState podman.State = "unknown"

// RemovedSandbox is what RemoveSandbox has done.
type RemovedSandbox struct {
	// Status is the container's, afterwards.
	podman.Status
	HadContainer bool `json:"had_container"`
	// FreedBytes is the size of the temporary files, saved outputs and caches.
	FreedBytes int64 `json:"freed_bytes"`
	// CacheKept says that the sandbox of another checkout is using the caches.
	CacheKept bool `json:"cache_kept"`
}

// RemoveSandbox deletes all that the workspace's sandbox keeps, of whichever kind, unless it is in use.
func (a *App) RemoveSandbox(ctx context.Context) (RemovedSandbox, error) {
	folders := storage.Of(a.Settings.Paths.Data, a.Root)
	inUse, err := folders.InUse(ctx)
	if err != nil {
		return RemovedSandbox{}, err
	}
	if inUse {
		return RemovedSandbox{}, explainInUse(storage.ErrInUse)
	}
	result, err := a.removeContainer(ctx)
	if err != nil {
		return result, err
	}
	removed, err := folders.Remove(ctx)
	result.FreedBytes, result.CacheKept = removed.Bytes, removed.CacheKept
	return result, explainInUse(err)
}

func explainInUse(err error) error {
	if !errors.Is(err, storage.ErrInUse) {
		return err
	}
	return fmt.Errorf("%w\nClose its chats, or end all with `agent-code daemon stop`, and try again.", err)
}

// removeContainer removes the workspace's container, if it has one. A Podman that does not answer is a
// failure only where it is the chosen sandbox.
func (a *App) removeContainer(ctx context.Context) (result RemovedSandbox, err error) {
	runner := a.Runner()
	defer runner.Close()
	container := runner.Container()
	defer container.Close()

	result.Status, err = container.Status(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return result, err
	case !a.hasPodman():
		return result, nil
	case a.Settings.Sandbox.Kind == toolset.Podman:
		return result, err
	default:
		a.note("if this workspace has a Podman container, it stays: " + err.Error())
		result.State = UnknownState
		return result, nil
	}
	result.HadContainer = result.State != podman.Absent
	if err := container.Remove(ctx); err != nil {
		return result, err
	}
	result.Status, err = container.Status(ctx)
	return result, err
}

func (a *App) hasPodman() bool {
	_, err := a.Settings.Env.LookPath("podman")
	return err == nil || a.Settings.Env.Get("CONTAINER_HOST") != ""
}

// ReclaimSandboxes deletes what sandboxes have kept for workspaces that are gone, and returns its size.
// What cannot be deleted is a warning.
func (a *App) ReclaimSandboxes(ctx context.Context) (freed int64) {
	freed, err := storage.Reclaim(ctx, a.Settings.Paths.Data)
	if err != nil && ctx.Err() == nil {
		a.note(err.Error())
	}
	return freed
}
