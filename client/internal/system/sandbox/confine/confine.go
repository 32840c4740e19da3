// Package confine runs commands in the sandbox of their workspace: the system is read-only, the home
// folder is hidden but for tool chains, and only the workspace, a temp folder and caches can be written.
// A Backend supplies the system's mechanism for that.
//
// A sandbox lives long, and a helper in it starts the commands, which so share their processes and their
// loopback. What it shows is fixed at its start. A command that is to see anything else gets another,
// and one that nothing uses ends. Paths are the same inside and outside, except for the contents of /tmp.
package confine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// Options configures a Runner. All paths are absolute.
type Options struct {
	Backend Backend
	// Host's environment is that of the commands, and says where the tool chains are.
	Host *sandbox.Host
	// Shared is what the Runner has in common with the others of the process. Nil means one of its own.
	Shared *Shared
	// Root is the workspace.
	Root, Home string
	// StateDir keeps this workspace's temp folder, and CacheDir its project's build caches. Both are
	// made on first use.
	StateDir, CacheDir string
	// Use, if set, is called before that, and release at Close.
	Use func() (release func(), err error)
	// Readable folders are visible even below Home or a Hidden one. They need not exist.
	Readable []string
	// Added lists, for each command, further folders that it may write. Their paths have no links. It may be nil.
	Added func() []string
	// Hidden folders look empty, even inside the workspace.
	Hidden  []string
	Network sandbox.Network
}

// Runner is a sandbox.Runner.
type Runner struct {
	options Options
	// owner is what helpers know its processes by.
	owner string

	// using is held for reading during Start, so that Close sees every sandbox.
	using  sync.RWMutex
	closed bool

	mu sync.Mutex
	// states goes by Limits.Apart.
	states  map[string]*state
	git     *gitSettings
	release func()
}

// New does no work.
func New(o Options) *Runner {
	o.Shared = cmp.Or(o.Shared, &Shared{})
	return &Runner{options: o, owner: rand.Text(), states: map[string]*state{}}
}

// Name is the backend's.
func (r *Runner) Name() string { return r.options.Backend.Name() }

// Path implements sandbox.Runner.
func (*Runner) Path(hostPath string) string { return hostPath }

// Check says why the backend does not work here, and what to do. It asks the backend only until that
// has worked for any Runner with the same Shared.
func (r *Runner) Check(ctx context.Context) error {
	o := r.options
	key := fmt.Sprint(o.Backend.Name(), o.Network, o.Host.Env().Get("PATH"))
	return o.Shared.checks.run(ctx, key, func() error { return o.Backend.Check(ctx, o.Network) })
}

// Enforced says what the Runner keeps to.
func (r *Runner) Enforced() sandbox.Enforced {
	traits := r.options.Backend.Traits()
	enforced := sandbox.Enforced{Network: r.options.Network, GitHooks: traits.Subtracts, Limits: traits.Subtracts}
	enforced.LocksStandIns = traits.Subtracts && !traits.Namespaces
	enforced.OnlyProxy = traits.OnlyProxy && enforced.Network != sandbox.Open
	if traits.Namespaces {
		enforced.Temp = filepath.Join(r.options.StateDir, "tmp")
	}
	return enforced
}

// Servers lists what listens in the workspace's sandboxes that r has used.
func (r *Runner) Servers() (servers []sandbox.Server) {
	for _, b := range r.options.Shared.heldBy(r) {
		if b.gateway != nil && b.company == "" {
			servers = append(servers, b.gateway.Servers()...)
		}
	}
	return servers
}

func (r *Runner) networkFor(spec sandbox.Spec) sandbox.Network {
	return spec.Limits.Narrow(r.options.Network)
}

// Start implements sandbox.Runner.
func (r *Runner) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	r.using.RLock()
	defer r.using.RUnlock()
	if r.closed {
		return nil, proc.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s, err := r.prepare(ctx, spec.Limits.Apart)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	spec.Dir = cmp.Or(spec.Dir, s.root)
	const tries = 3
	p, err := r.start(ctx, s, spec)
	for try := 1; try < tries && (errors.Is(err, errChanged) || errors.Is(err, helper.ErrNotSent)); try++ {
		p, err = r.start(ctx, s, spec)
	}
	return p, err
}

