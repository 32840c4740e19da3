package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const serversSetting = "mcp_servers"

// Server is an MCP server that the settings or the project name.
type Server struct {
	Name    string `json:"name"`
	Target  string `json:"target"`
	Enabled bool   `json:"enabled"`
	// File is where its entry is.
	File string `json:"file"`
	// Problem says what is wrong with the entry.
	Problem string     `json:"problem,omitempty"`
	Config  mcp.Config `json:"-"`
}

// Servers lists them by name. The project's own, which count only if it is trusted, hide
// those of the same name in the settings. The error is about its file.
func (s *Settings) Servers(root string, trusted func() bool) (all []Server, err error) {
	servers := map[string]Server{}
	add := func(file string, entries map[string]json.RawMessage) {
		for name, entry := range entries {
			config, err := mcp.Parse(entry)
			config.Disabled = config.Disabled || slices.Contains(s.DisabledServers, name)
			server := Server{Name: name, Target: config.Target(), Enabled: !config.Disabled, File: file, Config: config}
			if err != nil {
				server.Problem = err.Error()
			}
			servers[name] = server
		}
	}
	for _, file := range s.Files() {
		add(file.Path, file.Settings.MCPServers)
	}
	if path := workspace.ProjectFile(root, mcp.ProjectFile); isThere(path) && trusted() {
		var entries map[string]json.RawMessage
		entries, err = mcp.ReadProjectFile(path)
		add(path, entries)
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		all = append(all, servers[name])
	}
	return all, err
}

// NewServer is an entry to add. The values of its secrets go to the secret store.
type NewServer struct {
	Name string
	mcp.Config
	SecretEnv, SecretHeaders map[string]string
}

// NewServerOf takes those of an entry's variables and headers for secrets that look like one.
func NewServerOf(name string, config mcp.Config) NewServer {
	secrets := func(values map[string]string) map[string]string {
		found := maps.Clone(values)
		maps.DeleteFunc(found, func(name, value string) bool { return !isPlainSecret(name, value) })
		return found
	}
	return NewServer{name, config, secrets(config.Env), secrets(config.Headers)}
}

// CheckName says why the server cannot have its name, if it cannot.
func (n NewServer) CheckName() error {
	if !regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,23}$`).MatchString(n.Name) {
		return fmt.Errorf("%q cannot name a server; use up to 24 letters, digits, - and _", n.Name)
	}
	return nil
}

// AddServer starts nothing.
func (s *Settings) AddServer(ctx context.Context, server NewServer) (err error) {
	if err := server.CheckName(); err != nil {
		return err
	}
	if s.MCPServers[server.Name] != nil {
		return fmt.Errorf("there is an MCP server called %s already; remove it first, or choose another name", server.Name)
	}
	config := server.Config
	config.Env, config.Headers = joined(config.Env, server.SecretEnv), joined(config.Headers, server.SecretHeaders)
	if err := config.Check(); err != nil {
		return fmt.Errorf("MCP server %s: %w", server.Name, err)
	}
	if config.URL != "" && len(config.Env) > 0 || config.Command != "" && len(config.Headers) > 0 {
		return fmt.Errorf("MCP server %s: variables go with a command, and headers with a URL", server.Name)
	}
	for _, pair := range [][2]map[string]string{{config.Env, server.SecretEnv}, {config.Headers, server.SecretHeaders}} {
		for name, value := range pair[1] {
			if pair[0][name], err = s.Hide(ctx, value); err != nil {
				return err
			}
		}
	}
	entry, _ := json.Marshal(config)
	return s.updateEntry(ctx, serversSetting, server.Name, func(json.RawMessage) json.RawMessage { return entry })
}

func joined(plain, secret map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, plain)
	maps.Copy(all, secret)
	return all
}

// RemoveServer also deletes its secrets.
func (s *Settings) RemoveServer(ctx context.Context, server Server) error {
	if filepath.Base(server.File) == mcp.ProjectFile {
		return fmt.Errorf("%s is the project's own, in %s; edit that file, or use `agent-code mcp disable %[1]s`", server.Name, server.File)
	}
	if err := s.EnableServer(ctx, server, true); err != nil {
		return err
	}
	return s.updateEntry(ctx, serversSetting, server.Name, func(json.RawMessage) json.RawMessage { return nil })
}

// EnableServer leaves a project's .mcp.json as it is, since that is shared with others.
func (s *Settings) EnableServer(ctx context.Context, server Server, enabled bool) error {
	if filepath.Base(server.File) == mcp.ProjectFile {
		entries, _ := mcp.ReadProjectFile(server.File) // It was just read.
		if written, _ := mcp.Parse(entries[server.Name]); enabled && written.Disabled {
			return fmt.Errorf(`%s has "disabled": true for %s; edit that file`, server.File, server.Name)
		}
	} else if written, _ := mcp.Parse(s.MCPServers[server.Name]); enabled && written.Disabled {
		err := s.updateEntry(ctx, serversSetting, server.Name, func(old json.RawMessage) json.RawMessage {
			entry, _ := sjson.DeleteBytes(old, "disabled") // It was read as an object.
			return entry
		})
		if err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(slices.Clone(s.DisabledServers), func(name string) bool { return name == server.Name })
	switch {
	case !enabled:
		return s.Set(ctx, "disabled_mcp_servers", append(others, server.Name))
	case len(others) < len(s.DisabledServers):
		return s.Set(ctx, "disabled_mcp_servers", others)
	}
	return nil
}

// Locate takes words for a URL if they are one, and otherwise for a command line.
func (n *NewServer) Locate(words []string) {
	switch {
	case len(words) == 1 && strings.Contains(words[0], "://") && n.URL == "":
		n.URL = words[0]
	case len(words) > 0:
		n.Command, n.Args = words[0], words[1:]
	}
}

// Pairs reads items such as NAME=VALUE.
func Pairs(items []string, separator string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, item := range items {
		name, value, found := strings.Cut(item, separator)
		if !found {
			return nil, fmt.Errorf("write each as NAME%sVALUE", separator)
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return pairs, nil
}
