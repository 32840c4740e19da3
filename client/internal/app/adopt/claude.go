package adopt

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// claudeSettings is what counts of a settings.json. Its deny rules hold where they lie.
type claudeSettings struct {
	permission.ClaudeFile `json:"-"`

	Permissions struct {
		Allow, Ask, AdditionalDirectories []string
		DefaultMode                       string
	}
	Env, EnabledPlugins                                map[string]any
	StatusLine, OutputStyle, Sandbox, ClaudeMdExcludes any
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (f *finder) claude(files []claudeSettings) {
	for _, file := range files {
		f.claudeRules(file.ClaudeFile, file.Permissions.Allow)
		if !file.OfProject {
			f.hooks(file.Path)
		}
		f.claudeRest(file)
	}
}

func (f *finder) readClaudeSettings() (files []claudeSettings) {
	for _, file := range f.settings.ClaudeFiles(workspace.InMainCheckout(f.root)) {
		isReplaced := !file.OfProject && file.Top != f.settings.Paths.Claude
		if isReplaced || file.OfProject && file.Top == f.settings.Paths.Home {
			continue
		}
		settings := claudeSettings{ClaudeFile: file}
		if err := config.ReadJSON(file.Path, &settings); err == nil {
			files = append(files, settings)
		} else if !isMissing(err) {
			f.unreadable(file.Path, err)
		}
	}
	return files
}

func (f *finder) claudeRules(file permission.ClaudeFile, allowed []string) {
	for _, text := range allowed {
		item := Item{Kind: Allow, Text: text, File: file.Path, OfProject: file.OfProject}
		ours, err := file.TranslateAllow(text, workspace.InMainCheckout(f.root))
		switch {
		case err == nil:
			item.Text = ours
			f.allow(item)
		case !errors.Is(err, permission.ErrNeedless):
			item.Left = err.Error()
			f.add(item)
		}
	}
}

// claudeRest names the settings that change what Claude Code does, and have no effect here.
func (f *finder) claudeRest(file claudeSettings) {
	leave := func(isSet bool, key, why string) {
		if isSet {
			f.add(Item{Kind: Setting, Text: key, File: file.Path, OfProject: file.OfProject, Left: why})
		}
	}
	p := file.Permissions
	leave(len(p.Ask) > 0, "permissions.ask", noAskRules)
	leave(p.DefaultMode != "" && p.DefaultMode != "default", "permissions.defaultMode", "the setting permission_mode does that")
	leave(len(p.AdditionalDirectories) > 0, "permissions.additionalDirectories", "/add-dir does that")
	leave(len(file.Env) > 0, "env", "export those variables before you start")
	leave(len(file.EnabledPlugins) > 0, "enabledPlugins", "plugins are not read")
	leave(file.StatusLine != nil, "statusLine", "the status line is fixed")
	leave(file.OutputStyle != nil, "outputStyle", "put it into your AGENTS.md")
	leave(file.Sandbox != nil, "sandbox", "the settings under sandbox do that")
	leave(file.ClaudeMdExcludes != nil, "claudeMdExcludes", "a deny rule read(PATH) keeps a file of instructions out")
}

// claudeState takes the MCP servers from .claude.json, which can be far larger than settings are.
func (f *finder) claudeState() {
	paths := f.settings.Paths
	path := filepath.Join(paths.Claude, ".claude.json")
	if paths.Claude == filepath.Join(paths.Home, ".claude") && f.settings.Env.Get("CLAUDE_CONFIG_DIR") == "" {
		path = filepath.Join(paths.Home, ".claude.json")
	}
	var state struct {
		MCPServers map[string]json.RawMessage
		Projects   map[string]struct {
			MCPServers                       map[string]json.RawMessage
			DisabledMCPServers, AllowedTools []string
		}
	}
	const maxSize = 256 << 20
	text, err := config.ReadTextUpTo(path, maxSize)
	if err == nil && json.Unmarshal(text, &state) != nil {
		// Claude Code writes plain JSON, but a person may have been at it.
		err = config.ReadJSON(path, &state)
	}
	if err != nil {
		if !isMissing(err) {
			f.unreadable(path, err)
		}
		return
	}
	main := workspace.InMainCheckout(f.root)
	dirs := slices.Compact([]string{main, workspace.TopOf(main, paths.Home)})
	var disabled []string
	for _, dir := range dirs {
		disabled = append(disabled, state.Projects[filepath.ToSlash(dir)].DisabledMCPServers...)
	}
	f.claudeServers(Item{File: path}, state.MCPServers, disabled, "")
	for _, dir := range dirs {
		project := state.Projects[filepath.ToSlash(dir)]
		f.claudeServers(Item{File: path, Note: "Claude Code has it in this project alone"}, project.MCPServers, disabled, dir)
		f.claudeRules(permission.ClaudeFile{Path: path, Top: dir, OfProject: true, Home: paths.Home}, project.AllowedTools)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
