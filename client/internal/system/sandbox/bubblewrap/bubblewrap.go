// Package bubblewrap confines commands on Linux: the system is read-only, the home folder is
// hidden but for tool chains, and only the workspace, a temp folder and caches can be written.
//
// Every command gets a sandbox of its own. Paths are the same inside and outside, except for
// the contents of /tmp, but process numbers are not.
package bubblewrap

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// Options configures a Runner. All paths are absolute.
type Options struct {
	// Host starts the sandboxes, and closing it ends them. Its environment says where the tool chains are.
	Host *sandbox.Host
	// Shared is what the Runner has in common with the others of the process. Nil means one of its own.
	Shared *Shared
	// Root is the workspace.
	Root, Home string
	// StateDir keeps this workspace's temp folder, and CacheDir its project's build caches. Both are
	// made on first use.
	StateDir, CacheDir string
	// Readable folders are visible even below Home or a Hidden one. They need not exist.
	Readable []string
	// Added lists, for each command, further folders that it may write. Their paths have no links. It may be nil.
	Added func() []string
	// Hidden folders look empty, even inside the workspace.
	Hidden  []string
	Network bool
}

// Runner is a sandbox.Runner.
type Runner struct {
	options Options
	works   atomic.Bool

	mu    sync.Mutex
	state *state
}

// New does no work.
func New(o Options) *Runner {
	if o.Shared == nil {
		o.Shared = &Shared{}
	}
	return &Runner{options: o}
}

// Path implements sandbox.Runner.
func (*Runner) Path(hostPath string) string { return hostPath }

// Start implements sandbox.Runner.
func (r *Runner) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	if err := r.Check(ctx); err != nil {
		return nil, err
	}
	if err := findProgram(r.options.Host.Env(), spec); err != nil {
		return nil, err
	}
	state, err := r.prepare(ctx)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	places, leave := r.enter(state)
	inner, err := r.start(context.WithoutCancel(ctx), spec, state, places)
	if err != nil {
		leave()
		return nil, err
	}
	t := &tree{Tree: inner.Tree, places: places, gone: make(chan struct{})}
	go func() {
		<-inner.Gone()
		sweep(places)
		leave()
		close(t.gone)
	}()
	p := &sandbox.Process{Tree: t, Stdin: inner.Stdin, Stdout: inner.Stdout, Stderr: inner.Stderr}
	p.Bind(ctx)
	return p, nil
}

// place is a folder that a command may write, with its repository.
type place struct {
	dir        string
	repository boundary.Repository
}

// enter counts a command in the workspace, which is the first place, and in each added folder.
func (r *Runner) enter(s *state) (places []place, leave func()) {
	dirs := []string{s.root}
	if r.options.Added != nil {
		dirs = append(dirs, slices.DeleteFunc(slices.Clone(r.options.Added()), func(dir string) bool { return !boundary.Direct(dir) })...)
	}
	var leaves []func()
	for _, dir := range dirs {
		repository, leave := r.options.Shared.running.enter(dir, s.home)
		places, leaves = append(places, place{dir, repository}), append(leaves, leave)
	}
	return places, func() {
		for _, leave := range leaves {
			leave()
		}
	}
}

func sweep(places []place) {
	for _, p := range places {
		p.repository.Sweep()
	}
}

// prepare makes the state at the first command, and again after a failure.
func (r *Runner) prepare(ctx context.Context) (_ *state, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == nil {
		r.state, err = newState(ctx, r.options)
	}
	return r.state, err
}

func (r *Runner) start(ctx context.Context, spec sandbox.Spec, s *state, places []place) (*sandbox.Process, error) {
	mounts, err := r.layOut(s, places, spec.Mounts).arguments()
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	blanks, unset := withheld(s.env, spec.Env)
	spec.Env = slices.Concat(blanks, s.variables(r.options.Network), spec.Env)
	if spec.Dir == "" {
		spec.Dir = s.root
	}
	return r.launch(ctx, slices.Concat(mounts, unset, []string{"--chdir", spec.Dir}), spec)
}

// launch does not pass --die-with-parent, which would end background jobs with their shell, nor
// --new-session: the host has made a session with no terminal already, and tracks the tree by it.
func (r *Runner) launch(ctx context.Context, arguments []string, spec sandbox.Spec) (*sandbox.Process, error) {
	bwrap, err := r.program()
	if err != nil {
		return nil, err
	}
	wrapper := []string{bwrap, "--unshare-all", "--cap-drop", "ALL"}
	if r.options.Network {
		wrapper = append(wrapper, "--share-net")
	}
	var p *sandbox.Process
	isolated(bwrap, func() {
		p, err = r.options.Host.StartUnder(ctx, slices.Concat(wrapper, arguments, []string{"--"}), spec)
	})
	return p, err
}

// program finds bwrap.
func (r *Runner) program() (string, error) {
	bwrap, err := boundary.Program(r.options.Host.Env(), "bwrap", r.options.Root)
	if err != nil {
		return "", errMissing
	}
	return bwrap, nil
}

func findProgram(env environ.Env, spec sandbox.Spec) error {
	if len(spec.Args) == 0 {
		return nil
	}
	program := spec.Args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(spec.Dir, program)
	}
	if _, err := env.LookPath(program); err != nil {
		return &exec.Error{Name: spec.Args[0], Err: exec.ErrNotFound}
	}
	return nil
}

// tree sweeps the repository before anyone learns that the command is over.
type tree struct {
	sandbox.Tree
	places []place
	gone   chan struct{}
}

func (t *tree) Wait() (int, error) {
	defer sweep(t.places)
	return t.Tree.Wait()
}

func (t *tree) Gone() <-chan struct{} { return t.gone }

func (t *tree) Kill() {
	t.Tree.Kill()
	<-t.gone
}
