// Package podman runs commands in one persistent container per workspace.
//
// A container's mounts and network are fixed when it is made. When they have to change, its
// files are committed to an image and it is made again from that, so added packages stay.
package podman

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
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
	Network        bool
	// Readable folders are mounted if they exist.
	Readable []string
	// Hidden folders look empty even if they lie in the workspace.
	Hidden []string
	// DataDir holds the skills' data folders. The container has only those that Data lists at the
	// time, which are made if need be, and are writable. Data may be nil.
	DataDir string
	Data    func(context.Context) []string
}

// Runner is a sandbox.Runner. The container outlives it; its processes do not.
type Runner struct {
	options Options
	name    string
	// turn is a lock that a caller can give up waiting for. It guards the fields below.
	turn   chan struct{}
	closed bool
	// extra are the mounts that processes have asked for beyond the options.
	extra   []sandbox.Mount
	session *session
}

// session is the use of one running container.
type session struct {
	*tether.Tether
	api        *api
	container  container
	repository boundary.Repository
}

// New does no work.
func New(o Options) *Runner {
	o.Image = cmp.Or(o.Image, DefaultImage)
	return &Runner{options: o, name: "agent-code-" + digest(o.Root), turn: make(chan struct{}, 1)}
}

// Enforced says what the Runner keeps to.
func (r *Runner) Enforced() sandbox.Enforced {
	enforced := sandbox.Enforced{Network: sandbox.NoNetwork, GitHooks: true}
	if r.options.Network {
		enforced.Network = sandbox.Open
	}
	return enforced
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
	if err := r.lock(ctx); err != nil {
		return nil, err
	}
	defer r.unlock()
	spec.Dir = r.Path(cmp.Or(spec.Dir, r.options.Root))
	for again := false; ; again = true {
		if err := r.prepare(ctx, spec.Mounts); err != nil {
			return nil, err
		}
		p, err := r.session.Start(ctx, spec, r.session.repository.Sweep)
		if again || !errors.Is(err, tether.ErrNotSent) || ctx.Err() != nil {
			return p, err
		}
		r.detach()
	}
}

// prepare leaves a session whose container has the mounts. Other changes, such as a new
// repository, wait until no process would be ended by them.
func (r *Runner) prepare(ctx context.Context, mounts []sandbox.Mount) error {
	if r.closed {
		return proc.ErrClosed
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
		usable = usable && s.container.plan.shows(r.Path(m.Path), m.Writable)
	}
	if usable && s.Idle() {
		want, repository := r.plan(ctx, s.container.plan.GitConfig)
		usable = s.container.plan.serves(want) && !s.container.lostGuard(repository)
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
	t, err := api.attach(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	return &session{t, api, c, repository}, nil
}

func (r *Runner) detach() {
	if r.session != nil {
		r.session.Close()
		r.session.api.close()
		r.session = nil
	}
}

// Close kills the processes that r started, and leaves the container running.
func (r *Runner) Close() {
	r.turn <- struct{}{}
	defer r.unlock()
	r.closed = true
	r.detach()
}
