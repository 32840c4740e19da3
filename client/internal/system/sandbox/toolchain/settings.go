package toolchain

import (
	"cmp"
	"os"
	"regexp"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// SettingsFile is a tool's settings.
type SettingsFile struct {
	// Path is where the person has it, and Inside where the tool looks for it in a sandbox.
	Path, Inside string
}

// SettingsFiles lists those that say where packages come from, other than Cargo's. They need not exist.
func SettingsFiles(env environ.Env, home string) []SettingsFile {
	config := cmp.Or(env.Get("XDG_CONFIG_HOME"), home+"/.config")
	files := []SettingsFile{{env.Abs(cmp.Or(env.Get("NPM_CONFIG_USERCONFIG"), home+"/.npmrc")), home + "/.npmrc"}}
	for _, path := range []string{
		config + "/go/env", config + "/pip/pip.conf", home + "/.pip/pip.conf", config + "/uv/uv.toml", config + "/mise/config.toml",
		home + "/Library/Application Support/go/env", home + "/Library/Application Support/pip/pip.conf",
	} {
		files = append(files, SettingsFile{env.Abs(path), path})
	}
	return files
}

// CargoSettings is the path of the person's.
func CargoSettings(env environ.Env, home string) string {
	return env.Abs(cmp.Or(env.Get("CARGO_HOME"), home+"/.cargo") + "/config.toml")
}

// WithoutCredentials returns a file of NAME=value lines, so that mirrors and proxies still
// apply, less its comments, the settings named like secrets, and the user part of URLs.
func WithoutCredentials(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return loginPattern().ReplaceAllString(secretLinePattern().ReplaceAllString(string(data), ""), "://")
}

var (
	loginPattern      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })
	secretLinePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?im)^(\x{FEFF}?[ \t]*[#;]|.*(auth|token|passw|secret|credential|key)[\w.\-\[\]"']*[ \t]*=).*\n?`)
	})
)
