package podman

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

//go:embed init.sh
var initScript string

const (
	planLabel    = "agent-code.plan"
	memoryLimit  = 4 << 30
	processLimit = 2048
)

type container struct {
	ID, Name   string
	OCIRuntime string
	State      struct {
		Status    string
		Running   bool
		StartedAt time.Time
	}
	Config struct{ Labels map[string]string }
	plan   plan
}

// lostGuard reports whether a guarded file is newer than the container's start. Git replaces
// its config by renaming, and the new file is without the read-only mount. So is a new
// folder of worktrees, which git removes whenever it is empty.
func (c container) lostGuard(repository boundary.Repository) bool {
	return slices.ContainsFunc(repository.Guarded, func(path string) bool {
		info, err := os.Lstat(path)
		if err != nil {
			return false
		}
		mayHaveBeenEmpty := path == repository.WorktreesFolder() && len(repository.Writable) == 0
		replaceable := !info.IsDir() || mayHaveBeenEmpty
		return replaceable && info.ModTime().After(c.State.StartedAt) && info.ModTime().Before(time.Now())
	})
}

// bringUp returns the workspace's container, running and made to the current plan.
func (r *Runner) bringUp(ctx context.Context, api *api) (c container, repository boundary.Repository, err error) {
	if err := api.checkService(ctx, r.options.Env, r.options.Runtime); err != nil {
		return c, repository, err
	}
	// Agents take turns, so that none starts a container whose mounts another is still to check.
	unlock, err := statefile.Lock(ctx, filepath.Join(r.options.StateDir, "container.lock"))
	if err != nil {
		return c, repository, err
	}
	defer unlock()
	gitConfig := r.gitConfig(ctx)
	err = untilUnchanged(func() error {
		want, err := r.plan(gitConfig, sandbox.Limits{}, r.extra)
		if err != nil {
			return err
		}
		repository = want.repository
		c, err = r.fit(ctx, api, want)
		return err
	})
	return c, repository, err
}

func (r *Runner) gitConfig(ctx context.Context) string {
	text, _ := boundary.GitConfig(ctx, r.options.Env, r.options.Root, r.options.Home)
	return text
}

// fit starts the workspace's container, and first makes it anew if it does not serve.
func (r *Runner) fit(ctx context.Context, api *api, want plan) (container, error) {
	c, err := api.inspect(ctx, r.name)
	if ignoreAbsent(err) != nil {
		return c, err
	}
	if c.State.Running {
		if c.plan.serves(want) && !c.lostGuard(want.repository) {
			return c, nil
		}
		if err := api.stop(ctx, c.ID); err != nil {
			return c, err
		}
	}
	if !c.plan.serves(want) {
		if err := r.replace(ctx, api, c, want); err != nil {
			return c, err
		}
	}
	return api.launch(ctx, r.name, want)
}

// keptImage holds the files of this workspace's earlier containers that began as base.
func (r *Runner) keptImage(base string) string { return "localhost/" + r.name + ":" + digest(base) }

// baseImage is what the workspace's container is made from.
func (r *Runner) baseImage(ctx context.Context, api *api, want plan) (string, error) {
	if image := r.keptImage(want.Image); api.findImage(ctx, image) == nil {
		return image, nil
	}
	return api.prepareImage(ctx, want)
}

// replace makes a container in the place of old, which is stopped or absent.
func (r *Runner) replace(ctx context.Context, api *api, old container, want plan) error {
	if old.plan.Image == want.Image {
		if err := api.commit(ctx, old.ID, r.keptImage(want.Image)); err != nil {
			return err
		}
	}
	image, err := r.baseImage(ctx, api, want)
	if err != nil {
		return err
	}
	if old.ID != "" {
		if err := api.remove(ctx, old.ID); err != nil {
			return err
		}
	}
	return api.create(ctx, definition(r.name, image, want))
}

