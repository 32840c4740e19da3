package manage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Outdated is an installed skill that has a newer release, or has been withdrawn.
type Outdated struct {
	library.Installed
	// Wanted is what an update gives: the highest version in the skill's range. Latest ignores the range.
	Wanted    skill.Version     `json:"wanted"`
	Latest    skill.Version     `json:"latest"`
	Withdrawn *trust.Withdrawal `json:"withdrawn,omitempty"`

	store     *Store
	namespace *trust.Namespace
	release   trust.Release
}

// Outdated compares skills with their registries' logs. One that fails does not hide the others.
func (in *Installer) Outdated(ctx context.Context, skills []library.Installed, prereleases bool) ([]Outdated, error) {
	var all []Outdated
	failures := map[string]error{}
	for _, installed := range skills {
		if installed.Damaged != "" {
			failures[string(installed.Name)] = errors.New(installed.Damaged)
		}
		if installed.Ref == "" || failures[installed.LogKey] != nil {
			continue
		}
		store, err := in.storeOf(ctx, installed.Pin)
		if err != nil {
			failures[installed.LogKey] = err
			continue
		}
		o, err := store.compare(ctx, installed, prereleases)
		if err != nil {
			failures[installed.Ref] = err
		} else if o.Wanted != o.Version || o.Latest.Compare(o.Version) > 0 || o.Withdrawn != nil {
			all = append(all, o)
		}
	}
	return all, errors.Join(slices.Collect(maps.Values(failures))...)
}

func (s *Store) compare(ctx context.Context, installed library.Installed, prereleases bool) (Outdated, error) {
	o := Outdated{Installed: installed, Wanted: installed.Version, Latest: installed.Version, store: s}
	ref, err := skill.ParseRef(installed.Ref)
	if err != nil {
		return o, err
	}
	if o.namespace, err = s.readable(ctx, ref); err != nil {
		return o, err
	}
	if current, _ := s.received(ctx, o.namespace, ref.Name, installed.Pin); current.Withdrawal.Level != "" {
		o.Withdrawn = &current.Withdrawal
	}
	releases := o.namespace.Readable(ref.Name)
	if len(releases) == 0 {
		s.show(fmt.Sprintf("%s gets no updates: it is private, and this machine may not read it, or the registry has lost it", ref.Path()))
	}
	prereleases = prereleases || installed.Range == "" && trust.OnlyPrereleases(releases)
	ranged := skill.Ref{Range: installed.Range}
	for _, release := range releases {
		// Only a withdrawn release is left for a lower one.
		if release.Withdrawal.Level != "" || o.Withdrawn == nil && release.Version.Compare(installed.Version) <= 0 {
			continue
		}
		if prereleases || !release.Version.Prerelease() {
			o.Latest = release.Version
		}
		// Asked for, a pre-release is in a range if the release that it leads to is.
		if ranged.Allows(release.Version) || prereleases && release.Version.Prerelease() && !pinned(installed.Range) && ranged.Allows(release.Version.NextPatch()) {
			o.Wanted, o.Latest, o.release = release.Version, release.Version, release
		}
	}
	return o, nil
}

// pinned reports whether a range is one version.
func pinned(versions string) bool {
	version, err := skill.ParseVersion(versions)
	return err == nil && string(version) == strings.TrimPrefix(versions, "v")
}

// Update installs the wanted versions. For each it first shows the diff and the new findings, and
// asks. Wider permissions are a question of their own. A skill with local edits is left as it is.
func (in *Installer) Update(ctx context.Context, outdated []Outdated) ([]library.Outcome, error) {
	outdated = slices.DeleteFunc(slices.Clone(outdated), func(o Outdated) bool { return o.Wanted == o.Version })
	return each(ctx, "Updating", outdated, func(o Outdated) (library.Outcome, error) {
		request, err := o.store.request(o.release, o.namespace, o.Name, o.Range, append([]string{}, o.Agents...))
		if err != nil {
			return library.Outcome{}, err
		}
		var narrowing string
		request.Permit = func(grant library.Grant) error {
			if len(grant.Change.Wider) == 0 && len(grant.Change.Narrower) > 0 {
				narrowing = "\n" + DescribeGrant(o.release.String(), grant)
			}
			return ConfirmWidening(ctx, in.Asker, o.release.String(), grant)
		}
		request.Review = func(files fs.FS, manifest bundle.Manifest, old *library.Installed) error {
			changes, err := describeUpdate(o.release.String(), files, manifest, old)
			if err != nil {
				return err
			}
			text := fmt.Sprintf("Update %s from %s to %s?", o.Ref, o.Version, o.Wanted)
			return ask.Confirm(ctx, in.Asker, text, changes+narrowing)
		}
		outcome, err := o.store.locked(ctx, request, func(r library.Request) (library.Outcome, error) { return in.Library.Install(ctx, r) })
		if edited, ok := errors.AsType[*library.EditedError](err); ok {
			err = fmt.Errorf("%s was not updated: %w\n  %s\n`%s` installs it and keeps the edited copy aside.",
				o.Name, edited, strings.ReplaceAll(edited.Changes.Error(), "\n", "\n  "), o.InstallCommand())
		}
		return outcome, err
	})
}
