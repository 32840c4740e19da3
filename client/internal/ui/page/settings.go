package page

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
	"github.com/agent-code/agent-code/shared/protocol"
)

const keysSetting = "openai_api_keys"

func settings(ctx context.Context, env *Env, at Address) (Page, error) {
	p := Page{Title: "Settings", Lead: "Saved in " + env.Settings.User.Path, Search: "Find a setting"}
	target, _ := env.Settings.Target() // What is missing shows as such.
	// keys has the setting behind each title. The manual and error messages name a setting by its key, so that finds it too.
	keys := map[string]string{"Provider and key": "provider", "Model": "openai_model", "Sync": "cloud_sync", "Registry": "registry"}
	field := func(key, title string) Row {
		keys[title] = key
		found, _ := config.FindField(key)
		return settingRow(env, found, title)
	}
	groups := []Section{
		{Title: "Model", Rows: []Row{
			{Title: "Provider and key", Detail: target.Origin(), Meta: target.Preset.Label, Open: ChooseProvider()},
			{Title: "Model", Detail: "Pick one from the provider's list", Meta: cmp.Or(target.Model, "none"), Open: ChooseModel()},
			field(keysSetting, "Keys"), field("reasoning_effort", "Reasoning effort"),
		}},
		{Title: "Permissions", Rows: []Row{field("permission_mode", "Mode"), field("permissions.allow", "Allowed"), field("permissions.deny", "Denied")}},
		{Title: "Sandbox", Rows: []Row{field("sandbox.kind", "Kind"), field("sandbox.network", "Network"), containerRow(env)}},
		{Title: "SSH", Rows: []Row{sshRow(env)}},
		{Title: "Registry and sync", Rows: append(syncRows(env), personalRows(ctx, env)...)},
		{Title: "More"},
	}
	titled := slices.Collect(maps.Values(keys))
	for _, other := range config.Fields() {
		if more := &groups[len(groups)-1]; !slices.Contains(titled, other.Key) && other.Kind != reflect.Map {
			more.Rows = append(more.Rows, settingRow(env, other, other.Key))
		}
	}
	for _, group := range groups {
		if group.Rows = slices.DeleteFunc(group.Rows, func(r Row) bool { return !Matches(at.Query, group.Title, r.Title, r.Detail, keys[r.Title]) }); len(group.Rows) > 0 {
			p.Sections = append(p.Sections, group)
		}
	}
	if p.Sections == nil {
		p.Sections = []Section{{Empty: "No setting matches."}}
	}
	return p, nil
}

func settingRow(env *Env, field config.Field, title string) Row {
	value := settingText(field.Get(&env.Settings.Settings))
	row := Row{Title: title, Detail: strings.ToUpper(field.Help[:1]) + field.Help[1:], Meta: cmp.Or(value, "not set")}
	if field.Secret && value != "" {
		row.Meta, value = "saved", ""
	}
	if strings.HasPrefix(field.Key, "permissions.") {
		// The files' rules add up, and a form changes only one file's.
		value = settingText(field.Get(&env.Settings.Source(field.Key).Settings))
	}
	if origin, err := env.Settings.KeyOrigin(); field.Key == keysSetting && err == nil {
		row.Detail = "API keys for " + origin + ", used in turn. Other endpoints keep theirs"
	}
	changed := Done{Reload: true, Reopen: setup.HeldFixed(field.Key), Changed: []string{field.Key}}
	row.Open = act("", "Saving", func(ctx context.Context, env *Env) (Done, error) {
		if err := editSetting(ctx, env, field, row, value); err != nil {
			return Done{}, err
		}
		return changed, nil
	})
	if env.Settings.Source(field.Key).Has(field.Key) {
		row.Actions = []*Action{act("x", "Reset", func(ctx context.Context, env *Env) (Done, error) {
			if err := ask.Confirm(ctx, env.Asker, "Reset "+title+"?", lostByReset(ctx, env, field)); err != nil {
				return Done{}, err
			}
			return changed, env.Settings.Set(ctx, field.Key, nil)
		})}
	}
	if env.Settings.Overridden(field.Key) {
		row.Tags = []Tag{{"for this run", Warn}}
	}
	return row
}

// lostByReset says what resetting a setting takes away.
func lostByReset(ctx context.Context, env *Env, field config.Field) string {
	file := env.Settings.Source(field.Key)
	switch {
	case field.Key == keysSetting:
		return strings.Join(append([]string{"This deletes the saved keys of every endpoint."}, env.Settings.KeyOrigins(ctx)...), "\n  ")
	case field.Secret:
		return "This deletes the saved secret."
	}
	return fmt.Sprintf("This removes %s = %s from %s.", field.Key, settingText(field.Get(&file.Settings)), file.Path)
}

