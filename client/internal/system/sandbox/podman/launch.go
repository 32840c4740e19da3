package podman

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

var errChanged = errors.New("the container or its folders kept changing while it started; try again")

// untilUnchanged calls try a few times, for as long as it fails with errChanged.
func untilUnchanged(try func() error) (err error) {
	const tries = 5
	for range tries {
		err = try()
		if !errors.Is(err, errChanged) {
			break
		}
	}
	return err
}

// launch starts a container that is to serve want.
//
// Podman mounts by name, and a process in another container can swap a folder of the workspace for a link to any
// other. So the mounts are made first, and nothing runs unless all that could be swapped has stayed in its place.
func (a *api) launch(ctx context.Context, name string, want plan) (container, error) {
	c, err := a.inspect(ctx, name)
	if err != nil {
		return c, err
	}
	before, direct := c.plan.swappable(want.repository)
	// Another agent may have put a container with another network in its place.
	if !direct || !c.plan.serves(want) {
		return c, errChanged
	}
	if c.State.Status == "initialized" {
		// Whoever made these mounts may not have lived to check them.
		if err := a.stop(ctx, c.ID); err != nil {
			return c, err
		}
	}
	if err := a.call(ctx, http.MethodPost, "/containers/%s/init", c.ID, nil, nil, nil); err != nil {
		return c, err
	}
	if after, direct := c.plan.swappable(want.repository); !direct || !maps.Equal(before, after) {
		return c, errors.Join(errChanged, a.stop(ctx, c.ID))
	}
	if err := a.start(ctx, c.ID); err != nil {
		return c, err
	}
	return a.inspect(ctx, c.ID)
}

// swappable returns the mounts' sources that lie in a folder which containers write, with the folders on the way
// to them. Each has the time of its last change, which a renaming sets and no one can put back.
// direct is false if one of them is a link, or missing.
func (p plan) swappable(repository boundary.Repository) (changed map[string]int64, direct bool) {
	changed = map[string]int64{}
	for _, m := range p.Mounts {
		for _, top := range []string{p.Root, repository.Common} {
			for path := m.Source; path != top && top != "" && boundary.Within(path, top); path = filepath.Dir(path) {
				at, err := changeTime(path)
				if err != nil || !boundary.Direct(path) {
					return nil, false
				}
				changed[path] = at
			}
		}
	}
	return changed, true
}
