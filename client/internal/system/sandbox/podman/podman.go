// Package podman runs commands in one persistent container per workspace, and each skill's process in
// a container of its own that ends with it.
//
// A container's mounts and network are fixed when it is made. When they have to change, its
// files are committed to an image and it is made again from that, so added packages stay.
//
// With a filtered network a container has none of Podman's. Each Runner starts the sandbox's helper
// in it, and serves a gateway on its loopback. Commands can write the container's files, so nothing
// there is believed.
package podman

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/tether"
)

const (
	// DefaultImage is used when Options.Image is empty.
	DefaultImage = "docker.io/library/alpine:3.22"
	// Workspace is where the container has the workspace.
	Workspace = "/workspace"
)

// Options configures a Runner. All paths are absolute.
type Options struct {
	// Env says where Podman and its service are. The container gets none of its variables.
	Env environ.Env
	// Root is the workspace.
	Root, Home string
	// Runtime is an OCI runtime that Podman knows, such as runsc. Empty means Podman's own choice.
	Image, Runtime string
	// Network is what the settings ask for. Enforced says what commands get.
	Network sandbox.Network
	// Published is what the Runner has in common with the others of the process. Nil means one of its own.
	Published *gateway.Published
	// Readable folders are mounted if they exist.
	Readable []string
	// Hidden folders look empty even if they lie in the workspace.
	Hidden []string
	// DataDir holds the skills' data folders. A process has one only as a mount of its Spec.
	DataDir string
	// StateDir keeps this workspace's temp folder and sockets, and ProgramDir a copy of the agent's
	// program for all workspaces. Both are made on first use.
	StateDir, ProgramDir string
	// Use, if set, is called before that, and release at Close.
	Use func() (release func(), err error)
}

// Runner is a sandbox.Runner. The workspace's container outlives it; its processes do not.
type Runner struct {
	options Options
	name    string
	// sessions is the set of all that are open, which Servers reads without waiting for a turn.
	sessions sync.Map
	// life ends with Close, and skills counts the skills' containers that are still to be removed.
	life   context.Context
	end    context.CancelFunc
	skills sync.WaitGroup

	// turn is a lock that a caller can give up waiting for. It guards the fields below.
	turn    chan struct{}
	release func()
	swept   bool
	// extra are the mounts that commands have asked for beyond the options.
	extra []sandbox.Mount
	// session is that of the workspace's container.
	session *session
}

// New does no work.
func New(o Options) *Runner {
	o.Image = cmp.Or(o.Image, DefaultImage)
	o.Published = cmp.Or(o.Published, &gateway.Published{})
	life, end := context.WithCancel(context.Background())
	return &Runner{options: o, name: "agent-code-" + digest(o.Root), life: life, end: end, turn: make(chan struct{}, 1)}
}

// Enforced says what the Runner keeps to, and asks Podman nothing. It keeps no single files from a
// command: that takes other mounts, and so a new container, which would end the jobs in the old one.
func (r *Runner) Enforced() sandbox.Enforced {
	return sandbox.Enforced{
		Network:      r.networkFor(sandbox.Limits{}),
		CannotFilter: r.networkFor(sandbox.Limits{Filtered: true}) == sandbox.Open,
		GitHooks:     true,
		Temp:         r.tempFor(sandbox.Limits{}),
	}
}

// Servers lists what listens in the workspace's container, and in those of skills that count as commands.
func (r *Runner) Servers() (servers []sandbox.Server) {
	for key := range r.sessions.Range {
		if s := key.(*session); s.network != nil && s.company == "" {
			servers = append(servers, s.network.gateway.Servers()...)
		}
	}
	return servers
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }

func (r *Runner) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case r.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Runner) unlock() { <-r.turn }

// Start implements sandbox.Runner. It makes and starts the container if need be.
func (r *Runner) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	spec.Dir = r.Path(cmp.Or(spec.Dir, r.options.Root))
	if r.needsOwnContainer(spec) {
		return r.startSkill(ctx, spec)
	}
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	defer r.unlock()
	for again := false; ; again = true {
		if err := r.prepare(ctx, spec.Mounts); err != nil {
			return nil, err
		}
		p, err := r.session.start(ctx, spec)
		if again || !errors.Is(err, tether.ErrNotSent) || ctx.Err() != nil {
			return p, err
		}
		r.detach()
	}
}

// use keeps the workspace's folders from being reclaimed until Close. It needs the turn.
func (r *Runner) use() (err error) {
	if r.life.Err() != nil {
		return proc.ErrClosed
	}
	if r.release == nil && r.options.Use != nil {
		r.release, err = r.options.Use()
	}
	return err
}

// prepare leaves a session whose container has the mounts. Other changes, such as a new
// repository, wait until no process would be ended by them.
func (r *Runner) prepare(ctx context.Context, mounts []sandbox.Mount) error {
	if err := r.use(); err != nil {
		return err
	}
	s := r.session
	usable := s != nil && s.Alive()
	if s != nil && !usable {
		// Podman stops a container before it removes it, and loses track of one that is started in between.
		time.Sleep(time.Second)
	}
	for _, m := range mounts {
		if !slices.Contains(r.extra, m) {
			r.extra = append(r.extra, m)
		}
		usable = usable && r.has(s.container.plan, m)
	}
	if usable && s.Idle() {
		want, err := r.plan(s.container.plan.GitConfig, sandbox.Limits{}, r.extra)
		usable = err == nil && s.container.plan.serves(want) && !s.container.lostGuard(want.repository)
	}
	if usable && s.network != nil {
		// If this fails because the container has just stopped, a new session mends that.
		usable = s.network.revive(ctx) == nil
	}
	if usable {
		return nil
	}
	r.detach()
	api, err := connect(ctx, r.options)
	if err != nil {
		return err
	}
	// A removal ends the running command first, so the next one can meet the container half gone.
	r.session, err = r.open(ctx, api)
	for tries := 0; tries < 10 && vanishing(err) && ctx.Err() == nil; tries++ {
		time.Sleep(200 * time.Millisecond)
		r.session, err = r.open(ctx, api)
	}
	if err != nil {
		api.close()
		return fmt.Errorf("start the Podman sandbox: %w", err)
	}
	if !r.swept {
		r.swept = true
		r.sweep(ctx, api)
	}
	return nil
}

// vanishing goes by Podman's words, because it gives most of these failures the status 500.
func vanishing(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && slices.ContainsFunc([]string{"no such container", "container state improper", "has already been removed"},
		func(sign string) bool { return strings.Contains(failure.Message, sign) })
}

func (r *Runner) open(ctx context.Context, api *api) (*session, error) {
	c, repository, err := r.bringUp(ctx, api)
	if err != nil {
		return nil, err
	}
	s := &session{api: api, container: c, repository: repository}
	if err := r.join(ctx, s, ""); err != nil {
		return nil, err
	}
	return s, nil
}

func (r *Runner) detach() {
	if r.session != nil {
		r.leave(r.session)
		r.session.api.close()
		r.session = nil
	}
}

// Close kills the processes that r started, and leaves only the workspace's container running.
func (r *Runner) Close() {
	r.end()
	r.turn <- struct{}{}
	defer r.unlock()
	r.detach()
	r.skills.Wait()
	if r.release != nil {
		r.release()
		r.release = nil
	}
}