// prepare makes the state at the first command, and again after a failure.
func (r *Runner) prepare(ctx context.Context, apart string) (s *state, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.states[apart] != nil {
		return r.states[apart], nil
	}
	if r.release == nil && r.options.Use != nil {
		r.release, err = r.options.Use()
		if err != nil {
			return nil, err
		}
	}
	if r.git == nil {
		r.git = &gitSettings{}
		r.git.config, r.git.excludes = boundary.GitConfig(ctx, r.options.Host.Env(), r.options.Root, r.options.Home)
	}
	s, err = newState(r.options, *r.git, apart)
	if err == nil {
		r.states[apart] = s
	}
	return s, err
}

func (r *Runner) start(ctx context.Context, s *state, spec sandbox.Spec) (*sandbox.Process, error) {
	places := r.places(s)
	entries, err := r.layOut(s, places, spec)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	plan := Plan{Entries: entries, Network: r.networkFor(spec), Blanks: s.settings, declared: spec.Limits.Filtered}
	plan.Approved = spec.Limits.Approved && r.Enforced().OnlyProxy
	if spec.Guard == nil && spec.Limits.Apart != "" {
		plan.linger = briefly
	}
	b, leave, err := r.options.Shared.enter(ctx, r, s, plan, spec.Limits.Company())
	if err != nil {
		return nil, err
	}
	if path := b.pins.lacking(spec.HiddenFiles, entries); path != "" {
		leave()
		return nil, fmt.Errorf("%s was moved or replaced just now, so it could not be hidden; try again", path)
	}
	given := spec.Env
	spec.Env = s.variables(b.home, b.temp, plan.Network)
	leaveGateway := func() {}
	if b.gateway != nil && spec.Guard != nil {
		var proxy []string
		proxy, leaveGateway, err = b.gateway.Enter(spec.Guard, s.env)
		if err != nil {
			leave()
			return nil, err
		}
		spec.Env = append(spec.Env, proxy...)
	}
	spec.Env = slices.Concat(spec.Env, given)

	t := &tree{box: b, places: places, report: r.reportOnConfig(places[0], spec), gone: make(chan struct{})}
	p, err := r.options.Host.StartThrough(ctx, spec, func(cmd *exec.Cmd) (sandbox.Tree, error) {
		restorer, err := r.restorerFor(s, places, entries, spec)
		if err != nil {
			return nil, err
		}
		cmd.Env = withoutSockets(cmd.Env, given)
		started, err := b.client.Start(r.owner, cmd)
		t.Tree, t.restorer = started, restorer
		return t, err
	})
	if err != nil {
		t.report()
		t.restorer.close()
		leaveGateway()
		leave()
		return nil, explainLoss(err, b)
	}
	go func() {
		<-t.Tree.Gone()
		t.sweep()
		t.restorer.close()
		leaveGateway()
		leave()
		close(t.gone)
	}()
	p.Sandbox = fmt.Sprintf("%p", b)
	return p, nil
}

// reportOnConfig returns the function to call when a command is over. It may be called again.
func (r *Runner) reportOnConfig(workspace place, spec sandbox.Spec) func() {
	if spec.Stopped == nil || workspace.repository.Common == "" || !r.options.Backend.Traits().Subtracts {
		return func() {}
	}
	failed := watchConfig(workspace.repository.Common)
	return sync.OnceFunc(func() {
		if failed() {
			spec.Stopped(sandbox.ConfigStopped)
		}
	})
}

// explainLoss ends a sandbox whose helper does not answer, so that the next try gets a new one.
func explainLoss(err error, b *box) error {
	if errors.Is(err, helper.ErrLost) {
		b.client.Close()
	}
	return err
}

// Close kills all that r has started, and ends the sandboxes that no other Runner has used.
func (r *Runner) Close() {
	r.using.Lock()
	defer r.using.Unlock()
	if r.closed {
		return
	}
	r.closed = true
	r.options.Shared.release(r)
	if r.release != nil {
		r.release()
	}
}

// tree sweeps the repositories before anyone learns that the command is over.
type tree struct {
	sandbox.Tree
	box      *box
	places   []place
	restorer *restorer
	report   func()
	gone     chan struct{}
}

func (t *tree) sweep() {
	t.restorer.restore()
	t.report()
	for _, p := range t.places {
		p.repository.Sweep()
	}
}

func (t *tree) Wait() (int, error) {
	defer t.sweep()
	status, err := t.Tree.Wait()
	if breach := t.box.breach.Load(); err != nil && breach != nil {
		return status, *breach
	}
	return status, err
}

func (t *tree) Gone() <-chan struct{} { return t.gone }

func (t *tree) Kill() {
	t.Tree.Kill()
	<-t.gone
}
