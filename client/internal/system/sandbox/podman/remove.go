package podman

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// startedWithin is far more than a skill's container takes from its making to its start.
const startedWithin = 10 * time.Minute

// listed is a container in Podman's list.
type listed struct {
	Names   []string
	State   string
	Created time.Time
	Labels  map[string]string
}

// list returns the sandboxes of all workspaces, by their names.
func (a *api) list(ctx context.Context) (map[string]listed, error) {
	query := filter("label", planLabel)
	query.Set("all", "true")
	var all []listed
	err := a.call(ctx, http.MethodGet, "/containers/json", "", query, nil, &all)
	named := map[string]listed{}
	for _, c := range all {
		for _, name := range c.Names {
			named[name] = c
		}
	}
	return named, err
}

// removeSkills removes the containers of a workspace's skills. It takes the name of the workspace's own.
func (a *api) removeSkills(ctx context.Context, workspace string) error {
	all, err := a.list(ctx)
	for name := range all {
		if strings.HasPrefix(name, workspace+skillSuffix) {
			err = errors.Join(err, a.remove(ctx, name))
		}
	}
	return err
}

// removeWorkspace removes a workspace's container, those of its skills, and the images made from it.
func (a *api) removeWorkspace(ctx context.Context, name string) error {
	if err := errors.Join(a.removeSkills(ctx, name), a.remove(ctx, name)); err != nil {
		return err
	}
	repository := "localhost/" + name
	return errors.Join(a.removeImages(ctx, repository+skillSuffix, ""), a.removeImages(ctx, repository, ""))
}

// sweep removes the containers of deleted workspaces, and those of skills that a crash has left.
// What fails is tried again by the next Runner.
func (r *Runner) sweep(ctx context.Context, api *api) {
	all, _ := api.list(ctx)
	for name, c := range all {
		switch {
		case isSkills(name) && c.State != "running" && time.Since(c.Created) > startedWithin:
			_ = api.remove(ctx, name)
		case !isSkills(name) && r.isAbandoned(planIn(c.Labels)):
			_ = api.removeWorkspace(ctx, name)
		}
	}
}

// isAbandoned reports whether a container's workspace is gone for good. That is so once its StateDir has been
// reclaimed too, which waits for a disk that is only away.
func (r *Runner) isAbandoned(p plan) bool {
	isGone := func(path string) bool {
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	return filepath.Dir(p.State) == filepath.Dir(r.options.StateDir) && isGone(p.State) && isGone(p.Root)
}
