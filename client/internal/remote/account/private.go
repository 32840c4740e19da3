package account

import (
	"context"
	"errors"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Disclose adds to a namespace the private names, digests and reasons that this machine's sign-in
// may read, each checked against the log. It makes no request if there can be none.
func (r *Registry) Disclose(ctx context.Context, namespace *trust.Namespace) error {
	if !namespace.HasPrivate() || r.Nickname() == "" {
		return nil
	}
	session, err := r.Session(ctx)
	if err != nil {
		return err
	}
	return session.Disclose(ctx, namespace)
}

// Disclose is that of the Registry, for a sign-in that is loaded already.
func (s *Session) Disclose(ctx context.Context, namespace *trust.Namespace) error {
	if !namespace.HasPrivate() {
		return nil
	}
	disclosure, err := s.Disclosure(ctx, namespace.Name())
	if err != nil {
		return err
	}
	if err := namespace.Disclose(disclosure); err != nil {
		return remote.Unverified("the private skills of %s failed verification: %v\nTell the operator of %s.", namespace.Name(), err, s.URL)
	}
	return nil
}

// Namespace refreshes the log, and returns a namespace with this account's keys and all that it may read there.
func (s *Session) Namespace(ctx context.Context, publisher skill.Publisher) (*trust.Namespace, error) {
	namespace, err := s.Registry.Namespace(ctx, publisher, s.Nickname)
	if err != nil {
		return nil, err
	}
	return namespace, s.Disclose(ctx, namespace)
}

// WithNamingKey is Namespace, which first gives it a naming key if it has none.
func (s *Session) WithNamingKey(ctx context.Context, publisher skill.Publisher) (*trust.Namespace, error) {
	key := trust.NewNamingKey()
	err := s.Registry.submit(ctx, publisher, func(d *draft) {
		if !d.HasNamingKey() {
			d.add(trust.KindNamingKey, func(statement *trust.Statement) {
				statement.By, statement.Hash = s.By(d.Namespace), key.Hash()
			}, s.key)
		}
	}, func(ctx context.Context, notes []string) error {
		return s.AddNamingKey(ctx, notes[0], key)
	}, s.Nickname)
	if err != nil {
		return nil, err
	}
	return s.Namespace(ctx, publisher)
}

// ExplainWithheld words trust.ErrNeedsNamingKey, for a namespace that has been asked for its key.
func (s *Session) ExplainWithheld(err error) error {
	if !errors.Is(err, trust.ErrNeedsNamingKey) {
		return err
	}
	return remote.Unverified("%v, which %s does not give\nTell its operator.", err, s.URL)
}