// settingText is a value as config.Field.Parse reads it back.
func settingText(value any) string {
	items, isList := value.([]string)
	switch {
	case value == 0, value == 0.0:
		return ""
	case !isList:
		return fmt.Sprint(value)
	case slices.ContainsFunc(items, func(item string) bool { return strings.ContainsAny(item, ",[") }):
		encoded, _ := json.Marshal(items)
		return string(encoded)
	}
	return strings.Join(items, ", ")
}

func editSetting(ctx context.Context, env *Env, field config.Field, row Row, value string) error {
	options := field.Choices
	if field.Kind == reflect.Bool {
		options = []string{"true", "false"}
	}
	if offered := choices(options...); offered != nil {
		if field.Key == "permission_mode" {
			offered = modeChoices()
		}
		chosen, err := env.pick(ctx, Dialog{Title: row.Title, Detail: row.Detail + ".", Choices: offered, Current: value})
		if err != nil {
			return err
		}
		return env.Settings.SetText(ctx, field, chosen)
	}
	input := Field{Value: value, Secret: field.Secret}
	if field.Kind == reflect.Slice {
		input.Hint = "with commas between them"
	}
	return env.insist(ctx, row.Title, row.Detail+".", []Field{input}, func(values []string) error {
		switch {
		case values[0] == "" && field.Secret:
			return nil
		case values[0] == "":
			return env.Settings.Set(ctx, field.Key, nil)
		case field.Secret:
			if err := needSecretStore(ctx, env); err != nil {
				return err
			}
		}
		return env.Settings.SetText(ctx, field, values[0])
	})
}

func containerRow(env *Env) Row {
	row := Row{Title: "Status", Detail: "See what confines commands here", Open: act("", "Checking the sandbox", func(ctx context.Context, env *Env) (Done, error) {
		sandbox, err := env.Sandbox(ctx)
		if err != nil {
			return Done{}, err
		}
		return Done{Say: "Sandbox: " + sandbox.String()}, nil
	})}
	row.Meta = env.Status.SandboxLabel()
	row.Detail = cmp.Or(env.Status.SandboxWarning(), row.Detail)
	container := func(key, label, doing string, do func(*podman.Runner, context.Context) error) *Action {
		return act(key, label, func(ctx context.Context, env *Env) (Done, error) {
			progress.Report(ctx, progress.Update{Label: doing})
			status, err := env.WithContainer(ctx, do)
			if err != nil {
				return Done{}, err
			}
			return Done{Say: fmt.Sprintf("The container %s is %s.", status.Container, status.State)}, nil
		})
	}
	if env.Settings.Sandbox.Kind == toolset.Podman {
		row.Actions = []*Action{
			container("s", "Start", "Starting the container", (*podman.Runner).Up),
			container("t", "Stop", "Stopping the container", (*podman.Runner).Down),
		}
	}
	return row
}

func sshRow(env *Env) Row {
	row := Row{Title: "Link to SSH", Detail: "Give the agent a shell on another machine", Meta: cmp.Or(env.Status.Linked, "not linked")}
	row.Open = act("", "Linking", func(ctx context.Context, env *Env) (Done, error) {
		values, err := env.form(ctx, row.Title, "Your SSH settings, keys and known hosts are used.", Field{Label: "Machine", Hint: "user@host:port"})
		if err != nil || values[0] == "" {
			return Done{}, err
		}
		return typed("/ssh " + values[0]), nil
	})
	if env.Status.Linked != "" {
		row.Actions = []*Action{submit("x", "Unlink", "/ssh off")}
	}
	return row
}

// ChooseMode changes the permission mode of the chat in view.
func ChooseMode() *Action {
	return act("", "Changing the mode", func(ctx context.Context, env *Env) (Done, error) {
		chosen, err := env.pick(ctx, Dialog{Title: "What may the agent do unasked?", Current: string(env.Status.Mode), Choices: modeChoices()})
		return Done{Mode: protocol.Mode(chosen)}, err
	})
}

func modeChoices() []Choice {
	all := choices("plan", "ask", "accept-edits", "confined", "auto", "bypass")
	notes := []string{
		"read, and change nothing", "read; it asks before a change", "edit files in the workspace",
		"what the sandbox confines and undo can take back", "edit, and run commands in the sandbox",
		"anything, without a sandbox",
	}
	for i, note := range notes {
		all[i].Note = note
	}
	return all
}
