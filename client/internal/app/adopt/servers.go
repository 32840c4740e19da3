package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/app/setup"
)

// server adds an MCP server. The values of its variables and headers are never shown.
func (f *finder) server(item Item, name string, config mcp.Config, problem error) {
	server, shown := setup.NewServerOf(name, config), config
	shown.Args = setup.HideArguments(config.Args)
	item.Kind, item.Text = Server, name+" = "+shown.Target()
	problem = cmp.Or(problem, server.CheckName(), config.Check())
	if given := slices.Concat(slices.Sorted(maps.Keys(config.Env)), slices.Sorted(maps.Keys(config.Headers))); len(given) > 0 {
		item.Text += " (with " + strings.Join(given, ", ") + ")"
	}
	item.HasSecrets = len(server.SecretEnv)+len(server.SecretHeaders) > 0
	item.take = func(ctx context.Context) error { return f.settings.AddServer(ctx, server) }

	other, isTaken := f.servers[name]
	if entry := f.settings.MCPServers[name]; entry != nil {
		other, _ = mcp.Parse(entry) // Of a broken entry, the name is taken all the same.
		isTaken = true
	}
	switch {
	case isTaken && other.Target() == config.Target():
		return
	case isTaken:
		item.Left = "another server has that name"
	case problem != nil:
		item.Left = problem.Error()
	default:
		f.servers[name] = config
	}
	f.add(item)
}

func (f *finder) claudeServers(item Item, entries map[string]json.RawMessage) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		config, err := mcp.Parse(entries[name])
		f.server(item, name, config, err)
	}
}
