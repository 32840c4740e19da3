package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Withdrawn is a release that has just been.
type Withdrawn struct {
	Ref     string        `json:"ref"`
	Version skill.Version `json:"version"`
	trust.Withdrawal
}

// Withdraw yanks, deletes or revokes what ref names: without a range, every version. A bare
// name is the person's own skill.
func (s *Store) Withdraw(ctx context.Context, ref skill.Ref, withdrawal trust.Withdrawal) ([]Withdrawn, error) {
	session, err := s.Registry.Session(ctx)
	if err != nil {
		return nil, err
	}
	ref.Publisher = cmp.Or(ref.Publisher, session.Nickname)
	namespace, err := session.Namespace(ctx, ref.Publisher)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(namespace.Readable(ref.Name), func(r trust.Release) bool { return ref.Range == "" || ref.Allows(r.Version) }) {
		return nil, fmt.Errorf("%s has no release %s", s.Registry.URL, ref)
	}
	done := []Withdrawn{}
	var names []string
	releases := namespace.Withdrawable(ref, withdrawal.Level)
	for _, release := range releases {
		done, names = append(done, Withdrawn{release.Ref(), release.Version, withdrawal}), append(names, release.String())
	}
	if len(done) == 0 {
		return done, nil
	}
	effect := map[trust.Level]string{
		trust.Yanked:  "They will not be chosen for new installs. Lock files still get them.",
		trust.Deleted: "Their files will be removed from the registry. Installed copies keep working.",
		trust.Revoked: "Their files will be removed from the registry, and installed copies switched off.",
	}[withdrawal.Level]
	question := fmt.Sprintf("Mark these as %s? It cannot be undone.", withdrawal.Level)
	if err := ask.Confirm(ctx, s.Asker, question, strings.Join(names, "\n")+"\n"+effect); err != nil {
		return nil, err
	}
	if err := session.Withdraw(ctx, releases, withdrawal); err != nil {
		return nil, fmt.Errorf("%s is not %s: %w", ref, withdrawal.Level, err)
	}
	return done, nil
}
