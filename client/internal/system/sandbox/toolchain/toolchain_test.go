//go:build !windows

package toolchain_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/toolchain"
)

func TestMirrorsAreWhatThePersonsSettingsName(t *testing.T) {
	files := map[string]string{
		".npmrc": "registry = https://alice:pw@NPM.example/\n@acme:registry=http://localhost:4873\n; registry=https://old.example\n" +
			"@other:registry=https://registry.npmjs.org/\nhttps-proxy=http://proxy.example:3128\ninit-author-url=https://blog.example\n",
		".config/pip/pip.conf": "[global]\nIndex-URL: https://pip.example/simple\nextra-index-url =\n    https://one.example\n\thttps://two.example:8443\n" +
			"proxy = http://proxy.example\n",
		".config/uv/uv.toml": "[[index]]\nurl = \"https://uv.example/simple\"\n",
		".config/go/env":     "GOPROXY=https://go.example|https://spare.example,direct\n",
		".cargo/config.toml": "[source.ours]\nregistry = 'sparse+https://cargo.example/'\n[registries.git]\nindex = \"https://github.com/a/b\"\n",
	}
	want := strings.Fields(`cargo.example:443 env.example:80 go.example:443 localhost:4873 npm.example:443 one.example:443 pip.example:443
		spare.example:443 two.example:8443 uv.example:443`)
	for name, saved := range map[string]func(string) string{
		"clean": func(text string) string { return text },
		"bom":   func(text string) string { return "\ufeff" + text },
		"crlf":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"gaps":  func(text string) string { return "\n\n" + strings.TrimSpace(text) },
	} {
		home := t.TempDir()
		for path, text := range files {
			sandboxtest.Write(t, home, map[string]string{path: saved(text)})
		}
		env := environ.Of([]string{"PIP_EXTRA_INDEX_URL=http://env.example/", "APP_REGISTRY=https://app.example", "NPM_CONFIG_PROXY=http://p.example"})
		got := slices.DeleteFunc(toolchain.Mirrors(env, home), func(host string) bool {
			return slices.Contains(toolchain.Mirrors(environ.Of(nil), t.TempDir()), host) // Those of the system.
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOnlyHostsThatTakeNoUploadsServePackages(t *testing.T) {
	for to, want := range map[egress.Destination]bool{
		{Host: "proxy.golang.org", Port: 443, Tunnel: true}: true, {Host: "dl-cdn.alpinelinux.org", Port: 80}: true,
		{Host: "pypi.org", Port: 80, Tunnel: true}: false, {Host: "pypi.org", Port: 22}: false, {Host: "upload.pypi.org", Port: 443}: false,
		{Host: "registry.npmjs.org", Port: 443}: false, {Host: "github.com", Port: 443}: false, {Host: "pypi.org.example", Port: 443}: false,
	} {
		if toolchain.ServesPackages(to) != want {
			t.Errorf("%+v: want %v", to, want)
		}
	}
}

func TestAVariableShowsOnlyPackages(t *testing.T) {
	home := t.TempDir()
	sandboxtest.Write(t, home, map[string]string{
		".julia/packages/a": "", ".julia/logs/history": "", "R/4.4/dplyr/a": "", ".luarocks/share/lua/a.lua": "", ".local/share/lib/a": "",
		"Documents/lib/a": "", "vault/lib/a": "", ".pub-cache/hosted/a": "", ".pub-cache/git/a": "", ".pub-cache/credentials.json": "",
	})
	baseline, _ := toolchain.Places(environ.Of(nil), home)
	for variable, want := range map[string]string{
		"JULIA_DEPOT_PATH=~/.julia:/opt/julia": ".julia/packages", "R_LIBS_USER=~/R/4.4/": "R/4.4",
		"LUA_PATH=~/.luarocks/share/lua/?.lua;;": ".luarocks/share/lua", "PUB_CACHE=~/.pub-cache": ".pub-cache/git .pub-cache/hosted",
		"PYTHONPATH=~": "", "MY_LIB=~/.ssh": "", "DATA=~/.local/share": "", "DOCS=~/Documents": "", "NOTES_VAULT=~/vault": "",
		"OLDPWD=~/vault": "", "MY_LIB=~/R/../..": "",
	} {
		shown, _ := toolchain.Places(environ.Of([]string{strings.ReplaceAll(variable, "~", home)}), home)
		if got := strings.ReplaceAll(strings.Join(shown[len(baseline):], " "), home+"/", ""); got != want {
			t.Errorf("%s shows %q, want %q", variable, got, want)
		}
	}
}
