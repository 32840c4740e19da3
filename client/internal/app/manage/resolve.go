package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// refresh starts an operation. All of it then sees the same log.
func (s *Store) refresh(ctx context.Context) error {
	s.namespaces, s.disclosed = nil, nil
	if err := s.Registry.Log.Refresh(ctx); err != nil {
		return err
	}
	s.namespaces = map[skill.Publisher]*trust.Namespace{}
	return nil
}

func (s *Store) namespace(ctx context.Context, publisher skill.Publisher) (*trust.Namespace, error) {
	if namespace := s.namespaces[publisher]; namespace != nil {
		return namespace, nil
	}
	namespace, err := s.Registry.Log.Namespace(ctx, publisher)
	if err == nil {
		s.namespaces[publisher] = namespace
	}
	return namespace, err
}

// disclose asks once for what this machine may read of a namespace's private skills.
func (s *Store) disclose(ctx context.Context, namespace *trust.Namespace) error {
	if s.disclosed == nil {
		s.disclosed = map[skill.Publisher]error{}
	}
	err, asked := s.disclosed[namespace.Name()]
	if !asked {
		err = s.Registry.Disclose(ctx, namespace)
		s.disclosed[namespace.Name()] = err
	}
	return err
}

// readable returns the namespace with all that this machine may read of one skill. A skill that is
// wholly public needs no sign-in, and one that does not work takes nothing public away.
func (s *Store) readable(ctx context.Context, ref skill.Ref) (*trust.Namespace, error) {
	namespace, err := s.namespace(ctx, ref.Publisher)
	if err != nil {
		return nil, err
	}
	public := len(namespace.Readable(ref.Name))
	if public > 0 && public == len(namespace.Releases(ref.Name)) && !hasSealedReason(namespace.Releases(ref.Name)) {
		return namespace, nil
	}
	err = s.disclose(ctx, namespace)
	if _, lied := errors.AsType[*remote.VerificationError](err); err == nil || lied || public == 0 || ctx.Err() != nil {
		return namespace, err
	}
	why, _, _ := strings.Cut(err.Error(), "\n")
	s.show(fmt.Sprintf("only the public versions of %s are considered: %s", ref.Path(), why))
	return namespace, nil
}

func hasSealedReason(releases []trust.Release) bool {
	return slices.ContainsFunc(releases, func(r trust.Release) bool { return r.Withdrawal.Sealed != "" })
}

// received finds the release that a receipt or a lock file pins, by the log alone if it can. The
// registry is asked only for what that leaves open, such as the reason for a withdrawal.
func (s *Store) received(ctx context.Context, namespace *trust.Namespace, name skill.Name, pin library.Pin) (trust.Release, bool) {
	release, found := namespace.Received(name, pin.Salt, pin.Version)
	if found && release.Withdrawal.Sealed == "" {
		return release, true
	}
	_ = s.disclose(ctx, namespace) // What the log says holds without it.
	return namespace.Received(name, pin.Salt, pin.Version)
}

// WithdrawnError refuses a release that is.
type WithdrawnError struct{ Release trust.Release }

func (e *WithdrawnError) Error() string {
	return fmt.Sprintf("%s is %s\n`agent-code manage info %s` lists the other versions.", e.Release, e.Release.Withdrawal, e.Release.Ref())
}

// resolve finds the release that ref means. If all that fit are withdrawn, it returns the
// highest with a *WithdrawnError.
func (s *Store) resolve(ctx context.Context, ref skill.Ref) (_ trust.Release, _ *trust.Namespace, err error) {
	if ref.Publisher == "" {
		if ref.Publisher, err = s.onlyPublisher(ctx, ref.Name); err != nil {
			return trust.Release{}, nil, err
		}
	}
	namespace, err := s.readable(ctx, ref)
	if err != nil {
		return trust.Release{}, nil, err
	}
	if release, found := namespace.Resolve(ref); found {
		return release, namespace, nil
	}
	releases := namespace.Readable(ref.Name)
	if len(releases) == 0 {
		return trust.Release{}, nil, s.noSuchSkill(ref)
	}
	for _, release := range slices.Backward(releases) {
		if ref.Allows(release.Version) || ref.Range == "" && trust.OnlyPrereleases(releases) {
			return release, namespace, &WithdrawnError{release}
		}
	}
	var versions []string
	for _, release := range releases[max(len(releases)-10, 0):] {
		versions = append(versions, string(release.Version))
	}
	return trust.Release{}, nil, fmt.Errorf("no version fits %s; the newest are %s\nName one, as in %s. A private version needs a sign-in that may read it.",
		ref, strings.Join(versions, ", "), releases[len(releases)-1])
}

// onlyPublisher asks the search, so the answer is only the registry's word.
func (s *Store) onlyPublisher(ctx context.Context, name skill.Name) (skill.Publisher, error) {
	found, err := s.Registry.Search(ctx, string(name), maxSearchResults)
	if err != nil {
		return "", err
	}
	var candidates []string
	var publisher skill.Publisher
	for _, listed := range found {
		if ref, err := skill.ParseRef(listed.Ref); err == nil && ref.Publisher != "" && ref.Name.Key() == name.Key() {
			candidates, publisher = append(candidates, ref.Path()), ref.Publisher
		}
	}
	switch len(candidates) {
	case 0:
		return "", s.noSuchSkill(skill.Ref{Name: name})
	case 1:
		return publisher, nil
	}
	return "", fmt.Errorf("several publishers have a skill called %s; name one of these:\n  %s", name, strings.Join(candidates, "\n  "))
}

// noSuchSkill is also the answer about a private skill that this machine may not read.
func (s *Store) noSuchSkill(ref skill.Ref) error {
	return fmt.Errorf("%s has no skill %s\nLook for it with `agent-code manage search %s`. A private skill needs a sign-in that may read it.",
		s.Registry.URL, ref.Path(), ref.Name)
}
