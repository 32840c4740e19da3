package adopt

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// codexServer is an entry of mcp_servers in config.toml.
type codexServer struct {
	Command, Cwd, URL string
	Args              []string
	Env               map[string]string
	Enabled           *bool
	// EnvVars has names, or tables with a name.
	EnvVars       []any             `toml:"env_vars"`
	TokenVariable string            `toml:"bearer_token_env_var"`
	Headers       map[string]string `toml:"http_headers"`
	EnvHeaders    map[string]string `toml:"env_http_headers"`
	Timeout       float64           `toml:"tool_timeout_sec"`
	EnabledTools  []string          `toml:"enabled_tools"`
	DisabledTools []string          `toml:"disabled_tools"`
}

func (s codexServer) config() mcp.Config {
	c := mcp.Config{
		Command: s.Command, Args: s.Args, Cwd: s.Cwd, URL: s.URL, Env: map[string]string{}, Headers: map[string]string{},
		TimeoutSeconds: int(s.Timeout), Disabled: s.Enabled != nil && !*s.Enabled,
	}
	for _, variable := range s.EnvVars {
		if table, isTable := variable.(map[string]any); isTable {
			variable = table["name"]
		}
		if name, _ := variable.(string); name != "" {
			c.Env[name] = "${" + name + ":-}"
		}
	}
	maps.Copy(c.Env, s.Env)
	maps.Copy(c.Headers, s.Headers)
	for header, variable := range s.EnvHeaders {
		c.Headers[header] = "${" + variable + "}"
	}
	if s.TokenVariable != "" {
		c.Headers["Authorization"] = "Bearer ${" + s.TokenVariable + "}"
	}
	return c
}

// codexFolders returns the person's, and the project's if there is one.
func (f *finder) codexFolders() []string {
	own := f.settings.Paths.Codex
	project := filepath.Join(workspace.TopOf(workspace.InMainCheckout(f.root), f.settings.Paths.Home), ".codex")
	if project == own || !exists(project) {
		return []string{own}
	}
	return []string{own, project}
}

func (f *finder) codex(rules []prefixRule) {
	f.codexRules(rules)
	f.hooks(filepath.Join(f.settings.Paths.Codex, "hooks.json"))
	for i, dir := range f.codexFolders() {
		f.codexConfig(filepath.Join(dir, "config.toml"), i > 0)
		if agents := filepath.Join(dir, "agents"); exists(agents) {
			f.add(Item{Kind: Setting, Text: "its agents", File: agents, OfProject: i > 0, Left: "only Claude Code's are read"})
		}
	}
}

func (f *finder) codexRules(all []prefixRule) {
	for _, rule := range all {
		switch rule.decision {
		case "allow":
			f.allow(rule.Item)
		case "forbidden":
			f.deny(rule.Item)
		default:
			rule.Kind, rule.Left = Setting, noAskRules
			f.add(rule.Item)
		}
	}
}

func (f *finder) codexConfig(path string, ofProject bool) {
	var settings struct {
		Servers map[string]codexServer `toml:"mcp_servers"`
	}
	text, err := config.ReadText(path)
	var found toml.MetaData
	if err == nil {
		found, err = toml.Decode(string(text), &settings)
	}
	if err != nil {
		if !isMissing(err) {
			f.unreadable(path, err)
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		f.codexServer(Item{File: path, OfProject: ofProject}, name, settings.Servers[name])
	}
	for _, left := range [][2]string{
		{"approval_policy", "the setting permission_mode does that"}, {"sandbox_mode", "the setting sandbox.kind does that"},
		{"notify", "both interfaces notify you themselves"}, {"hooks", "only hooks.json is read"},
		{"developer_instructions", "put them into your AGENTS.md"}, {"project_doc_fallback_filenames", "only the usual names are read"},
		{"skills", "`agent-code skills disable` switches one off here"},
	} {
		if found.IsDefined(left[0]) {
			f.add(Item{Kind: Setting, Text: left[0], File: path, OfProject: ofProject, Left: left[1]})
		}
	}
}

func (f *finder) codexServer(item Item, name string, server codexServer) {
	var problem error
	switch {
	case item.OfProject:
		problem = errors.New("a project's servers belong in its " + mcp.ProjectFile)
	case len(server.EnabledTools) > 0:
		problem = errors.New("enabled_tools has no counterpart, so it would get all its tools; add it yourself")
	}
	f.server(item, name, server.config(), problem)
	if problem == nil {
		for _, tool := range server.DisabledTools {
			f.deny(Item{Text: permission.ForServerTool(name, tool), File: item.File})
		}
	}
}
