package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// missingSandbox takes one that was chosen by name for granted: if it cannot start, nothing runs.
func missingSandbox(ctx context.Context, a *app.App) ([]weakness, error) {
	var found []weakness
	if a.Settings.PermissionMode == string(permission.Bypass) {
		found = append(found, weakness{
			detail: "permission_mode is bypass, which asks nothing and drops the default sandbox",
			fix:    "Run `agent-code config unset permission_mode`, and give --permission-mode where it is needed.",
		})
	}
	switch a.Settings.Sandbox.Kind {
	case toolset.None:
		found = append(found, weakness{
			detail: "sandbox.kind is none, so nothing confines commands and skill code",
			fix:    "Run `agent-code config unset sandbox.kind`.",
		})
	case toolset.Auto:
		runner := a.Runner()
		defer runner.Close()
		if err := runner.Unavailable(); err != nil {
			why := from(Fail, err, "Install bubblewrap, or Podman and run `agent-code config set sandbox.kind podman`.")
			detail := "nothing confines the commands that you allow: " + why.Detail
			found = append(found, weakness{detail: detail, fix: why.Fix})
		}
	}
	return append(found, openNetwork(ctx, a)...), nil
}

// wideRules looks at the settings in force, and at the "always" answers of every folder.
func wideRules(_ context.Context, a *app.App) ([]weakness, error) {
	var found []weakness
	examine := func(text string, readings []permission.Rule, root, where, fix string) {
		for _, rule := range readings {
			if breadth := rule.Breadth(root); breadth != "" {
				detail := fmt.Sprintf("%s, %s, allows %s", text, where, breadth)
				found = append(found, weakness{detail: detail, fix: fix})
				return
			}
		}
	}
	for _, file := range a.Settings.Files() {
		for _, text := range file.Settings.Permissions.Allow {
			readings, _ := permission.ParseAllow(text) // Rules, below, reports a mistaken one.
			examine(text, readings, a.Root, "in "+file.Path,
				"Narrow or remove it there, or give the list without it to `agent-code config set permissions.allow`.")
		}
	}
	projects, unread := workspace.NewProjects(a.Settings.Paths.Config).All()
	for _, root := range slices.Sorted(maps.Keys(projects)) {
		for _, text := range projects[root].Allow {
			readings, _ := permission.ParseSaved(text) // It would stop the agent there, and so allows nothing.
			quoted := "'" + strings.ReplaceAll(root, "'", `'\''`) + "'"
			examine(text, readings, root, "an answer saved for "+root,
				"Run `agent-code --workspace "+quoted+" config untrust`, which forgets that folder's answers.")
		}
	}
	for _, name := range a.Settings.Sandbox.Env {
		if proc.IsAgentsOwn(name) {
			found = append(found, weakness{
				detail: "sandbox.env lets every command see the key in " + name,
				fix:    "Give the list without it to `agent-code config set sandbox.env`.",
			})
		}
	}
	_, mistaken := a.Settings.Rules(a.Root, nil, nil)
	return found, errors.Join(mistaken, unread)
}
