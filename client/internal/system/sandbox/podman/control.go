package podman

import (
	"context"
	"errors"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// State is what a workspace's container is doing.
type State string

// The states of a container.
const (
	Absent  State = "absent"
	Stopped State = "stopped"
	Running State = "running"
)

// Status describes the container as it is, or if it is absent, as it would be made.
type Status struct {
	State     State  `json:"state"`
	Container string `json:"container"`
	Workspace string `json:"workspace"`
	Image     string `json:"image"`
	Runtime   string `json:"runtime,omitempty"`
	// Network says that commands have any, and Filtered that it is only what a guard lets through.
	Network  bool `json:"network"`
	Filtered bool `json:"filtered"`
}

// Up makes and starts the container if need be, and reports its progress.
func (r *Runner) Up(ctx context.Context) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	defer r.unlock()
	return r.prepare(ctx, nil)
}

// Down stops the container, if there is one, and keeps its files. Those of skills are removed.
func (r *Runner) Down(ctx context.Context) error {
	return r.control(ctx, func(api *api) error {
		r.detach()
		return errors.Join(api.removeSkills(ctx, r.name), ignoreAbsent(api.stop(ctx, r.name)))
	})
}

// Remove deletes the container, if there is one, with all that was added to it. The workspace is not touched.
func (r *Runner) Remove(ctx context.Context) error {
	return r.control(ctx, func(api *api) error {
		r.detach()
		return api.removeWorkspace(ctx, r.name)
	})
}

// Status changes nothing.
func (r *Runner) Status(ctx context.Context) (Status, error) {
	o, network := r.options, r.Enforced().Network
	status := Status{
		State: Absent, Container: r.name, Workspace: o.Root, Image: o.Image, Runtime: o.Runtime,
		Network: network != sandbox.NoNetwork, Filtered: network == sandbox.Filtered,
	}
	err := r.control(ctx, func(api *api) error {
		c, err := api.inspect(ctx, r.name)
		if err != nil {
			return ignoreAbsent(err)
		}
		status.State, status.Image, status.Runtime = Stopped, c.plan.Image, c.OCIRuntime
		status.Network, status.Filtered = c.plan.Network || c.plan.Filtered, c.plan.Filtered
		if c.State.Running {
			status.State = Running
		}
		return nil
	})
	return status, err
}

func (r *Runner) control(ctx context.Context, do func(*api) error) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	defer r.unlock()
	api, err := connect(ctx, r.options)
	if err != nil {
		return err
	}
	defer api.close()
	return do(api)
}
