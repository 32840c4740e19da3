package toolset

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/bubblewrap"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/landlock"
)

// backends lists those that sandbox.kind allows on this system, the best first.
func (r *Runner) backends() []confine.Backend {
	bwrap := bubblewrap.Backend{Host: r.Host, Root: r.root}
	// The variable shows how an older kernel behaves. Anything but a number leaves the kernel's own version.
	maxABI, _ := strconv.Atoi(r.settings.Env.Get("AGENT_CODE_LANDLOCK_ABI"))
	locked := landlock.Backend{MaxABI: maxABI}
	switch {
	case r.kind == Seatbelt, r.kind == Auto && runtime.GOOS == "darwin":
		return []confine.Backend{r.seatbelt}
	case r.kind == Bubblewrap:
		return []confine.Backend{bwrap}
	case r.kind == Landlock:
		return []confine.Backend{locked}
	case runtime.GOOS == "linux":
		return []confine.Backend{bwrap, locked}
	}
	return nil
}

// chooseBackend returns the first that works. Without one it returns the first that there is, which
// then fails each command, or nil.
func (r *Runner) chooseBackend(shared *confine.Shared) (chosen *confine.Runner, err error) {
	for _, backend := range r.backends() {
		runner := r.confineWith(backend, shared)
		failure := runner.Check(context.Background())
		switch {
		case failure == nil:
			return runner, nil
		case chosen == nil:
			chosen, err = runner, failure
		default:
			err = fmt.Errorf("%w\n%w", err, failure)
		}
	}
	if chosen == nil {
		err = errors.New("this system has no sandbox of its own\n" +
			"For one here, install Podman and run `agent-code config set sandbox.kind podman`.")
	}
	return chosen, err
}

func (r *Runner) confineWith(backend confine.Backend, shared *confine.Shared) *confine.Runner {
	return confine.New(confine.Options{
		Backend: backend, Host: r.Host, Shared: shared, Root: r.root, Home: r.settings.Paths.Home,
		Network: r.network, Readable: r.readable(), Hidden: r.hidden(), Added: r.added,
		StateDir: r.folders().State, CacheDir: r.folders().Cache, Use: r.folders().Use,
	})
}
