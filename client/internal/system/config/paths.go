package config

import (
	"errors"
	"path/filepath"
	"runtime"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Paths are the folders of this user's settings and data. None need exist yet.
type Paths struct {
	Home, Config, Data string
	// Claude and Codex are where those two agents keep the person's own set-up and chats.
	Claude, Codex string
}

// DefaultPaths reads the platform's variables.
func DefaultPaths(env environ.Env) (Paths, error) {
	home := env.Get("HOME")
	if runtime.GOOS == "windows" {
		home = env.Get("USERPROFILE")
	}
	if home == "" {
		return Paths{}, errors.New("there is no home folder; set HOME")
	}
	home = env.Abs(home)
	base := func(variable string, fallback ...string) string {
		if dir := env.Get(variable); filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(home, filepath.Join(fallback...))
	}
	paths := Paths{
		Home:   home,
		Config: filepath.Join(base("XDG_CONFIG_HOME", ".config"), "agent-code"),
		Data:   filepath.Join(base("XDG_DATA_HOME", ".local", "share"), "agent-code"),
		Claude: base("CLAUDE_CONFIG_DIR", ".claude"),
		Codex:  base("CODEX_HOME", ".codex"),
	}
	if runtime.GOOS == "windows" {
		paths.Config = filepath.Join(base("APPDATA", "AppData", "Roaming"), "agent-code")
		paths.Data = filepath.Join(base("LOCALAPPDATA", "AppData", "Local"), "AgentCode")
	}
	return paths, nil
}

// InProject reports whether a variable has moved agentDir, which is p.Claude or p.Codex, into the
// repository of the workspace root. What it holds is then the project's, since a pull can change it.
func (p Paths) InProject(agentDir, root string) bool {
	if agentDir == "" || filepath.Dir(agentDir) == p.Home {
		return false
	}
	_, inside := workspace.Within(workspace.TopOf(root, p.Home), workspace.Resolve(root, filepath.Dir(agentDir)))
	return inside
}
