package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/skill"
)

func install(key, label string, seen manage.Details, ref skill.Ref, project bool) *Action {
	return act(key, label, func(ctx context.Context, env *Env) (Done, error) {
		s, err := env.Store(ctx, project)
		if err != nil {
			return Done{}, err
		}
		if now, err := s.Info(ctx, ref); err != nil || now.Digest != seen.Digest {
			return Done{}, cmp.Or(err, fmt.Errorf("%s has a new version, %s; look at that before you install it", now.Ref, now.Version))
		}
		outcomes, err := s.Install(ctx, []skill.Ref{ref}, manage.InstallOptions{})
		return changedSkills("Installed", outcomes), err
	})
}

func changedSkills(verb string, outcomes []library.Outcome) Done {
	var lines []string
	for _, outcome := range outcomes {
		lines = append(append(lines, fmt.Sprintf("%s %s.", verb, outcome.Installed)), outcome.Unlinked...)
		if outcome.EditsKeptAt != "" {
			lines = append(lines, "The copy with your edits is now in "+outcome.EditsKeptAt+".")
		}
	}
	return Done{Say: strings.Join(lines, "\n"), Reload: lines != nil, Sync: lines != nil}
}

// update takes nil for every skill.
func update(key, label string, only *library.Installed) *Action {
	return act(key, label, func(ctx context.Context, env *Env) (Done, error) {
		var updated []library.Outcome
		var failure error
		for _, installer := range env.Installers() {
			all, err := installer.InUse()
			all = slices.DeleteFunc(all, func(i library.Installed) bool { return only != nil && i.Path != only.Path })
			outdated, compareErr := installer.Outdated(ctx, all, false)
			outcomes, updateErr := installer.Update(ctx, outdated)
			updated, failure = append(updated, outcomes...), errors.Join(failure, err, compareErr, updateErr)
		}
		env.EnforceRevocations(ctx)
		if updated == nil && failure == nil {
			return Done{Say: "There is nothing newer in the range that was installed."}, nil
		}
		return changedSkills("Updated to", updated), failure
	})
}

func remove(installed library.Installed) *Action {
	return act("x", "Remove", func(ctx context.Context, env *Env) (Done, error) {
		if err := ask.Confirm(ctx, env.Asker, fmt.Sprintf("Remove %s?", installed), installed.Path); err != nil {
			return Done{}, err
		}
		outcome, err := env.InstallerIn(installed.Project).Remove(ctx, installed)
		if err != nil {
			return Done{}, err
		}
		return changedSkills("Removed", []library.Outcome{outcome}), nil
	}).toned(Bad)
}