// checkService refuses a service that would not keep a promise of ours. The API has a field for
// a container's runtime, but ignores it.
func (a *api) checkService(ctx context.Context, env environ.Env, wanted string) error {
	if env.Get("CONTAINER_HOST") == "" && (runtime.GOOS == "linux" || wanted == "") {
		return nil
	}
	var info struct {
		Host struct {
			Security   struct{ Rootless bool }
			OCIRuntime struct{ Name string }
		}
	}
	switch err := a.call(ctx, http.MethodGet, "/info", "", nil, nil, &info); {
	case err != nil:
		return err
	case wanted != "" && path.Base(wanted) != path.Base(info.Host.OCIRuntime.Name):
		return fmt.Errorf("sandbox.runtime is %s, but this Podman service uses %s; set its runtime in its containers.conf", wanted, info.Host.OCIRuntime.Name)
	case runtime.GOOS == "linux" && os.Getuid() != 0 && !info.Host.Security.Rootless:
		return errors.New("CONTAINER_HOST names a Podman that runs as root, so new files would not be yours; unset it to use rootless Podman")
	}
	return nil
}

type object = map[string]any

// definition is a container in the terms of Podman's API.
func definition(name, image string, p plan) object {
	label, _ := json.Marshal(p) // It holds only strings, numbers and booleans.
	if p.Temp != "" {
		p.Mounts = append([]mount{{p.Temp, "/tmp", true}}, p.Mounts...)
	}
	var mounts []object
	for _, m := range p.Mounts {
		switch {
		case m.Source == "":
			mounts = append(mounts, object{"type": "tmpfs", "source": "tmpfs", "destination": m.Target, "options": []string{"ro", "notmpcopyup"}})
		case m.Writable:
			mounts = append(mounts, object{"type": "bind", "source": machinePath(m.Source), "destination": m.Target, "options": []string{"rbind", "rw"}})
		default:
			mounts = append(mounts, object{"type": "bind", "source": machinePath(m.Source), "destination": m.Target, "options": []string{"rbind", "ro"}})
		}
	}
	network := "none"
	if p.Network {
		network = "bridge"
	}
	return object{
		"name": name, "image": image, "labels": object{planLabel: string(label)},
		"entrypoint": []string{"sh", "-c", strings.ReplaceAll(initScript, "\r\n", "\n"), "sh"},
		"command":    []string{p.GitConfig + "[safe]\n\tdirectory = *\n"},
		// Under rootless Podman, the container's root is the person.
		"user": "0:0",
		"env":  object{"PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_ROOT_USER_ACTION": "ignore"},
		// Podman would pass on its service's proxy variables, which may hold a password.
		"httpproxy": false,
		"mounts":    mounts, "netns": object{"nsmode": network},
		"cap_drop": []string{"ALL"}, "cap_add": []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "SYS_CHROOT"},
		"no_new_privileges": true,
		// The alternative is to relabel the person's files.
		"selinux_opts":    []string{"disable"},
		"resource_limits": object{"memory": object{"limit": int64(memoryLimit)}, "pids": object{"limit": processLimit}},
	}
}

func (a *api) inspect(ctx context.Context, name string) (container, error) {
	var c container
	err := a.call(ctx, http.MethodGet, "/containers/%s/json", name, nil, nil, &c)
	c.plan = planIn(c.Config.Labels)
	return c, err
}

func planIn(labels map[string]string) (p plan) {
	// Without a plan that can be read, the container serves none and is replaced.
	_ = json.Unmarshal([]byte(labels[planLabel]), &p)
	return p
}

func (a *api) create(ctx context.Context, definition object) error {
	return a.call(ctx, http.MethodPost, "/containers/create", "", nil, definition, nil)
}

func (a *api) start(ctx context.Context, name string) error {
	return a.call(ctx, http.MethodPost, "/containers/%s/start", name, nil, nil, nil)
}

func (a *api) stop(ctx context.Context, name string) error {
	return a.call(ctx, http.MethodPost, "/containers/%s/stop", name, url.Values{"timeout": {"2"}}, nil, nil)
}

func (a *api) remove(ctx context.Context, name string) error {
	return ignoreAbsent(a.call(ctx, http.MethodDelete, "/containers/%s", name, url.Values{"force": {"true"}, "timeout": {"0"}}, nil, nil))
}
