package manage

import (
	"context"
	"errors"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// PermissionsFlag answers the question about an update that widens a skill's permissions.
const PermissionsFlag = "--accept-permissions"

// DescribePermissions words what the skill called what may do, and what that cannot cover.
func DescribePermissions(what string, declared skill.Declaration) string {
	lines := []string{"Permissions of " + what + ":"}
	for _, term := range declared.Terms() {
		lines = append(lines, term.Label+": "+term.Text)
	}
	return strings.Join(append(lines, skill.PermissionLimits), "\n  ")
}

// DescribeGrant is DescribePermissions, followed by the differences from the version before.
func DescribeGrant(what string, grant library.Grant) string {
	text := DescribePermissions(what, grant.Declaration)
	if wider := grant.Change.Wider; len(wider) > 0 {
		text += "\nWider than before:\n  " + strings.Join(wider, "\n  ")
	}
	if narrower := grant.Change.Narrower; len(narrower) > 0 {
		text += "\nNarrower than before:\n  " + strings.Join(narrower, "\n  ")
	}
	return text
}

// ConfirmWidening asks about a grant that is wider than before, and returns nil for any other.
// A plain --yes does not answer, so that a script that updates every night cannot accept one unseen.
func ConfirmWidening(ctx context.Context, asker ask.Asker, what string, grant library.Grant) error {
	if len(grant.Change.Wider) == 0 {
		return nil
	}
	return ask.Require(ctx, asker, ask.Question{
		Text: "Give " + what + " these wider permissions?", Detail: DescribeGrant(what, grant), Flag: PermissionsFlag,
	})
}

// permitInstall returns the library.Request.Permit of an install. Hosts that a new skill would reach
// without a question are treated as findings are: a person may say no, and a script is told and goes on.
// The function tell may be nil.
func permitInstall(ctx context.Context, asker ask.Asker, tell func(string), what string) func(library.Grant) error {
	return func(grant library.Grant) error {
		if len(grant.Change.Wider) > 0 {
			return ConfirmWidening(ctx, asker, what, grant)
		}
		text := DescribeGrant(what, grant)
		if !grant.Replaces && len(grant.NamedHosts()) > 0 {
			err := ask.Confirm(ctx, asker, "Install "+what+" with these permissions?", text)
			if _, unattended := errors.AsType[*ask.NoOneError](err); !unattended {
				return err
			}
		}
		if tell != nil {
			tell(text)
		}
		return nil
	}
}

// pinnedPermissions returns those of the release that a lock file pins, for a clone that has no receipt
// to compare an update with. One whose files are gone from the registry counts as having declared none.
func (s *Store) pinnedPermissions(ctx context.Context, pin library.Pin) (skill.Permissions, error) {
	if pinned, present := s.Library.Describe(pin); present && pinned.Check() == nil {
		return skill.ReadDeclaration(pinned.Files()).Permissions, nil
	}
	ref, err := skill.ParseRef(pin.Ref)
	if err != nil {
		return skill.Permissions{}, err
	}
	namespace, err := s.namespace(ctx, ref.Publisher)
	if err != nil {
		return skill.Permissions{}, err
	}
	release, found := s.received(ctx, namespace, ref.Name, pin)
	if !found || !release.Binds(pin.Digest) || release.Withdrawal.Level.AtLeast(trust.Deleted) {
		return skill.Permissions{}, nil
	}
	release.Digest = pin.Digest
	declared, err := s.declarationOf(ctx, release)
	return declared.Permissions, err
}

// declarationOf reads a release's permissions from its verified files, and not from the registry's word.
func (s *Store) declarationOf(ctx context.Context, release trust.Release) (skill.Declaration, error) {
	files, remove, err := s.fetch(ctx, release)
	if err != nil {
		return skill.Declaration{}, err
	}
	defer remove()
	return skill.ReadDeclaration(files), nil
}
