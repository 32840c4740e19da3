package podman

import (
	"context"
	"slices"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/tether"
)

// session is one Runner's use of a running container.
type session struct {
	api        *api
	container  container
	repository boundary.Repository
	// company is that of the limits that the container was made for.
	company string

	*tether.Tether
	// network is nil unless it is filtered.
	network *network
}

// join makes a session ready for commands. The container runs finally when the session is over.
func (r *Runner) join(ctx context.Context, s *session, finally string) (err error) {
	s.Tether, err = s.api.attach(ctx, s.container.ID, finally)
	if err != nil {
		return err
	}
	if s.container.plan.Filtered {
		s.network, err = r.openNetwork(ctx, s)
		if err != nil {
			s.Close()
			return err
		}
	}
	r.sessions.Store(s, nil)
	return nil
}

// leave kills what the session has started.
func (r *Runner) leave(s *session) {
	r.sessions.Delete(s)
	s.Close()
	if s.network != nil {
		s.network.close()
	}
}

// start takes a spec whose Dir is the container's.
func (s *session) start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	leaveGateway := func() {}
	if s.network != nil && spec.Guard != nil {
		proxy, leave, err := s.network.gateway.Enter(spec.Guard, environ.Of(spec.Env))
		if err != nil {
			return nil, err
		}
		// The proxy outranks one that sandbox.env passes on, which cannot be reached.
		spec.Env, leaveGateway = slices.Concat(spec.Env, proxy), sync.OnceFunc(leave)
	}
	p, err := s.Start(ctx, spec, func(gone bool) {
		s.repository.Sweep()
		if gone {
			leaveGateway()
		}
	})
	if err != nil {
		leaveGateway()
	}
	return p, err
}
