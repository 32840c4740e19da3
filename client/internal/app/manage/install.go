package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// InstallOptions apply to every skill of one install.
type InstallOptions struct {
	// As is the name to install under, instead of the skill's own.
	As skill.Name
	// Agents are the other agents to link to. Without any, the setting says.
	Agents []string
}

// Install installs each skill on its own, so that one failure does not stop the others.
// It returns those that are now in place, and the failures joined.
func (s *Store) Install(ctx context.Context, refs []skill.Ref, options InstallOptions) ([]library.Outcome, error) {
	if err := s.refresh(ctx); err != nil {
		return []library.Outcome{}, err
	}
	return each(ctx, "Installing", refs, func(ref skill.Ref) (library.Outcome, error) { return s.install(ctx, ref, options) })
}

// each goes on after a failure, unless the next would only wait for the registry again.
func each[T any](ctx context.Context, label string, items []T, do func(T) (library.Outcome, error)) ([]library.Outcome, error) {
	done := []library.Outcome{}
	var failures []error
	for i, item := range items {
		outcome, err := do(item)
		if err == nil {
			done = append(done, outcome)
		} else if failures = append(failures, err); ctx.Err() != nil || remote.Offline(err) {
			break
		}
		progress.Report(ctx, progress.Update{Label: label, Done: int64(i + 1), Total: int64(len(items))})
	}
	return done, errors.Join(failures...)
}

func (s *Store) install(ctx context.Context, ref skill.Ref, options InstallOptions) (library.Outcome, error) {
	release, namespace, err := s.resolve(ctx, ref)
	if err != nil {
		return library.Outcome{}, err
	}
	request, err := s.request(release, namespace, cmp.Or(options.As, release.Name), ref.Range, options.Agents)
	if err != nil {
		return library.Outcome{}, err
	}
	if ref.Publisher == "" {
		if err := ask.Confirm(ctx, s.Asker, fmt.Sprintf("The only skill called %s is %s's. Install %s?", ref.Name, release.Publisher, release), ""); err != nil {
			return library.Outcome{}, err
		}
	}
	if ref.Range == "" && release.Version.Prerelease() {
		s.show(fmt.Sprintf("%s has only pre-releases, of which %s is the newest", release.Ref(), release.Version))
	}
	request.Permit = permitInstall(ctx, s.Asker, s.Tell, release.String())
	request.Review = func(files fs.FS, manifest bundle.Manifest, _ *library.Installed) error {
		return s.reviewFindings(ctx, release.String(), files, manifest)
	}
	return s.locked(ctx, request, func(request library.Request) (library.Outcome, error) {
		return despiteEdits(ctx, s.Asker, release.String(), request, func(r library.Request) (library.Outcome, error) { return s.Library.Install(ctx, r) })
	})
}

// despiteEdits offers to move an edited copy aside.
func despiteEdits(ctx context.Context, asker ask.Asker, what string, request library.Request, install func(library.Request) (library.Outcome, error)) (library.Outcome, error) {
	outcome, err := install(request)
	if edited, ok := errors.AsType[*library.EditedError](err); ok {
		if err := ask.Confirm(ctx, asker, fmt.Sprintf("%v. Move that copy aside and install %s?", edited, what), edited.Changes.Error()); err != nil {
			return library.Outcome{}, err
		}
		request.SetEditsAside = true
		outcome, err = install(request)
	}
	if _, taken := errors.AsType[*library.NameTakenError](err); taken {
		err = fmt.Errorf("cannot install %s: %w", what, err)
	}
	return outcome, err
}

// request is the one way to an install, so that none passes the person's list of publishers.
func (s *Store) request(release trust.Release, namespace *trust.Namespace, name skill.Name, versions string, agents []string) (library.Request, error) {
	// Each file's list holds, so that a project cannot widen the person's.
	for _, file := range s.Settings.Files() {
		allowed := file.Settings.AllowedPublishers
		if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(p string) bool { return strings.EqualFold(p, string(release.Publisher)) }) {
			return library.Request{}, fmt.Errorf("%s was not installed: %s is not among the allowed_publishers in %s", release, release.Publisher, file.Path)
		}
	}
	if agents == nil {
		agents = s.Settings.Agents
	}
	return library.Request{
		Registry: s.Registry.Client, LogKey: s.Registry.LogKey, Release: release, Name: name, Range: versions, Agents: agents,
		Signed: func(digest bundle.Digest) bool {
			return slices.ContainsFunc(namespace.Releases(release.Name), func(r trust.Release) bool { return r.Binds(digest) })
		},
	}, library.CheckAgents(agents)
}

// pinned prepares to install exactly that release, which may be yanked. The log is refreshed once for a Store.
func (s *Store) pinned(ctx context.Context, pin library.Pin, agents []string) (library.Request, error) {
	ref, err := skill.ParseRef(pin.Ref)
	if err == nil {
		_, err = skill.ParseName(string(pin.Name))
	}
	if err == nil && s.namespaces == nil {
		err = s.refresh(ctx)
	}
	if err != nil {
		return library.Request{}, err
	}
	namespace, err := s.namespace(ctx, ref.Publisher)
	if err != nil {
		return library.Request{}, err
	}
	release, found := s.received(ctx, namespace, ref.Name, pin)
	switch {
	case !found:
		return library.Request{}, remote.Unverified("%s failed verification: the log of %s has no such release\nIt was not installed.", pin, s.Registry.URL)
	case !release.Binds(pin.Digest):
		return library.Request{}, remote.Unverified("%s failed verification: it is pinned as %s, and the log says otherwise\nIt was not installed.", pin, pin.Digest)
	case release.Withdrawal.Level.AtLeast(trust.Deleted):
		return library.Request{}, &WithdrawnError{release}
	case release.Withdrawal.Level != "":
		s.show(fmt.Sprintf("%s is %s", release, release.Withdrawal))
	}
	release.Digest = pin.Digest
	return s.request(release, namespace, pin.Name, pin.Range, agents)
}

// InstallPinned installs that release or fails, and asks nothing. One that widens the installed
// version's permissions fails with a *library.WidenedError.
func (s *Store) InstallPinned(ctx context.Context, pin library.Pin) (library.Outcome, error) {
	request, err := s.pinned(ctx, pin, nil)
	if err != nil {
		return library.Outcome{}, err
	}
	return s.Library.Install(ctx, request)
}
