package confine

import (
	"runtime"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// socketVariables point at agents, buses and displays.
func socketVariables() []string {
	return strings.Fields(`
		XDG_RUNTIME_DIR SSH_AUTH_SOCK GPG_AGENT_INFO GNOME_KEYRING_CONTROL DBUS_SESSION_BUS_ADDRESS DBUS_SYSTEM_BUS_ADDRESS
		DOCKER_HOST CONTAINER_HOST DISPLAY WAYLAND_DISPLAY XAUTHORITY TMUX KRB5CCNAME VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE`)
}

// namedSockets returns the paths in those variables, which may lie anywhere.
func namedSockets(env environ.Env) []string {
	var paths []string
	for _, name := range socketVariables() {
		value := env.Get(name)
		if start := strings.IndexByte(value, '/'); start >= 0 {
			path, _, _ := strings.Cut(value[start:], ",")
			paths = append(paths, path)
		}
	}
	return paths
}

// withoutSockets leaves out of a command's variables those that point at what it cannot reach, unless
// it was given them. Those that look secret never get here, since the Host withholds them.
func withoutSockets(variables, given []string) []string {
	unwanted := append(socketVariables(),
		"SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "GIT_CONFIG_GLOBAL", "NPM_CONFIG_USERCONFIG")
	return slices.DeleteFunc(variables, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(unwanted, name) && !slices.Contains(given, entry)
	})
}

// variables send tools to the sandbox's own temp folder and caches. The person's caches cannot
// be written, because what is planted in one runs later, unconfined.
func (s *state) variables(home, temp string, network sandbox.Network) []string {
	env := []string{"HOME=" + home, "TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp}
	if home != s.home {
		env = append(env, "XDG_CONFIG_HOME="+home+"/.config", "XDG_DATA_HOME="+home+"/.local/share")
	}
	for name, dir := range map[string]string{
		"XDG_CACHE_HOME": "xdg", "XDG_STATE_HOME": "state", "GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod",
		"CARGO_HOME": "cargo", "npm_config_cache": "npm", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv",
		"GRADLE_USER_HOME": "gradle", "YARN_GLOBAL_FOLDER": "yarn", "BUN_INSTALL_CACHE_DIR": "bun", "DOTNET_CLI_HOME": "dotnet",
	} {
		env = append(env, name+"="+s.cache+"/"+dir)
	}
	if runtime.GOOS == "darwin" {
		env = append(env, s.macOSVariables(temp, network)...)
	}
	if network == sandbox.Filtered {
		// Else the person is asked about hosts that the command does not need.
		env = append(env, "npm_config_update_notifier=false", "NO_UPDATE_NOTIFIER=1", "DO_NOT_TRACK=1", "CHECKPOINT_DISABLE=1",
			"NEXT_TELEMETRY_DISABLED=1", "DOTNET_CLI_TELEMETRY_OPTOUT=1")
	}
	if network == sandbox.NoNetwork {
		env = append(env, "GOPROXY=file://"+s.goDownloads())
	}
	return env
}
